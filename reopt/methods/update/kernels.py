"""The update for a run of images, compiled.

An image's Q is float32, in strips: `q[strip, box, lane]` holds label `strip * LANES + lane`. A step is
two sparse products, each of which also transposes, so both run along whole vectors. Where a row has
one score, its own share of that score is kept apart in float64, and ε = 1 changes no digit.
"""

import numpy as np

from reopt.methods.update.simd import LANES, any_less, load, splat, store, transpose, where_less
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel

Rows = tuple[Ints, Floats, Ints, Floats, Floats]
"""Offsets, boxes, labels, scores, and probabilities (no rows where there are none)."""
Results = tuple[Ints, Floats, Floats]
"""New labels, new scores, and Q for each row (no rows where it is not wanted)."""
Sparse = tuple[Ints, Ints, Floats]
"""A CSR matrix with rows padded to whole vectors: uint32 starts, uint32 columns × LANES, float32 values."""


@kernel
def iterate(
    first: int,
    stop: int,
    rows: Rows,
    spread: Sparse,
    own: Floats,
    neighbors: int,
    steps: int,
    relabel: bool,
    out: Results,
) -> None:
    """Repeat Q ← A Q K + P diag(own) from Q = P. `spread` is Kᵀ."""
    offsets, xywh, label, score, probabilities = rows
    strips, dense = _whole(len(own)) // LANES, len(probabilities) > 0
    own32 = np.zeros(strips * LANES, np.float32)
    for column in range(len(own)):
        own32[column] = own[column]
    for image in range(first, stop):
        start, end = offsets[image], offsets[image + 1]
        if start == end:
            continue
        box_of, leaders, following = _boxes(start, end, xywh, label, probabilities)
        count, padded = len(leaders), _whole(len(leaders))
        size = strips * padded * LANES
        q, turned, p = _zeros(size), _zeros(size), _zeros(size if dense else 0)
        for box in range(count if dense else 0):
            for column in range(len(own)):
                p[_at(box, column, padded)] = probabilities[leaders[box], column]
        near = _neighbours(xywh, leaders, neighbors)
        last = steps if count > 1 else 0
        for step in range(last + 1):
            if step:
                _product(near, q, turned, strips)
                _product(spread, turned, q, padded // LANES)
            if dense:
                for strip in range(strips):
                    share = load(own32, strip * LANES) if step else splat(np.float32(1))
                    for at in range(strip * padded * LANES, (strip + 1) * padded * LANES, LANES):
                        store(q, at, load(q, at) + share * load(p, at))
            elif step < last:
                for row in range(start, end):
                    q[_at(box_of[row - start], label[row], padded)] += score[row] * (
                        own[label[row]] if step else 1
                    )
        _choose(start, leaders, following, rows, q, own, last > 0, relabel, out)


@kernel
def solve(
    images: Ints, rows: Rows, of_mean: Floats, of_box: Floats, own: Floats, relabel: bool, out: Results
) -> None:
    """Q = mean(P) · of_mean + P · of_box + P diag(own), for images of one number of boxes."""
    offsets, xywh, label, score, probabilities = rows
    columns, dense = len(own), len(probabilities) > 0
    for image in images:
        start, end = offsets[image], offsets[image + 1]
        box_of, leaders, following = _boxes(start, end, xywh, label, probabilities)
        count, padded = len(leaders), _whole(len(leaders))
        p, total = np.zeros((count + 1, columns)), np.zeros((count + 1, columns))
        for row in range(start, end):
            box = box_of[row - start]
            if not dense:
                p[box, label[row]] = score[row]
            for column in range(columns if dense else 0):
                p[box, column] = probabilities[row, column]
        q = _zeros(_whole(columns) * padded)
        for box in range(count + 1):  # The last row is the mean.
            weights = of_box if box < count else of_mean
            for source in range(columns if count > 1 else 0):
                value = p[box, source]
                if value:
                    p[count, source] += value / count if box < count else 0
                    for column in range(columns):
                        total[box, column] += value * weights[source, column]
        for box in range(count):
            for column in range(columns):
                kept = p[box, column] * (own[column] if count > 1 else 1) if dense else 0
                q[_at(box, column, padded)] = total[box, column] + total[count, column] + kept
        _choose(start, leaders, following, rows, q, own, count > 1, relabel, out)


@kernel
def count_boxes(rows: Rows) -> Ints:
    """How many rows of P each image has."""
    offsets, xywh, label, _, probabilities = rows
    counts = np.empty(len(offsets) - 1, np.int64)
    for image in range(len(counts)):
        counts[image] = len(_boxes(offsets[image], offsets[image + 1], xywh, label, probabilities)[1])
    return counts


@kernel
def _whole(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@kernel
def _at(box: int, column: int, padded: int) -> np.uint64:
    return np.uint64((column // LANES * padded + box) * LANES + column % LANES)


@kernel
def _zeros(size: int) -> Floats:
    """Zeros that start on a cache line, since a vector that straddles two costs double."""
    room = np.zeros(size + LANES, np.float32)
    skip = -(np.int64(room.ctypes.data) // 4) % LANES
    return room[skip : skip + size]


@kernel
def _boxes(start: int, end: int, xywh: Floats, label: Ints, probabilities: Floats) -> tuple[Ints, Ints, Ints]:
    """Join rows that share a box: each row's box, each box's first row, and each row's next in its box."""
    count, slots = end - start, 4
    while slots < 4 * count:
        slots *= 2
    work = np.empty(3 * count + slots, np.int64)
    work.fill(-1)
    box_of, leaders, following, table = work[:count], work[count:], work[2 * count :], work[3 * count :]
    boxes = 0
    for row in range(start, end):
        mixed = xywh[row, 0] * 0.7548 + xywh[row, 1] * 0.5698 + xywh[row, 2] * 0.4301 + xywh[row, 3] + 0.1
        slot = (np.float64(mixed).view(np.int64) * 0x2545F4914F6CDD1D >> 32) & (slots - 1)
        while table[slot] >= 0:
            other = leaders[table[slot]]
            joins = True
            for side in range(4):
                joins &= xywh[row, side] == xywh[other, side]
            for column in range(probabilities.shape[1] if joins and len(probabilities) else 0):
                joins &= probabilities[row, column] == probabilities[other, column]
            while joins and label[other] != label[row] and following[other - start] >= 0:
                other = following[other - start]
            if joins and label[other] != label[row]:
                following[other - start] = row
                break
            slot = (slot + 1) & (slots - 1)
        if table[slot] < 0:
            table[slot], leaders[boxes] = boxes, row
            boxes += 1
        box_of[row - start] = table[slot]
    return box_of, leaders[:boxes], following


@kernel
def _neighbours(xywh: Floats, leaders: Ints, wanted: int) -> Sparse:
    """A: boxes are joined if either is among the other's nearest, and each row sums to 1."""
    count, padded = len(leaders), _whole(len(leaders))
    k = min(wanted, count - 1)
    x, y = np.zeros(padded), np.zeros(padded)
    for box in range(count):
        x[box] = xywh[leaders[box], 0] + xywh[leaders[box], 2] / 2
        y[box] = xywh[leaders[box], 1] + xywh[leaders[box], 3] / 2
    # Sixteen boxes at a time keep sorted lists of their k + 1 nearest, themselves first.
    distance, nearest = np.empty((padded // LANES, k + 1, LANES)), np.empty((padded // LANES, k + 1, LANES))
    for tile in range(padded // LANES):
        top = tile * (k + 1) * LANES
        for place in range(k + 1):
            for lane in range(LANES):
                distance[tile, place, lane] = np.inf if place else -1.0
                nearest[tile, place, lane] = tile * LANES + lane
        xs, ys, selves = load(x, tile * LANES), load(y, tile * LANES), load(nearest, top)
        for other in range(count):
            dx, dy, name = xs - splat(x[other]), ys - splat(y[other]), splat(np.float64(other))
            apart = name - selves
            new = where_less(splat(0.0), apart * apart, dx * dx + dy * dy, splat(np.inf))
            at = top + min(k, other + 1) * LANES
            here, who = load(distance, at), load(nearest, at)
            if not any_less(new, here):
                continue
            while at > top:
                ahead, who_ahead = load(distance, at - LANES), load(nearest, at - LANES)
                store(distance, at, where_less(new, ahead, ahead, where_less(new, here, new, here)))
                store(nearest, at, where_less(new, ahead, who_ahead, where_less(new, here, name, who)))
                here, who, at = ahead, who_ahead, at - LANES

    one_way = np.empty((count, k + 1), np.bool_)
    starts = np.zeros(padded + 2, np.uint32)
    for box in range(count):
        starts[box + 2] += k
        for place in range(1, k + 1):
            gap, other = (
                distance[box // LANES, place, box % LANES],
                int(nearest[box // LANES, place, box % LANES]),
            )
            limit, last = (
                distance[other // LANES, k, other % LANES],
                nearest[other // LANES, k, other % LANES],
            )
            one_way[box, place] = (gap > limit) | ((gap == limit) & (box > last))
            starts[other + 2] += one_way[box, place]
    for box in range(2, padded + 2):
        starts[box] += starts[box - 1]
    columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    for box in range(count):
        for place in range(1, k + 1):
            other = int(nearest[box // LANES, place, box % LANES])
            columns[starts[box + 1]] = other * LANES
            starts[box + 1] += 1
            if one_way[box, place]:
                columns[starts[other + 1]] = box * LANES
                starts[other + 1] += 1
    for box in range(count):
        share = 1 / (starts[box + 1] - starts[box])
        for entry in range(starts[box], starts[box + 1]):
            values[entry] = share
    return starts[:-1], columns, values


@kernel
def _product(matrix: Sparse, source: Floats, target: Floats, strips: int) -> None:
    """target = (matrix · source)ᵀ, both in strips."""
    starts, columns, values = matrix
    rows = len(starts) - 1
    zero = splat(np.float32(0))
    strip = 0
    while strip < strips:
        # Two strips share each look-up. An odd one out is done twice over.
        second = min(strip + 1, strips - 1)
        left, right = strip * rows * LANES, second * rows * LANES
        for tile in range(rows // LANES):
            to_left, to_right = (tile * strips + strip) * LANES**2, (tile * strips + second) * LANES**2
            for lane in range(LANES):
                row = np.uint64(tile * LANES + lane)
                one, two = zero, zero
                entry, end = np.uint64(starts[row]), np.uint64(starts[row + np.uint64(1)])
                while entry < end:
                    value, column = splat(values[entry]), np.int64(columns[entry])
                    one = one + value * load(source, left + column)
                    two = two + value * load(source, right + column)
                    entry += np.uint64(1)
                store(target, to_left + lane * LANES, one)
                store(target, to_right + lane * LANES, two)
            transpose(target, to_left)
            if second > strip:
                transpose(target, to_right)
        strip += 2


@kernel
def _choose(
    start: int,
    leaders: Ints,
    following: Ints,
    rows: Rows,
    q: Floats,
    own: Floats,
    updated: bool,
    relabel: bool,
    out: Results,
) -> None:
    """Write each row's own entry of Q, and then give each box's rows its best labels."""
    _, _, label, score, probabilities = rows
    new_label, new_score, matrix = out
    padded, members = _whole(len(leaders)), np.empty(len(following), np.int64)
    for box in range(len(leaders)):
        size, row, floor = 0, leaders[box], np.inf
        while row >= 0:
            at = _at(box, label[row], padded)
            apart = 0 if len(probabilities) else score[row] * (own[label[row]] if updated else 1)
            new_label[row], new_score[row] = label[row], q[at] + apart
            q[at], floor = new_score[row], min(floor, new_score[row])
            members[size], size, row = row, size + 1, following[row - start]
        for member in range(size if len(matrix) else 0):
            for column in range(len(own)):
                matrix[members[member], column] = q[_at(box, column, padded)]
        for member in range(size):
            q[_at(box, label[members[member]], padded)] = -np.inf  # The box has this label already.

        for first in range(0, len(own) if relabel else 0, LANES):
            just_under = splat(np.float32(floor - 1e-6 * abs(floor) - 1e-30))
            if any_less(just_under, load(q, _at(box, first, padded))):
                for column in range(first, min(first + LANES, len(own))):
                    value = np.float64(q[_at(box, column, padded)])
                    if value > floor:
                        floor = _admit(column, value, members[:size], label, new_label, new_score)


@kernel
def _admit(
    column: int, value: float, members: Ints, label: Ints, new_label: Ints, new_score: Floats
) -> float:
    """Let a label push out a box's worst, and return the lowest score that is left.

    In a tie a new label goes before one that the box came with, and a later label before an earlier one.
    """
    worst = members[0]
    for row in members:
        badness = (-new_score[row], new_label[row] != label[row], new_label[row])
        if badness > (-new_score[worst], new_label[worst] != label[worst], new_label[worst]):
            worst = row
    # The freed rows hold their new labels best first: an insertion sort, with `worst` as the gap.
    for row in members[::-1]:
        if row < worst and new_label[row] != label[row] and new_score[row] < value:
            new_label[worst], new_score[worst], worst = new_label[row], new_score[row], row
    for row in members:
        if row > worst and new_label[row] != label[row] and new_score[row] >= value:
            new_label[worst], new_score[worst], worst = new_label[row], new_score[row], row
    new_label[worst], new_score[worst] = column, value
    floor = np.inf
    for row in members:
        floor = min(floor, new_score[row])
    return floor
