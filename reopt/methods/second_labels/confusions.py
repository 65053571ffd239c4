"""Which labels a detector mistakes for which."""

from dataclasses import dataclass

import numpy as np

from reopt.data.detections import Detections
from reopt.data.nearest import nearest_objects
from reopt.data.truth import Truth
from reopt.methods.learners.outcomes import class_weights
from reopt.support.arrays import Bools, Floats, Ints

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
    def of(cls, objects: Truth, detections: Detections, missed: Bools) -> "Confusions":
        """Count them over the `missed` rows. An overlap counts by the share of thresholds that it passes."""
        labels = len(detections.labels)
        nearest, overlap = nearest_objects(detections, objects, same_label=False)
        rows = np.flatnonzero(missed & (overlap >= 0.5))
        rows = rows[objects.label[nearest[rows]] != detections.label[rows]]
        keys = detections.label[rows] * labels + objects.label[nearest[rows]]
        pairs, pair = np.unique(keys, return_inverse=True)
        count = np.bincount(pair, np.minimum(2 * overlap[rows] - 0.95, 1), len(pairs))
        mass = np.bincount(detections.label, np.sqrt(detections.score), labels)
        sums = (each.astype(float) for each in (count, mass, np.bincount(objects.label, minlength=labels)))
        return cls(pairs // labels, pairs % labels, *sums)

    def rates(self, affinities: Floats) -> Floats:
        """Detected × actual labels. Where counts are thin, S says which labels are the likely ones."""
        labels = len(self.mass)
        counts = np.zeros((labels, labels))
        counts[self.detected, self.actual] = self.count
        prior = (counts.sum(axis=0) + 1) * np.exp(0.5 * affinities.sum(axis=2) / max(affinities.shape[2], 1))
        prior *= _PRIOR_MASS * _PRIOR_RATE * min(labels, 20) / prior.sum(axis=1, keepdims=True)
        return (counts + prior) / (self.mass[:, None] + _PRIOR_MASS)

    @property
    def worth(self) -> Floats:
        """For each label, how much one more hit is worth."""
        return class_weights(self.objects)
