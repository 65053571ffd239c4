"""The update for a run of images, compiled.

An image's Q is float32 boxes × labels. Where a row has one score, its own share of that score is added last,
in float64, so that ε = 1 changes no digit.
"""

from typing import NamedTuple

import numpy as np

from reopt.methods.update.boxes import Sparse, box_graph, shared_boxes
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel, subroutine


class Rows(NamedTuple):
    """The columns of detections. `label` and `score` are copies, and take the result."""

    xywh: Floats
    probabilities: Floats
    """It has no columns where the detector gives none."""
    label: Ints
    score: Floats
    q: Floats
    """It takes Q for each row, and has no columns where that is not wanted."""


@kernel
def iterate(
    offsets: Ints, rows: Rows, k_transposed: Sparse, own: Floats, neighbors: int, steps: int, relabel: bool
) -> None:
    """Repeat Q ← A Q K + P diag(own) from Q = P."""
    for image in range(len(offsets) - 1):
        here = _between(rows, offsets[image], offsets[image + 1])
        firsts, following = shared_boxes(here.xywh, here.label, here.probabilities)
        q, turned = (
            np.zeros((len(firsts), len(own)), np.float32),
            np.empty((len(own), len(firsts)), np.float32),
        )
        a, last = box_graph(here.xywh, firsts, neighbors), steps if len(firsts) > 1 else 0
        for step in range(last):
            _add_p(here, firsts, following, own, step > 0, q)
            _transposed_product(a, q, turned)
            _transposed_product(k_transposed, turned, q)
        _finish(here, firsts, following, own, relabel, q)


@kernel
def solve(
    offsets: Ints, images: Ints, rows: Rows, of_mean: Floats, of_box: Floats, own: Floats, relabel: bool
) -> None:
    """Q = mean(P) · of_mean + P · of_box + P diag(own), for images of one number of boxes."""
    for image in images:
        here = _between(rows, offsets[image], offsets[image + 1])
        firsts, following = shared_boxes(here.xywh, here.label, here.probabilities)
        q, mean, from_mean = (
            np.zeros((len(firsts), len(own)), np.float32),
            np.zeros(len(own)),
            np.zeros(len(own)),
        )
        if len(firsts) > 1:
            _add_p(here, firsts, following, own, False, q)
            for box in range(len(firsts)):
                for label in range(len(own)):
                    mean[label] += q[box, label] / len(firsts)
            _add_product(mean, of_mean, from_mean)
            for box in range(len(firsts)):
                total = from_mean.copy()
                _add_product(q[box], of_box, total)
                for label in range(len(own)):
                    q[box, label] = total[label]
        _finish(here, firsts, following, own, relabel, q)


@kernel
def count_boxes(offsets: Ints, rows: Rows) -> Ints:
    """How many rows of P each image has."""
    counts = np.empty(len(offsets) - 1, np.int64)
    for image in range(len(counts)):
        here = _between(rows, offsets[image], offsets[image + 1])
        counts[image] = len(shared_boxes(here.xywh, here.label, here.probabilities)[0])
    return counts


@subroutine
def _between(rows: Rows, start: int, end: int) -> Rows:
    xywh, probabilities, label, score, q = rows
    return Rows(xywh[start:end], probabilities[start:end], label[start:end], score[start:end], q[start:end])


@subroutine
def _add_p(rows: Rows, firsts: Ints, following: Ints, own: Floats, shared: bool, q: Floats) -> None:
    """Add P to Q, or with `shared` P diag(own)."""
    _, probabilities, label, score, _ = rows
    for box, row in enumerate(firsts):
        for column in range(probabilities.shape[1]):
            q[box, column] += probabilities[row, column] * np.float32(own[column] if shared else 1)
        while row >= 0 and not probabilities.shape[1]:
            q[box, label[row]] += score[row] * (own[label[row]] if shared else 1)
            row = following[row]


@subroutine
def _transposed_product(matrix: Sparse, source: Floats, target: Floats) -> None:
    """target = (matrix · source)ᵀ. Both of a step's products then run along rows, which LLVM vectorises."""
    starts, columns, values = matrix
    width, zero = source.shape[1], np.float32(0)
    total = np.zeros(width, np.float32)
    for row in range(len(starts) - 1):
        last = starts[row + 1] - 1
        # Rows are short, so starting a loop costs more than running it. Four entries share each one.
        for at in range(starts[row], last + 1, 4):
            a, b = np.uint64(columns[at]), np.uint64(columns[min(at + 1, last)])
            c, d = np.uint64(columns[min(at + 2, last)]), np.uint64(columns[min(at + 3, last)])
            of_a, of_b = values[at], values[at + 1] if at + 1 <= last else zero
            of_c, of_d = (
                values[at + 2] if at + 2 <= last else zero,
                values[at + 3] if at + 3 <= last else zero,
            )
            for j in range(width):
                total[j] += (
                    of_a * source[a, j] + of_b * source[b, j] + of_c * source[c, j] + of_d * source[d, j]
                )
        for j in range(width):
            target[j, row], total[j] = total[j], zero


@subroutine
def _add_product(vector: Floats, matrix: Floats, total: Floats) -> None:
    for row in range(len(vector)):
        for column in range(len(total) if vector[row] else 0):
            total[column] += vector[row] * matrix[row, column]


@subroutine
def _finish(rows: Rows, firsts: Ints, following: Ints, own: Floats, relabel: bool, q: Floats) -> None:
    """Add the last share of P, and give each row its entry of Q."""
    _, probabilities, label, score, matrix = rows
    shared, members = len(firsts) > 1, np.empty(len(label), np.int64)
    if probabilities.shape[1]:
        _add_p(rows, firsts, following, own, shared, q)
    for box, row in enumerate(firsts):
        size = 0
        while row >= 0:
            kept = 0 if probabilities.shape[1] else score[row] * (own[label[row]] if shared else 1)
            q[box, label[row]] = score[row] = q[box, label[row]] + kept
            members[size], size, row = row, size + 1, following[row]
        for member in range(size):
            for column in range(matrix.shape[1]):
                matrix[members[member], column] = q[box, column]
        if relabel:
            _relabel(members[:size], q[box], label, score)


@subroutine
def _relabel(members: Ints, q: Floats, label: Ints, score: Floats) -> None:
    """Give a box's rows its best labels. One that it has keeps its row, and wins a tie with a new one."""
    for row in members:
        q[label[row]] = -np.inf
    freed = 0
    while freed < len(members):
        worst = members[0]
        for row in members:
            if (score[row], -label[row]) < (score[worst], -label[worst]):
                worst = row
        better = 0
        for value in q:
            better += value > score[worst]
        if better <= freed:
            break
        score[worst], freed = np.inf, freed + 1
    for row in members:
        if score[row] == np.inf:
            label[row] = best = np.argmax(q)
            score[row], q[best] = q[best], -np.inf
