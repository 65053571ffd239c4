"""A fitted model: everything that re-scoring needs, with no server."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from reopt.data.detections import Detections, concatenated
from reopt.data.images import ImageId
from reopt.data.joining.join import join
from reopt.data.labels import Labels
from reopt.data.similarity import Similarity
from reopt.methods.learn.learned import Learned
from reopt.methods.scale import Scale
from reopt.methods.update import Update, cut, refuse_improbable
from reopt.model.scope import Scope
from reopt.support.files import AnyPath, write_bytes

if TYPE_CHECKING:
    from reopt.model.reasons import Explanation

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Rescorer:
    """A learned model or a tuned update, with the input that it suits and the scale of its output."""

    scope: Scope
    scale: Scale
    learned: Learned | None = None
    update: Update | None = None

    def __post_init__(self) -> None:
        if (self.learned is None) == (self.update is None):
            raise ValueError("it must hold either a learned model or an update")

    @property
    def matrices(self) -> tuple[Similarity, ...]:
        """The knowledge that it uses."""
        return self.learned.recipe.matrices if self.learned else (self.update.s,) if self.update else ()

    def seen(self, detections: Detections) -> tuple[Detections, Detections | None]:
        """The rows that it re-scores, and any that are too weak for it and stay as they are."""
        if detections.probabilities is not None and not self.scope.probabilities:
            detections = replace(detections, probabilities=None)
        detections = cut(detections, self.scope.top, self.scope.min_score)
        weak = detections.score < self.scope.floor
        return (detections.take_rows(~weak), detections.take_rows(weak)) if weak.any() else (detections, None)

    def apply(self, detections: Detections) -> Detections:
        """Re-score detections that have the model's labels."""
        seen, weak = self.seen(detections)
        method = self.learned or self.update
        assert method
        changed = method.apply(seen)
        changed = replace(changed, score=self.scale(changed.score))
        return changed if weak is None else concatenated([changed, weak])


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `fit` keeps. An image gets the same scores alone as in a batch."""

    labels: Labels
    """The detector's classes, with the ids that its files use."""
    rescorer: Rescorer | None = None
    """None for a model that changes nothing."""
    held_out: dict[str, Any] = field(default_factory=dict)
    """The verdict, figures and settings of its fit."""

    @property
    def method(self) -> Literal["none", "paper", "learned"]:
        """Which method was kept."""
        return "none" if self.rescorer is None else "learned" if self.rescorer.learned else "paper"

    @property
    def needs_sizes(self) -> bool:
        """Whether it refuses to run without image sizes."""
        return self.rescorer is not None and self.rescorer.scope.sizes

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the model's content."""
        from reopt.model.stored import encode

        return hashlib.sha256(encode(self)).hexdigest()

    def apply(self, detections: Detections) -> Detections:
        """Re-score detections that already have the model's labels, without any check."""
        return self.rescorer.apply(detections) if self.rescorer else detections

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections:
        """Re-score detections as they were read or adapted, ready to be written back or drawn.

        Rows of classes that the model lacks are an error, or with `ignore_unknown` stay as they are.
        """
        joined = join(detections, self.labels, ignore_unknown=ignore_unknown)
        if joined.aside:
            log.info("%s", joined.aside)
        if self.rescorer is None:
            return joined.original
        self._check(joined.detections)
        return joined.restore(self.apply(joined.detections))

    def explain(
        self, detections: Detections, image: ImageId | None = None, ignore_unknown: bool = False
    ) -> "list[Explanation]":
        """Why each box of one image goes up or down. `image` is its id or file name; one frame needs none."""
        from reopt.model.explain import explain_image, find_image

        one = detections.take_images(find_image(detections, image))
        joined = join(one, self.labels, ignore_unknown=ignore_unknown).detections
        self._check(joined)
        return explain_image(self, joined)

    def save(self, path: AnyPath) -> None:
        """Write the model as one JSON file."""
        from reopt.model.stored import encode

        write_bytes(path, encode(self))

    def _check(self, detections: Detections) -> None:
        if self.rescorer:
            refuse_improbable(detections)
            self.rescorer.scope.check(detections)

    def __repr__(self) -> str:
        return f"<Model: {self.method}, {len(self.labels):,} labels>"
