"""`evaluate`: a detector's metrics, and their change from a baseline."""

import logging
import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.joining.join import join
from reopt.data.labels import Labels
from reopt.data.truth import Truth
from reopt.metrics.bootstrap import Change, changes, draw_images
from reopt.metrics.curves import at_threshold, refuse_unusable_threshold, resampled_at
from reopt.metrics.groups import GivenGroups, find_groups
from reopt.metrics.matching import Matches, match
from reopt.metrics.movement import Movement, movement
from reopt.metrics.summary import by_class, means, resampled
from reopt.metrics.verify import check
from reopt.metrics.wording import interval, points, signed
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import SettingError

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

MAX_RESAMPLES = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Metrics as fractions from 0 to 1, with None where there is no object to find."""

    metrics: dict[str, float | None]
    classes: dict[str, dict[str, float | None]]
    """`AP` and `AR` for each of the truth's labels."""
    matches: Matches
    records: int = 0
    """How many records the detections' file has."""
    baseline: "Evaluation | None" = None
    change: dict[str, Change] = field(default_factory=dict)
    """For each metric, the difference from the baseline with its 95% interval. Empty without a baseline."""
    scenes: int | None = None
    """How many groups of related images the intervals rest on. None without a baseline."""
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def protocol(self) -> str:
        """`coco`, `voc07`, `lvis` or `paper`."""
        return self.matches.protocol.name

    @property
    def threshold(self) -> float | None:
        """The score from which boxes count for the metrics `precision` and `recall`."""
        return self.settings.get("threshold")

    @property
    def verdict(self) -> str:
        """One sentence: the AP, or whether it beats the baseline's."""
        if (ap := self.metrics["AP"]) is None:
            return "AP is undefined: the truth has no object to find."
        if not self.baseline:
            return (
                f"AP is {points(ap)}, and recall {points(self.metrics[self.matches.protocol.recall_name])}."
            )
        change = self.change["AP"]
        figure = f"AP goes from {points(self.baseline.metrics['AP'])} to {points(ap)}"
        if change.unbounded:
            return f"Too few independent scenes to compare with the baseline: {figure}. Label more scenes."
        advice = {"up": "Better than", "down": "Worse than", "level": "Cannot be told from"}[change.direction]
        return (
            f"{advice} the baseline: {figure}, by {signed(change.value)} (95% interval {interval(change)})."
        )

    @property
    def hit_share_in_file_order(self) -> Floats:
        """For each record, the share of IoU thresholds at which it is a hit. NaN if it was left aside."""
        row = self.matches.detections.row
        shares = np.full(max(self.records, row.max(initial=-1) + 1), np.nan)
        np.fmax.at(shares, row, self.matches.hit_share)  # A box that gained a second label has two rows.
        return shares

    @cached_property
    def movement(self) -> Movement | None:
        """How the scores moved from the baseline's. None without one, or if no boxes pair up."""
        return movement(self.baseline.matches.detections, self.matches.detections) if self.baseline else None

    def to_dict(self) -> dict[str, Any]:
        """What `reopt evaluate --json` prints."""
        change = {name: each.to_dict() for name, each in self.change.items()}
        plain: dict[str, Any] = {"protocol": self.protocol, "metrics": self.metrics, "classes": self.classes}
        plain |= {} if self.threshold is None else {"threshold": self.threshold}
        return plain | ({"change": change, "scenes": self.scenes} if self.baseline else {})

    def to_pandas(self, classes: bool = False) -> "pd.DataFrame":
        """A row for each metric, or with `classes` for each class."""
        import pandas as pd

        if classes:
            table = pd.DataFrame.from_dict(self.classes, "index", float).rename_axis("class")
            table.insert(0, "objects", self.matches.objects)
            if self.baseline:
                difference = table[["AP", "AR"]] - self.baseline.to_pandas(classes=True)[["AP", "AR"]]
                table = table.join(difference.add_suffix(" change"))
            return table
        columns: dict[str, Any] = {"value": self.metrics}
        if self.baseline:
            columns["baseline"] = self.baseline.metrics
            for column, part in (("change", "value"), ("low", "low"), ("high", "high")):
                columns[column] = {name: getattr(each, part) for name, each in self.change.items()}
        return pd.DataFrame(columns, dtype=float).rename_axis("metric")

    def __repr__(self) -> str:
        return f"<Evaluation, {self.protocol}>\n{self.to_pandas().to_string(float_format='{:.4f}'.format)}"

    def _repr_html_(self) -> str:
        return str(self.to_pandas().to_html(float_format="{:.4f}".format, na_rep="-"))


def evaluate(
    truth: Truth,
    detections: Detections,
    *,
    baseline: Detections | None = None,
    threshold: float | None = None,
    protocol: str | None = None,
    max_dets: int | None = None,
    ignore_unknown: bool = False,
    verify: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    groups: GivenGroups = None,
) -> Evaluation:
    """Score detections against the truth, under the protocol `coco`, `voc07`, `lvis` or `paper`.

    The default is `lvis` where the truth lists the classes that were checked, and otherwise `coco`.
    A `threshold` adds the metrics `precision` and `recall`, of the boxes that score that or more.
    With a `baseline`, each metric's change gets a 95% interval from a paired bootstrap over groups of
    related images. Those are found, unless `groups` maps images to them or is "none".
    `verify` computes the metrics again with a slow reference, and raises if they differ.
    """
    options = baseline, threshold, protocol, max_dets, ignore_unknown, verify, resamples, seed, groups
    return Evaluator(truth, *options)(detections)


@dataclass(frozen=True, eq=False)
class Evaluator:
    """`evaluate`, for any number of detections. The baseline is scored and resampled once."""

    truth: Truth
    baseline: Detections | None = None
    threshold: float | None = None
    protocol: str | None = None
    max_dets: int | None = None
    ignore_unknown: bool = False
    verify: bool = False
    resamples: int = 1000
    seed: int = 0
    groups: GivenGroups = None

    def __post_init__(self) -> None:
        refuse_unusable_threshold(self.threshold)
        if not 1 <= self.resamples <= MAX_RESAMPLES:
            raise SettingError(f"--resamples is {self.resamples}. It must be from 1 to {MAX_RESAMPLES:,}.")

    def __call__(self, detections: Detections) -> Evaluation:
        result = self._scored(detections)
        if self.baseline is None:
            return result
        before, scenes, draws, replicates = self._resampled_baseline
        change = changes(replicates, self._replicates(result.matches, draws))
        settings = result.settings | {"resamples": self.resamples, "seed": self.seed}
        return replace(result, baseline=before, change=change, scenes=scenes, settings=settings)

    @cached_property
    def _resampled_baseline(self) -> tuple[Evaluation, int, Ints, dict[str, Floats]]:
        assert self.baseline is not None
        before = self._scored(self.baseline)
        scene = find_groups(self.truth, [before.matches.detections], self.groups)
        draws = draw_images(self.truth.images, self.resamples, self.seed, groups=scene)
        return before, len(set(scene.tolist())), draws, self._replicates(before.matches, draws)

    def _replicates(self, matches: Matches, draws: Ints) -> dict[str, Floats]:
        found = resampled(matches, draws)
        return found if self.threshold is None else found | resampled_at(matches, self.threshold, draws)

    def _scored(self, given: Detections) -> Evaluation:
        found = joined(given, self.truth.labels, self.truth.images, self.ignore_unknown)
        matches = match(self.truth, found, self.protocol, self.max_dets)
        tables = by_class(matches)
        metrics = means(tables)
        if self.verify:
            check(metrics, matches.truth, matches.detections, matches.protocol)
        if self.threshold is not None:
            point = at_threshold(matches, self.threshold)
            metrics |= {"precision": point.precision, "recall": point.recall}
        rows = zip(self.truth.labels.names, tables["AP"], tables[matches.protocol.recall_name], strict=True)
        return Evaluation(
            {name: defined(value) for name, value in metrics.items()},
            {name: {"AP": defined(ap), "AR": defined(recall)} for name, ap, recall in rows},
            matches,
            int(given.row.max(initial=-1)) + 1,
            settings={
                "protocol": matches.protocol.name,
                "max_dets": self.max_dets,
                "threshold": self.threshold,
            },
        )


def joined(detections: Detections, labels: Labels, images: Images, ignore_unknown: bool) -> Detections:
    """The detections on a truth's labels and images, with a message if any are left aside."""
    found = join(detections, labels, images, ignore_unknown=ignore_unknown)
    if found.aside:
        log.info("%s: %s", detections.origin, found.aside)
    return found.detections


def defined(value: float) -> float | None:
    """None for NaN, as JSON and Python's results have it."""
    return None if math.isnan(value) else float(value)
