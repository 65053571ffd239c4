"""Which other labels a box might have: by the detector's probabilities, or else by its past confusions."""

import numpy as np

from reopt.data.columns import frozen
from reopt.features.queries import Queries
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel, over_groups

_PROPOSALS_A_BOX = 4
_NO_PROBABILITIES = frozen(np.empty((0, 0), np.float32))


def propose(queries: Queries, rates: Floats, worth: Floats, least: float) -> Queries:
    """For each box, its best few labels that it does not have yet, scored by their prior chance.

    Labels rank by that chance times their `worth`, which must be above `least`.
    """
    detections = queries.detections
    label = np.zeros((len(detections), _PROPOSALS_A_BOX), np.int64)
    prior = np.zeros(label.shape)
    given = _NO_PROBABILITIES if detections.probabilities is None else detections.probabilities
    rows = (detections.offsets, detections.xywh, detections.label, detections.score)
    inputs = (*rows, given, rates, worth, least, label, prior)
    over_groups(lambda first, stop: _propose(first, stop, *inputs), detections.offsets)
    row, place = np.divmod(np.flatnonzero(prior), _PROPOSALS_A_BOX)
    return queries.others(
        row, label[row, place], np.minimum(prior[row, place], 0.999 * detections.score[row])
    )


@kernel
def _propose(
    first: int,
    stop: int,
    offsets: Ints,
    boxes: Floats,
    labels: Ints,
    scores: Floats,
    probabilities: Floats,
    rates: Floats,
    worth: Floats,
    least: float,
    best_label: Ints,
    best_prior: Floats,
) -> None:
    presence, taken_for = np.zeros(len(worth)), np.full(len(worth), -1)
    for image in range(first, stop):
        start, end = offsets[image], offsets[image + 1]
        for row in range(start, end):
            presence[labels[row]] = max(presence[labels[row]], np.sqrt(scores[row]))
        for row in range(start, end):
            leads = True  # Of the rows that share a box, the best one speaks for all.
            for other in range(start, end):
                corner = boxes[other, 0] == boxes[row, 0] and boxes[other, 1] == boxes[row, 1]
                if corner and boxes[other, 2] == boxes[row, 2] and boxes[other, 3] == boxes[row, 3]:
                    taken_for[labels[other]] = row
                    leads &= scores[other] < scores[row] or (scores[other] == scores[row] and other >= row)
            bar, weakest, strength = least, 0, np.sqrt(scores[row])
            for label in range(len(worth) if leads else 0):
                if len(probabilities):
                    prior = float(probabilities[row, label])
                else:
                    prior = strength * rates[labels[row], label] * (0.15 + presence[label])
                if prior * worth[label] <= bar or taken_for[label] == row:
                    continue
                best_label[row, weakest], best_prior[row, weakest] = label, prior
                bar = np.inf
                for place in range(best_label.shape[1]):
                    value = best_prior[row, place] * worth[best_label[row, place]]
                    if value < bar:
                        bar, weakest = value, place
                bar = max(bar, least)
        for row in range(start, end):
            presence[labels[row]] = 0
