"""The question that a learner answers: is this box, under this label, a hit?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numba.extending import register_jitable

from reopt.data.detections import Detections
from reopt.data.overlap import Box
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import in_threads

SMALLEST_SIDE, _FARTHEST_PIXEL = 1e-3, 1e7
_LOWEST = np.array([-_FARTHEST_PIXEL, -_FARTHEST_PIXEL, SMALLEST_SIDE, SMALLEST_SIDE])
_ROWS_A_BLOCK = 8192

Result = TypeVar("Result")

Rows = tuple[Ints, Ints, Floats, Ints, Floats]
"""For kernels: the offsets of the images, and each row's image, `outlines`, label and score."""


@register_jitable(forceinline=True)
def outline_at(outlines: Floats, row: Any) -> Box:
    """One row of `Queries.outlines` as a box. Outside kernels, `row` may stand for many."""
    return outlines[row, 0], outlines[row, 1], outlines[row, 2], outlines[row, 3], outlines[row, 4]


@dataclass(frozen=True, eq=False)
class Queries:
    """Boxes of some detections, each with a label and a score: its own, or those of a second label."""

    detections: Detections
    xywh: Floats
    """Of all the detections, clipped so that empty or absurd boxes give finite features."""
    outlines: Floats
    """The same boxes as left, top, right, bottom and area."""
    row: Ints
    """For each query, the position of the row whose box it is."""
    label: Ints
    score: Floats

    @classmethod
    def own(cls, detections: Detections) -> "Queries":
        """Each row as the detector gave it."""
        xywh = np.maximum(np.minimum(detections.xywh, _FARTHEST_PIXEL), _LOWEST)
        outlines = np.empty((len(xywh), 5))
        outlines[:, :2], outlines[:, 2:4] = xywh[:, :2], xywh[:, :2] + xywh[:, 2:]
        outlines[:, 4] = (outlines[:, 2] - outlines[:, 0]) * (outlines[:, 3] - outlines[:, 1])
        # Copies, because read-only arrays would have every kernel compiled a second time.
        return cls(
            detections, xywh, outlines, np.arange(len(xywh)), detections.label.copy(), detections.score.copy()
        )

    def others(self, row: Ints, label: Ints, score: Floats) -> "Queries":
        """Other queries about the same detections."""
        return Queries(self.detections, self.xywh, self.outlines, row, label, score)

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, chosen: slice | Ints | Bools) -> "Queries":
        return self.others(self.row[chosen], self.label[chosen], self.score[chosen])

    @property
    def rows(self) -> Rows:
        """All the detections, as kernels take them."""
        found = self.detections
        return found.offsets, found.image, self.outlines, found.label, found.score

    @property
    def frame(self) -> Floats:
        """The width and height of each query's image."""
        found = self.detections
        return np.maximum(found.images.sizes[found.image[self.row]], SMALLEST_SIDE)


def in_blocks(work: Callable[[Queries], Result], queries: Queries) -> list[Result]:
    """`work` on blocks of queries whose features stay in cache, on all cores."""
    if len(queries) <= _ROWS_A_BLOCK:
        return [work(queries)]
    starts = range(0, len(queries), _ROWS_A_BLOCK)
    return in_threads(lambda start: work(queries[start : start + _ROWS_A_BLOCK]), starts)
