"""The box side of the update, for one image: which rows are one box, and which boxes are neighbours."""

import numpy as np

from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import subroutine

Sparse = tuple[Ints, Ints, Floats]
"""A matrix by rows: where each row starts, its entries' columns, and their float32 values."""


@subroutine
def shared_boxes(xywh: Floats, label: Ints, probabilities: Floats) -> tuple[Ints, Ints]:
    """Each box's first row, and each row's next in its box, or −1.

    Rows share a box if they have the same place and probabilities, and different labels.
    """
    firsts, following, boxes = np.empty(len(label), np.int64), np.full(len(label), -1), 0
    table = np.full(4 * len(label) + 1, -1)  # A hash table of first rows, with linear probing.
    for row in range(len(label)):
        mixed = xywh[row, 0] * 7548.7 + xywh[row, 1] * 5698.4 + xywh[row, 2] * 4301.6 + xywh[row, 3] * 9973.1
        slot = int(abs(mixed) * 64) % len(table)
        while table[slot] >= 0:
            last = table[slot]
            if _same_rows(xywh, row, last) and _same_rows(probabilities, row, last):
                while label[last] != label[row] and following[last] >= 0:
                    last = following[last]
                if label[last] != label[row]:
                    following[last] = row
                    break
            slot = (slot + 1) % len(table)
        if table[slot] < 0:
            table[slot], firsts[boxes], boxes = row, row, boxes + 1
    return firsts[:boxes], following


@subroutine
def _same_rows(matrix: Floats, one: int, other: int) -> bool:
    column = 0
    while column < matrix.shape[1] and matrix[one, column] == matrix[other, column]:
        column += 1
    return bool(column == matrix.shape[1])


@subroutine
def box_graph(xywh: Floats, firsts: Ints, neighbors: int) -> Sparse:
    """A: boxes are joined if either is among the other's nearest, and each row sums to 1."""
    count = len(firsts)
    nearest, distance = _nearest(xywh, firsts, min(neighbors, max(count - 1, 0)))
    k = nearest.shape[1]
    one_way, starts = np.empty((count, k), np.bool_), np.zeros(count + 1, np.int64)
    for box in range(count):
        for place in range(k):
            other, gap = nearest[box, place], distance[box, place]
            limit = distance[other, k - 1]
            one_way[box, place] = (gap > limit) | ((gap == limit) & (box > nearest[other, k - 1]))
            starts[other + 1] += one_way[box, place]
    for box in range(count):
        starts[box + 1] += starts[box] + k
    columns, values, free = np.empty(starts[-1], np.int64), np.empty(starts[-1], np.float32), starts.copy()
    for box in range(count):
        for place in range(k):
            other = nearest[box, place]
            columns[free[box]], free[box] = other, free[box] + 1
            if one_way[box, place]:
                columns[free[other]], free[other] = box, free[other] + 1
        for entry in range(starts[box], starts[box + 1]):
            values[entry] = 1 / (starts[box + 1] - starts[box])
    return starts, columns, values


@subroutine
def _nearest(xywh: Floats, firsts: Ints, k: int) -> tuple[Ints, Floats]:
    """Each box's k nearest by their centres, with the squared distances. Ties go to the earlier box."""
    count = len(firsts)
    x, y = np.empty(count), np.empty(count)
    for box, row in enumerate(firsts):
        x[box], y[box] = xywh[row, 0] + xywh[row, 2] / 2, xywh[row, 1] + xywh[row, 3] / 2
    nearest, distance = np.zeros((count, k), np.int64), np.full((count, k), np.inf)
    for box in range(count if k else 0):
        limit = np.inf
        for other in range(count):
            gap = (x[box] - x[other]) ** 2 + (y[box] - y[other]) ** 2
            if gap < limit and other != box:
                place = k - 1
                while place and gap < distance[box, place - 1]:
                    nearest[box, place], distance[box, place] = (
                        nearest[box, place - 1],
                        distance[box, place - 1],
                    )
                    place -= 1
                nearest[box, place], distance[box, place] = other, gap
                limit = distance[box, k - 1]
    return nearest, distance
