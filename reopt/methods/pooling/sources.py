"""The ways in which the detectors' labels lead to a model's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reopt.data.detections import Detections
from reopt.data.labels import Labels
from reopt.data.names import positions
from reopt.support.arrays import Bools, Ints, rows_of

COLUMN = "source"
"""The extra column that says which source each gathered row is of."""


@dataclass(frozen=True, eq=False)
class Sources:
    """A source is one label of one detector, leading to one of `labels`. They are in that order."""

    labels: Labels
    detector: Ints
    own_label: Ints
    """A position in its detector's labels."""
    label: Ints
    by_map: Bools
    """False where the two labels have the same name."""

    def __post_init__(self) -> None:
        if len({len(each) for each in (self.detector, self.own_label, self.label, self.by_map)}) > 1:
            raise ValueError("its map's columns differ in length")
        inside = (
            (self.detector >= 0) & (self.own_label >= 0) & (self.label >= 0) & (self.label < len(self.labels))
        )
        if not len(self) or not inside.all() or (np.diff(self._keys) < 0).any():
            raise ValueError("its map leads to labels that it does not have")

    @classmethod
    def of(
        cls, labels: Labels, own: Sequence[Labels], targets: Sequence[Sequence[Sequence[int]]]
    ) -> "Sources":
        """From each detector's `own` labels, and for each of those the positions that it leads to."""
        rows = [
            (detector, at, target, target != equal)
            for detector, (its_labels, its_targets) in enumerate(zip(own, targets, strict=True))
            for at, equal in enumerate(positions(its_labels.names, labels.names))
            for target in its_targets[at]
        ]
        detector, own_label, label, by_map = np.array(rows, np.int64).reshape(-1, 4).T.copy()
        return cls(labels, detector, own_label, label, by_map > 0)

    def __len__(self) -> int:
        return len(self.label)

    @cached_property
    def _keys(self) -> Ints:
        return self.detector << 32 | self.own_label

    @cached_property
    def channel(self) -> Ints:
        """Each source's channel: its detector's, or the one after that if it comes by the map."""
        return np.unique(2 * self.detector + self.by_map, return_inverse=True)[1]

    def channel_names(self, detectors: Sequence[str]) -> tuple[str, ...]:
        """What explanations call each channel."""
        first = np.unique(self.channel, return_index=True)[1]
        pairs = zip(self.detector[first].tolist(), self.by_map[first].tolist(), strict=True)
        if len(detectors) == 1:
            return tuple("the map's words" if by_map else "its own name" for _, by_map in pairs)
        return tuple(detectors[detector] + " through the map" * by_map for detector, by_map in pairs)

    def gather(self, parts: Sequence[Detections], first_rows: Sequence[int]) -> Detections:
        """A row for each source of each row, from detections on the same images and their detectors' labels.

        `row` counts on from one detector to the next, each starting at its `first_rows`.
        """
        keys = np.concatenate([part.label | detector << 32 for detector, part in enumerate(parts)])
        bounds = np.column_stack([self._keys.searchsorted(keys), self._keys.searchsorted(keys, "right")])
        source, offsets = rows_of(bounds.ravel(), np.arange(0, bounds.size, 2))
        given = np.repeat(np.arange(len(keys)), np.diff(offsets))
        image, xywh, score = (
            np.concatenate([getattr(part, name) for part in parts])[given]
            for name in ("image", "xywh", "score")
        )
        row = np.concatenate([part.row + first for part, first in zip(parts, first_rows, strict=True)])[given]
        return Detections.grouped(
            image,
            images=parts[0].images,
            labels=self.labels,
            xywh=xywh,
            label=self.label[source],
            score=score,
            row=row,
            extra={COLUMN: source},
            origin=" and ".join(part.origin for part in parts),
        )
