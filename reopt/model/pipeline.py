"""The methods that one training made, in the order in which they apply."""

from dataclasses import dataclass
from functools import cached_property

from reopt.data.detections import Detections
from reopt.features.block import Need
from reopt.methods.learned import Learned
from reopt.methods.pooling.pooling import Pooling
from reopt.methods.scale import Scale
from reopt.methods.update import Update


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Pooling, then a method, then the detector's scale. Each may be absent."""

    pooling: Pooling | None = None
    method: Learned | Update | None = None
    scale: Scale | None = None

    def __post_init__(self) -> None:
        if "pooling" in self.needs:
            assert isinstance(self.method, Learned)
            channels = len(self.method.features.context.channels)
            if (
                not (self.pooling and self.pooling.trust)
                or channels != self.pooling.sources.channel.max() + 1
            ):
                raise ValueError("its features are of other detectors")

    @property
    def learned(self) -> Learned | None:
        """The method, if it is the learned one."""
        return self.method if isinstance(self.method, Learned) else None

    @cached_property
    def needs(self) -> set[Need]:
        """What the input must bring."""
        return self.learned.needs if self.learned else set()

    def candidates(self, rows: Detections) -> Detections:
        """The rows as the method gets them."""
        return self.pooling.apply(rows) if self.pooling else rows

    def apply(self, rows: Detections) -> Detections:
        """From rows that have the model's labels, or with pooling were gathered from its sources."""
        found = self.candidates(rows)
        if self.method:
            found = self.method.apply(found)
        return found.with_scores(self.scale(found.score)) if self.scale else found
