"""Sorting rows by score within groups, with ties to the earlier row."""

import numpy as np

from reopt.data.boxes import Boxes
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import kernel


def best_first(group: Ints, score: Floats, tie_order: Ints | None = None) -> Ints:
    """Rows by group, then by falling score, then as they stand in `tie_order` (default: their own order).

    Group, leading score bits and place are packed into one integer, because NumPy sorts those with SIMD,
    some twenty times faster than `lexsort`.

    >>> best_first(np.array([1, 0, 1, 1]), np.array([0.2, 0.1, 0.7, 0.2])).tolist()
    [1, 2, 0, 3]
    """
    rows = np.arange(len(score)) if tie_order is None else tie_order
    if not len(group) == len(score) == len(rows):
        raise ValueError("Give a group, a score and a place for each row.")
    place_bits, group_bits = len(score).bit_length(), int(group.max(initial=1)).bit_length()
    exact = np.add(score, 0.0, dtype=np.float64).view(np.int64)  # Adding zero turns −0 into 0.
    keys = _pack(group, exact, rows, place_bits, group_bits)
    keys.sort()
    unsettled = _unpack(keys, exact, rows, place_bits)
    if unsettled.any():
        close = keys[unsettled]
        keys[unsettled] = close[np.lexsort((-score[close], group[close]))]
    return keys


def ranks_in_image(boxes: Boxes, score: Floats) -> Ints:
    """Each row's place among its image's rows, from 0 for the best score."""
    ranks = np.empty(len(boxes), np.int64)
    ranks[best_first(boxes.image, score)] = np.arange(len(boxes)) - boxes.offsets[boxes.image]
    return ranks


@kernel
def _pack(group: Ints, exact: Ints, rows: Ints, place_bits: int, group_bits: int) -> Ints:
    keys = np.empty(len(rows), np.int64)
    score_bits = 63 - place_bits - group_bits
    for place in range(len(rows)):
        bits = exact[rows[place]]
        rising = bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)
        falling = (~rising >> (64 - score_bits)) + (1 << (score_bits - 1))
        keys[place] = (((group[rows[place]] << score_bits) | falling) << place_bits) | place
    return keys


@kernel
def _unpack(keys: Ints, exact: Ints, rows: Ints, place_bits: int) -> Bools:
    """Turn keys into rows in place, and mark the runs whose scores differ only past the packed bits."""
    unsettled = np.zeros(len(keys), np.bool_)
    start = 0
    while start < len(keys):
        leading, stop, differ = keys[start] >> place_bits, start, False
        while stop < len(keys) and keys[stop] >> place_bits == leading:
            keys[stop] = rows[keys[stop] & ((1 << place_bits) - 1)]
            differ = differ or (stop > start and exact[keys[stop]] != exact[keys[start]])
            stop += 1
        if differ:
            for place in range(start, stop):
                unsettled[place] = True
        start = stop
    return unsettled
