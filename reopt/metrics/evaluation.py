"""`evaluate`: a detector's metrics, and their change from a baseline."""

import logging
import math
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.join import join
from reopt.data.truth import Truth
from reopt.metrics.bootstrap import Change, changes, draw_images
from reopt.metrics.groups import GivenGroups, find_groups
from reopt.metrics.matching import Matches, match
from reopt.metrics.movement import Movement, movement
from reopt.metrics.summary import by_class, means, resampled
from reopt.metrics.verify import check
from reopt.support.arrays import Floats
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
    def hit_share_in_file_order(self) -> Floats:
        """For each record, the share of IoU thresholds at which it is a hit. NaN if it was left aside."""
        row = self.matches.detections.row
        shares = np.full(max(self.records, row.max(initial=-1) + 1), np.nan)
        np.fmax.at(shares, row, self.matches.hit_share)  # A box that gained a second label has two rows.
        return shares

    @cached_property
    def movement(self) -> Movement | None:
        """How the scores moved from the baseline's. None without one, or if the two share no box."""
        return movement(self.baseline.matches.detections, self.matches.detections) if self.baseline else None

    def to_dict(self) -> dict[str, Any]:
        """What `reopt evaluate --json` prints."""
        change = {
            name: {part: _defined(value) for part, value in asdict(each).items()}
            for name, each in self.change.items()
        }
        plain = {"protocol": self.protocol, "metrics": self.metrics, "classes": self.classes}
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
    With a `baseline`, each metric's change gets a 95% interval from a paired bootstrap over groups of
    related images. Those are found, unless `groups` maps images to them or is "none".
    `verify` computes the metrics again with a slow reference, and raises if they differ.
    """
    if not 1 <= resamples <= MAX_RESAMPLES:
        raise SettingError(f"--resamples is {resamples}. It must be from 1 to {MAX_RESAMPLES:,}.")

    def scored(given: Detections) -> Evaluation:
        joined = join(given, truth.labels, truth.images, ignore_unknown=ignore_unknown)
        if joined.aside:
            log.info("%s: %s", given.origin, joined.aside)
        found = evaluation_of(match(truth, joined.detections, protocol, max_dets), verify)
        return replace(found, records=int(given.row.max(initial=-1)) + 1)

    result = scored(detections)
    settings = {"protocol": result.protocol, "max_dets": max_dets}
    if baseline is None:
        return replace(result, settings=settings)
    before = scored(baseline)
    scene = find_groups(truth, [before.matches.detections], groups)
    draws = draw_images(truth.images, resamples, seed, groups=scene)
    change = changes(resampled(before.matches, draws), resampled(result.matches, draws))
    settings |= {"resamples": resamples, "seed": seed}
    return replace(result, baseline=before, change=change, scenes=len(set(scene.tolist())), settings=settings)


def evaluation_of(matches: Matches, verify: bool = False) -> Evaluation:
    """The metrics of matches, overall and by class."""
    tables = by_class(matches)
    metrics = means(tables)
    if verify:
        check(metrics, matches.truth, matches.detections, matches.protocol)
    rows = zip(matches.truth.labels.names, tables["AP"], tables[matches.protocol.recall_name], strict=True)
    classes = {name: {"AP": _defined(ap), "AR": _defined(recall)} for name, ap, recall in rows}
    return Evaluation({name: _defined(value) for name, value in metrics.items()}, classes, matches)


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
