"""Array types, and the offsets that group parallel arrays by image."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]


def offsets_of(group: Ints, groups: int) -> Ints:
    """Where each group starts once rows are sorted by group.

    >>> offsets_of(np.array([2, 0, 2]), 4).tolist()
    [0, 1, 1, 3, 3]
    """
    return np.concatenate([[0], np.cumsum(np.bincount(group, minlength=groups))]).astype(np.int64)


def group_of(offsets: Ints) -> Ints:
    """The group of each row: the inverse of `offsets_of`."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def rows_of(offsets: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """The rows of the given groups, in that order, and their new offsets."""
    counts = offsets[groups + 1] - offsets[groups]
    new_offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)
    return np.repeat(offsets[groups] - new_offsets[:-1], counts) + np.arange(new_offsets[-1]), new_offsets
