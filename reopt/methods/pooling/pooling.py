"""From gathered rows to one row for each object and label."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reopt.data.detections import Detections
from reopt.data.ranking import best_first
from reopt.features import agreement
from reopt.methods.pooling.merging import describe_members, merge
from reopt.methods.pooling.sources import COLUMN, Sources
from reopt.methods.pooling.trust import Trust
from reopt.support.arrays import Bools, Floats, Ints, offsets_of

_SAME_OBJECT, _IN_PLAIN_FUSION, _IN_LEARNED_FUSION = 0.5, 0.55, 0.66
"""The least IoU of rows that merge. A learner can still weigh the rows that lie farther apart."""


@dataclass(frozen=True, eq=False)
class Pooling:
    """Merges rows of one label that lie on one object, and keeps the record of the best.

    Within one detector, the best row also keeps its box and score. Between detectors, boxes and scores are
    averaged, and a detector that knows the label but did not find the object counts as 0.
    """

    sources: Sources
    used: Bools
    """Which sources take part."""
    trust: Trust | None = None
    """Without it, every score is taken as given."""

    def __post_init__(self) -> None:
        shapes = [self.used.shape, *([self.trust.offsets.shape] if self.trust else [])]
        lines = (self.sources.detector.max() + 1, 3)
        if set(shapes) != {(len(self.sources),)} or (self.trust and self.trust.lines.shape != lines):
            raise ValueError("its weights are for another map")

    @cached_property
    def detectors(self) -> list[int]:
        """Those that take part."""
        return np.unique(self.sources.detector[self.used]).tolist()

    @property
    def fuses(self) -> bool:
        """Whether several detectors take part."""
        return len(self.detectors) > 1

    def rows(self, gathered: Detections) -> Detections:
        """The gathered rows that take part, under the labels that their sources lead to."""
        rows = gathered if self.used.all() else gathered[self.used[gathered.extra[COLUMN]]]
        label = self.sources.label[rows.extra[COLUMN]]
        return rows if np.array_equal(label, rows.label) else replace(rows, label=label)

    def apply(self, gathered: Detections) -> Detections:
        """The merged rows. With `trust`, they carry what the agreement features read."""
        rows = self.rows(gathered)
        source = rows.extra[COLUMN]
        score = self.trust.chance(self.sources, source, rows.score) if self.trust else rows.score.copy()
        group = rows.image * len(rows.labels) + rows.label
        least_iou = (_IN_LEARNED_FUSION if self.trust else _IN_PLAIN_FUSION) if self.fuses else _SAME_OBJECT
        leader, boxes = merge(
            best_first(group, score), group, rows.xywh, source, score, least_iou, self.fuses
        )
        leaders = np.flatnonzero(leader == np.arange(len(leader)))
        extra, label, merged_score = {}, rows.label[leaders], score[leaders]
        if self.trust or self.fuses:
            members = np.zeros((len(leaders), self.sources.channel.max() + 1, agreement.FIELDS), np.float32)
            given = rows.offsets, rows.image, rows.xywh, rows.score
            describe_members(
                leaders, leader, boxes, given, rows.label, self.sources.channel[source], score, members
            )
            extra = {agreement.COLUMN: members} if self.trust else {}
            if self.fuses:
                merged_score = self._mean_over_detectors(members[:, :, agreement.SCORE], label)
        offsets = offsets_of(rows.image[leaders], len(rows.images))
        xywh = boxes[leaders].round(2) if self.fuses else boxes[leaders]
        return replace(
            rows,
            offsets=offsets,
            xywh=xywh,
            label=label,
            score=merged_score,
            row=rows.row[leaders],
            extra=extra,
        )

    def _mean_over_detectors(self, by_channel: Floats, label: Ints) -> Floats:
        first_channels, knowing = self._detector_layout
        return (
            np.maximum.reduceat(by_channel, first_channels, axis=1).sum(axis=1, dtype=float) / knowing[label]
        )

    @cached_property
    def _detector_layout(self) -> tuple[Ints, Ints]:
        """Each detector's first channel, and how many detectors know each label."""
        sources = self.sources
        first = [sources.channel[sources.detector == each].min() for each in np.unique(sources.detector)]
        pairs = np.unique(np.column_stack([sources.label, sources.detector])[self.used], axis=0)
        return np.array(first), np.bincount(pairs[:, 0], minlength=len(sources.labels))
