"""From links to groups. A chain whose objects turn over, as in a long video, is cut into stretches."""

import numpy as np

from reopt.metrics.groups.landmarks import Landmarks
from reopt.metrics.groups.links import Links
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import kernel

_STAYS_A_STRETCH = 6
"""A stretch grows to this many times as long as an object stays, and has at least half of that."""


def stretches(marks: Landmarks, links: Links, unit: Ints, small: int) -> Ints:
    """A number for each image's group. Images with the same `unit` stay together, and count as one.

    A chain of `small` units or fewer is never cut.
    """
    pairs = unit[links.images]
    chain, _ = _joined(pairs, len(unit))
    longest = np.maximum(_STAYS_A_STRETCH * _stays(marks, links, unit, chain), small)[chain]
    return _joined(pairs, len(unit), longest)[0][unit]


def _stays(marks: Landmarks, links: Links, unit: Ints, chain: Ints) -> Floats:
    """For each chain, in how many units its median object is seen."""
    # Over all links, a few wrong partners would join every track. A spanning forest has no room for that.
    used = np.flatnonzero(links.clear)
    used = used[_joined(links.images[used], len(unit))[1]]
    link, place = np.nonzero(links.partners[used] >= 0)
    places = np.column_stack([place, links.partners[used[link], place]])
    same = marks.offsets[links.images[used[link]]] + places
    track, tracked = _joined(same, len(marks.rows))[0], np.unique(same)
    seen, where = np.divmod(
        np.unique(track[tracked] * len(unit) + unit[marks.rows["image"][tracked]]), len(unit)
    )
    lengths = np.bincount(seen)[seen]
    order = np.lexsort((lengths, chain[where]))
    chains, first, counts = np.unique(chain[where][order], return_index=True, return_counts=True)
    stays = np.zeros(len(unit))
    stays[chains] = lengths[order[first + counts // 2]]
    return stays


def _joined(pairs: Ints, count: int, longest: Floats | None = None) -> tuple[Ints, Bools]:
    """Kruskal's algorithm on pairs in the order given: each item's set, and which pairs joined two sets.

    Sets grow up to `longest`. Then each that is under half of that joins a neighbour.
    """
    parent, used = np.arange(count), np.zeros(len(pairs), bool)
    limit = np.full(count, np.inf) if longest is None else longest
    _join(np.ascontiguousarray(pairs), limit, parent, np.ones(count, np.int64), used)
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return parent, used


@kernel
def _join(pairs: Ints, longest: Floats, parent: Ints, size: Ints, used: Bools) -> None:
    for leftovers in range(2):
        for at in range(len(pairs)):
            large, small = pairs[at, 0], pairs[at, 1]
            while parent[large] != large:
                large = parent[large]
            while parent[small] != small:
                small = parent[small]
            if size[small] > size[large]:
                large, small = small, large
            if large != small and size[small] + size[small if leftovers else large] <= longest[large]:
                parent[small], size[large], used[at] = large, size[large] + size[small], True
