"""Which other labels a box might have: by the detector's probabilities, or else by its past confusions."""

from dataclasses import dataclass

import numpy as np

from reopt.data.detections import Detections
from reopt.data.truth import Truth
from reopt.methods.learn.queries import Queries, rarity
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import kernel, over_groups

_PROPOSALS_A_BOX = 4
_PRIOR_MASS, _PRIOR_RATE = 20, 0.005
"""A label's confusions lean on a prior as much as on this many sure boxes, with this share confused."""


@dataclass(frozen=True, eq=False)
class Confusions:
    """How often a missed box of one label sat on an object of another, for the pairs where that happened."""

    detected: Ints
    actual: Ints
    count: Floats
    mass: Floats
    """For each label, the sum of its boxes' root scores."""
    objects: Floats
    """For each label, how many objects there were."""

    def __post_init__(self) -> None:
        pairs = np.stack([self.detected, self.actual])
        inside = ((pairs >= 0) & (pairs < len(self.mass))).all()
        if not inside or self.count.shape != self.detected.shape or self.objects.shape != self.mass.shape:
            raise ValueError("the label confusions do not fit together")
        if any((counted < 0).any() for counted in (self.count, self.mass, self.objects)):
            raise ValueError("a count is negative")

    @classmethod
    def of(cls, truth: Truth, detections: Detections, missed: Bools) -> "Confusions":
        """Count them over the `missed` rows. An overlap counts by the share of thresholds that it passes."""
        from pycocotools.mask import iou

        labels = len(detections.labels)
        counts = np.zeros((labels, labels))
        rows, objects = detections.take_rows(missed), truth.take_rows(~truth.crowd & (truth.label < labels))
        for image in np.flatnonzero(np.diff(rows.offsets) * np.diff(objects.offsets)).tolist():
            found, wanted = (slice(*each.offsets[image : image + 2]) for each in (rows, objects))
            overlaps = iou(rows.xywh[found], objects.xywh[wanted], [0] * (wanted.stop - wanted.start))
            row, item = np.nonzero(overlaps >= 0.5)
            passed = np.minimum(2 * overlaps[row, item] - 0.95, 1)
            np.add.at(counts, (rows.label[found][row], objects.label[wanted][item]), passed)
        np.fill_diagonal(counts, 0)
        detected, actual = np.nonzero(counts)
        mass = np.bincount(detections.label, np.sqrt(detections.score), labels).astype(float)
        return cls(
            detected, actual, counts[detected, actual], mass, np.bincount(objects.label, None, labels) * 1.0
        )

    def rates(self, affinities: Floats) -> Floats:
        """Detected × actual labels. Where counts are thin, S says which labels are the likely ones."""
        labels = len(self.mass)
        counts = np.zeros((labels, labels))
        counts[self.detected, self.actual] = self.count
        prior = (counts.sum(axis=0) + 1) * np.exp(0.5 * affinities.sum(axis=2) / max(affinities.shape[2], 1))
        prior *= _PRIOR_MASS * _PRIOR_RATE * min(labels, 20) / prior.sum(axis=1, keepdims=True)
        return (counts + prior) / (self.mass[:, None] + _PRIOR_MASS)

    @property
    def rarity(self) -> Floats:
        """For each label, how much one more hit is worth."""
        return rarity(self.objects)


def propose(detections: Detections, rates: Floats, rarity: Floats, least_worth: float) -> Queries:
    """For each box, its best few labels that it does not have yet, scored by their prior chance."""
    label = np.zeros((len(detections), _PROPOSALS_A_BOX), np.int64)
    prior = np.zeros(label.shape)
    given = np.empty((0, 0), np.float32) if detections.probabilities is None else detections.probabilities
    rows = (detections.offsets, np.ascontiguousarray(detections.xywh), detections.label, detections.score)
    inputs = (*rows, np.ascontiguousarray(given, np.float32), rates, rarity, least_worth, label, prior)
    over_groups(lambda first, stop: _propose(first, stop, *inputs), detections.offsets)
    source, place = np.nonzero(prior)
    return Queries(
        source, label[source, place], np.minimum(prior[source, place], 0.999 * detections.score[source])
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
    rarity: Floats,
    least_worth: float,
    best_label: Ints,
    best_prior: Floats,
) -> None:
    presence, taken_for = np.zeros(len(rarity)), np.full(len(rarity), -1)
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
            bar, weakest, strength = least_worth, 0, np.sqrt(scores[row])
            for label in range(len(rarity) if leads else 0):
                if len(probabilities):
                    prior = float(probabilities[row, label])
                else:
                    prior = strength * rates[labels[row], label] * (0.15 + presence[label])
                if prior * rarity[label] <= bar or taken_for[label] == row:
                    continue
                best_label[row, weakest], best_prior[row, weakest] = label, prior
                bar = np.inf
                for place in range(best_label.shape[1]):
                    worth = best_prior[row, place] * rarity[best_label[row, place]]
                    if worth < bar:
                        bar, weakest = worth, place
                bar = max(bar, least_worth)
        for row in range(start, end):
            presence[labels[row]] = 0
