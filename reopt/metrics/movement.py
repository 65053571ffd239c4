"""How scores moved between two scorings of the same boxes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reopt.data.detections import Detections
from reopt.data.ranking import ranks_in_image
from reopt.support.arrays import Floats, Ints

BEST_ROWS = 100


@dataclass(frozen=True)
class Movement:
    """Nies's statistics: the change in score, over the rows among each image's best 100 afterwards."""

    rows: int
    mean: float
    maximum: float
    minimum: float
    deviation: float

    @classmethod
    def of(cls, change: Floats) -> Self:
        """From each row's change."""
        return cls(len(change), *(float(of(change)) for of in (np.mean, np.max, np.min, np.std)))


def movement(before: Detections, after: Detections) -> Movement | None:
    """None where the two, which must have the same images, share no box."""
    old, new = moved_rows(before, after)
    return Movement.of(after.score[new] - before.score[old]) if len(new) else None


def moved_rows(before: Detections, after: Detections) -> tuple[Ints, Ints]:
    """The rows that `movement` counts, in `before` and in `after`."""
    old = partners(before, after)
    new = np.flatnonzero((old >= 0) & (ranks_in_image(after, after.score) < BEST_ROWS))
    return old[new], new


def partners(before: Detections, after: Detections) -> Ints:
    """For each row of `after`, the row of `before` with its box, and if possible its label; or -1."""
    if np.array_equal(before.offsets, after.offsets) and np.array_equal(before.xywh, after.xywh):
        return np.arange(len(after))
    partner, unclaimed = np.full(len(after), -1), np.ones(len(before), bool)
    for with_label in (True, False):
        old, new = np.flatnonzero(unclaimed), np.flatnonzero(partner < 0)
        keys = _keys(before, old, with_label), _keys(after, new, with_label)
        _, in_old, in_new = np.intersect1d(*keys, assume_unique=True, return_indices=True)
        partner[new[in_new]], unclaimed[old[in_old]] = old[in_old], False
    return partner


def _keys(detections: Detections, rows: Ints, with_label: bool) -> Ints:
    """Each row's image above a hash of its box, counted up over repeats. They are nearly in order already."""
    # A hundredth of a pixel, so that a box is still itself after a trip through another format.
    sides = (detections.xywh[rows].round(2) + 0.0).view(np.uint64).T
    keys: Ints = np.zeros(len(rows), np.uint64)
    for column in (detections.label[rows] * with_label, *sides):
        keys = (keys ^ (keys >> 29) ^ column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        keys = (keys ^ (keys >> 32)) * np.uint64(0xBF58476D1CE4E5B9)
    image_bits = len(detections.images).bit_length() + 1
    keys = detections.image[rows].astype(np.uint64) << 64 - image_bits | keys >> image_bits
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    keys[order] += (np.arange(len(keys)) - np.searchsorted(ordered, ordered)).astype(np.uint64)
    return keys
