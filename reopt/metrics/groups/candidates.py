"""Which images are worth comparing: those whose landmarks have the nearest shapes, by a k-d tree."""

from itertools import combinations

import numpy as np

from reopt.metrics.groups.landmarks import Landmarks
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import CORES

_ANCHORS = 4
_NEIGHBOURS = 3
_FARTHEST = 0.3
"""Shapes are scaled so that views of one scene are nearer than this."""
_NOISE = 0.003
"""Without it, exact copies would be each other's only neighbours, and would slow the tree down."""


def candidates(marks: Landmarks) -> Ints:
    """Rows of four landmarks: two of one image, and two of another that may be the same things."""
    rows, sides = marks.rows, marks.rows["sides"]
    size, centre = np.maximum(sides[:, 2:] - sides[:, :2], 1e-3), (sides[:, 2:] + sides[:, :2]) / 2
    anchors = _anchors(marks, size)

    # How two boxes lie to each other is the same after any flip, crop or stretch.
    pairs = np.concatenate([anchors[:, pair] for pair in combinations(range(_ANCHORS), 2)])
    one, other = pairs[pairs[:, 1] >= 0].T
    both, aspect = size[one] + size[other], np.log(size[one, 0] / size[one, 1])
    layout = np.hstack([(size[one] - size[other]) / both, np.log1p(abs(centre[one] - centre[other]) / both)])
    found = [_nearest(marks, one, other, np.column_stack([2 * layout, aspect / 2]))]

    # Of a single box, its place outlasts a flip or a new size, and its size outlasts a shift.
    first = marks.offsets[:-1][np.diff(marks.offsets) > 0]
    frame = rows["frame"][first]
    place = np.hstack([size[first] / frame, abs(centre[first] / frame - 0.5)])
    best = anchors[anchors[:, 0] >= 0, 0]
    found += [_nearest(marks, first, first, 4 * place), _nearest(marks, best, best, 4 * np.log(size[best]))]

    # The best scores may outlast anything.
    detected = np.flatnonzero(rows["kind"] < 0)
    top = detected[np.unique(rows["image"][detected], return_index=True)[1]]
    following = np.minimum(top[:, None] + np.arange(3), marks.offsets[rows["image"][top] + 1, None] - 1)
    found.append(_nearest(marks, top, top, 4 * rows["rank"][following, 0]))

    joined = np.concatenate(found)
    images = rows["image"][joined[:, ::2]]
    _, once = np.unique(images.min(axis=1) * len(marks.offsets) + images.max(axis=1), return_index=True)
    return joined[once[images[once, 0] != images[once, 1]]]


def _anchors(marks: Landmarks, size: Floats) -> Ints:
    """Images × `_ANCHORS` landmarks, or −1. Those that a border cuts, or that repeat another, come last."""
    rows = marks.rows
    cut = (rows["spread"] == 0).any(axis=1)
    repeats = (rows["spread"] < 0.1 * np.tile(size, 2)).all(axis=1) & (rows["kind"] < 0)
    order = np.argsort(rows["image"] * 4 + cut * 2 + repeats, kind="stable")
    slots = marks.offsets[:-1, None] + np.arange(_ANCHORS)
    return np.append(order, -1)[np.where(slots < marks.offsets[1:, None], slots, -1)]


def _nearest(marks: Landmarks, one: Ints, other: Ints, shape: Floats) -> Ints:
    """Each pair of landmarks beside those of the same kinds whose shapes are nearest, the nearest first."""
    from scipy.spatial import KDTree

    kind = marks.rows["kind"] - marks.rows["kind"].min(initial=0)
    points = np.column_stack([kind[one] * (kind.max(initial=0) + 1) + kind[other], shape])
    points += np.random.default_rng(0).normal(0, _NOISE, points.shape)
    tree = KDTree(points, balanced_tree=False)
    asked = tree.indices  # In the tree's own order, queries find what they need in the cache.
    distance, near = tree.query(
        points[asked], _NEIGHBOURS + 1, eps=1, distance_upper_bound=_FARTHEST, workers=CORES
    )
    row, column = np.nonzero(near < len(points))
    order = np.argsort(distance[row, column])
    here, there = asked[row[order]], near[row, column][order]
    return np.column_stack([one[here], other[here], one[there], other[there]])
