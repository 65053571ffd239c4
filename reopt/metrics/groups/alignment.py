"""The evidence that two images show one scene, as the log of a likelihood ratio.

One image's landmarks are laid over the other's. Each that then has a partner counts for as much as it lies
nearer than a guess would. Each that is in view and has none counts against, and so does each number that was
fitted to lay them so.
"""

from typing import Any

import numpy as np

from reopt.metrics.groups.landmarks import MOST_OBJECTS, Landmarks
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel, over_groups, subroutine

Mark = Any
"""A record of `LANDMARK`."""
Marks = np.ndarray
View = tuple[float, float, float, float]
"""From one image to another: scale across and down, then shift across and down. A negative scale mirrors."""

_WHOLE, _SHIFTED, _ZOOMED, _STRETCHED = 0, 2, 3, 4
"""Kinds of view, by how many numbers are fitted."""
_USUAL_SHIFT = 50.0
_FINEST_ERROR = 0.4
_REACH_SHARE, _REACH_PIXELS = 0.2, 8.0
"""A partner's sides lie within this share of its size, and these pixels more."""
_LOST_OBJECT, _LOST_DETECTION = 3.0, 0.5
_ODDS_OF_A_SIDE = 0.43
"""For a side that is far off. It is below 1 by the cost of not knowing how precise the boxes are."""
_AMPLE = 30.0


def compare(marks: Landmarks, anchors: Ints) -> tuple[Floats, Ints]:
    """The evidence for each row of anchors, as `candidates` gives them, and the objects' partners.

    Those are rows × `MOST_OBJECTS`: for each object of the first image, its place in the second, or −1.
    """
    evidence, partners = np.full(len(anchors), -np.inf), np.full((len(anchors), MOST_OBJECTS), -1, np.int8)
    scratch = int(np.diff(marks.offsets).max(initial=1)), np.int64

    def work(first: int, stop: int) -> None:
        span, room = slice(first, stop), (np.empty(*scratch), np.empty(*scratch))
        _compare(marks.rows, marks.offsets, anchors[span], evidence[span], partners[span], *room)

    over_groups(work, np.arange(len(anchors) + 1))
    return evidence, partners


@kernel
def _compare(
    rows: Marks, offsets: Ints, anchors: Ints, evidence: Floats, partners: Ints, partner: Ints, taken: Ints
) -> None:
    for at in range(len(anchors)):
        a, b, to_a, to_b = anchors[at, 0], anchors[at, 1], anchors[at, 2], anchors[at, 3]
        start, other_start = offsets[rows[a].image], offsets[rows[to_a].image]
        one, other = (
            rows[start : offsets[rows[a].image + 1]],
            rows[other_start : offsets[rows[to_a].image + 1]],
        )
        # Each of the four ways to mirror is tried on the whole image, and then from the anchors.
        for attempt in range(8):
            mirror, free = attempt % 4, _ZOOMED * (attempt // 4)
            for row in range(len(one)):
                partner[row] = -1
            partner[a - start], partner[b - start] = to_a - other_start, to_b - other_start
            view = _fitted(one, other, partner, mirror, free)
            fits = max(_misfit(rows[a], rows[to_a], view)[0], _misfit(rows[b], rows[to_b], view)[0]) < 1
            if evidence[at] > _AMPLE or (attempt and not fits):
                continue
            lost = _pair_up(one, other, view, partner, taken)
            if _LOST_OBJECT < lost < np.inf:
                lost = _pair_up(one, other, _fitted(one, other, partner, mirror, _STRETCHED), partner, taken)
            if lost == np.inf:
                continue
            for free in (_WHOLE, _SHIFTED, _ZOOMED, _STRETCHED):
                view = _fitted(one, other, partner, mirror, free)
                found = _agreement(one, other, partner, view, free) - lost - mirror
                if found > evidence[at]:
                    evidence[at] = found
                    for row in range(min(len(one), MOST_OBJECTS)):
                        partners[at, row] = partner[row] if one[row].kind >= 0 else -1


@subroutine
def _fitted(one: Marks, other: Marks, partner: Ints, mirror: int, free: int) -> View:
    """The view of this kind that lays landmarks nearest to their partners, by least squares."""
    x, to_x, xx, xy = _moments(one, other, partner, 0, mirror & 1, free)
    y, to_y, yy, yx = _moments(one, other, partner, 1, mirror >> 1, free)
    wider, taller = other[0].frame[0] / one[0].frame[0], other[0].frame[1] / one[0].frame[1]
    if free == _WHOLE:
        across, down = wider, taller
    elif free == _SHIFTED:
        across = down = 1.0
    elif free == _ZOOMED:
        across = down = (xy + yx) / (xx + yy)
    else:
        across, down = xy / xx, yx / yy
    across = min(max(across, min(wider, 1.0) / 2), max(wider, 1.0) * 2) * (1 - 2 * (mirror & 1))
    down = min(max(down, min(taller, 1.0) / 2), max(taller, 1.0) * 2) * (1 - 2 * (mirror >> 1))
    return across, down, to_x - across * x, to_y - down * y


@subroutine
def _moments(
    one: Marks, other: Marks, partner: Ints, axis: int, mirrored: int, free: int
) -> tuple[float, float, float, float]:
    """Along an axis, the mean side here and there, the sum of squares here, and the sum of products."""
    n = x = y = xx = xy = 0.0
    for row in range(len(one) if free else 0):
        for side in range(axis, 4 if partner[row] >= 0 else 0, 2):
            mark, its, facing = one[row], other[partner[row]], side ^ 2 * mirrored
            if mark.spread[side] > 0 and its.spread[facing] > 0:
                here, there = mark.sides[side], its.sides[facing]
                n, x, y, xx, xy = n + 1, x + here, y + there, xx + here * here, xy + here * there
    if not n:
        return one[0].frame[axis] / 2, other[0].frame[axis] / 2, 1.0, 1.0
    # The ones make the scale 1 where a single side leaves it open.
    return x / n, y / n, xx - x * x / n + 1, (xy - x * y / n) * (1 - 2 * mirrored) + 1


@subroutine
def _misfit(mark: Mark, its: Mark, view: View) -> tuple[float, float]:
    """How far a landmark lies from a partner: a measure that is under 1 within reach, and squared pixels."""
    share, squares = 0.0 if mark.kind == its.kind else np.inf, 0.0
    for side in range(4):
        axis = side % 2
        facing = side ^ 2 * (view[axis] < 0)
        beyond = (mark.sides[side] * view[axis] + view[axis + 2] - its.sides[facing]) * (facing // 2 * 2 - 1)
        if (its.spread[facing] if beyond > 0 else mark.spread[side]) > 0:  # A cut box may go on unseen.
            reach = _REACH_SHARE * (its.sides[axis + 2] - its.sides[axis]) + _REACH_PIXELS
            share, squares = share + (beyond / reach) ** 2 / 2, squares + beyond**2
    return share, squares


@subroutine
def _pair_up(one: Marks, other: Marks, view: View, partner: Ints, taken: Ints) -> float:
    """Give each landmark its nearest free partner. Return the cost of those without: infinity if hopeless."""
    for its in range(len(other)):
        taken[its] = 0
    paired, lost = 0, 0.0
    for row in range(len(one)):
        partner[row], least = -1, np.inf
        for its in range(len(other)):
            if other[its].kind == one[row].kind and not taken[its]:
                share, squares = _misfit(one[row], other[its], view)
                if share < 1 and squares < least:
                    partner[row], least = its, squares
        if partner[row] >= 0:
            taken[partner[row]], paired = 1, paired + 1
        elif (lost := lost + _cost_of_losing(one[row], view, other[0])) > (2 + paired) * _LOST_OBJECT:
            return np.inf
    back = (1 / view[0], 1 / view[1], -view[2] / view[0], -view[3] / view[1])
    for its in range(len(other)):
        if not taken[its]:
            lost += _cost_of_losing(other[its], back, one[0])
    return lost if lost < 2 * paired * _LOST_OBJECT else np.inf


@subroutine
def _cost_of_losing(mark: Mark, view: View, there: Mark) -> float:
    visible = 1.0
    for axis in range(2):
        a = mark.sides[axis] * view[axis] + view[axis + 2]
        b = mark.sides[axis + 2] * view[axis] + view[axis + 2]
        visible *= max(min(max(a, b), there.frame[axis]) - max(min(a, b), 0.0), 0.0) / (abs(a - b) + 1e-9)
    return visible**2 * (_LOST_OBJECT if mark.kind >= 0 else _LOST_DETECTION)


@subroutine
def _agreement(one: Marks, other: Marks, partner: Ints, view: View, free: int) -> float:
    """What the partners count for, less the cost of the view."""
    total, finest, all_sides = 0.0, np.inf, 0
    for row in range(len(one)):
        if partner[row] < 0:
            continue
        mark, its = one[row], other[partner[row]]
        sides, uncut = 0, 0
        for side in range(4):
            if mark.spread[side] > 0 and its.spread[side ^ 2 * (view[side % 2] < 0)] > 0:
                sides, uncut = sides + 1, uncut | 1 << side
        error, odds = np.sqrt(_misfit(mark, its, view)[1] / max(sides, 1) + _FINEST_ERROR**2), 1.0
        for side in range(4):
            if uncut >> side & 1:
                odds *= _ODDS_OF_A_SIDE * (1 + mark.spread[side] * abs(view[side % 2]) / error)
                finest, all_sides = min(finest, error), all_sides + 1
        if mark.kind < 0:  # Its score may be the same, and its label mostly follows from the objects'.
            span = max(mark.rank[1], its.rank[1]) - min(mark.rank[0], its.rank[0])
            total += np.log(odds * (0.5 + 0.05 / (span + 0.001))) + 0.3 * mark.surprise
        else:
            total += np.log(odds) + mark.surprise
    return total - min(free, all_sides) * np.log1p(_USUAL_SHIFT / finest) - free / 2
