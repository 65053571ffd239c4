"""Which classes are taken for which, among the boxes at or above one score."""

from dataclasses import dataclass

import numpy as np

from reopt.metrics.errors.contacts import SAME_OBJECT
from reopt.metrics.errors.kinds import Errors
from reopt.support.arrays import Ints


@dataclass(frozen=True, eq=False, repr=False)
class Confusion:
    """A sparse confusion matrix. Each object is found, taken for one other class, or not found."""

    threshold: float
    found: Ints
    not_found: Ints
    """Objects of each class."""
    extra: Ints
    """For each class, its false boxes that stand for no object here."""
    label: Ints
    taken_for: Ints
    count: Ints
    """These three list the pairs of different classes, the commonest first."""

    def among(self, labels: Ints) -> Ints:
        """The matrix of these classes: the labels in rows, and what they were taken for in columns."""
        place = np.full(len(self.found), -1)
        place[labels] = np.arange(len(labels))
        row, column = place[self.label], place[self.taken_for]
        matrix, inside = np.diag(self.found[labels]), (row >= 0) & (column >= 0)
        matrix[row[inside], column[inside]] = self.count[inside]
        return matrix


def confusion_of(errors: Errors, threshold: float) -> Confusion:
    """An object without a hit is taken for the class of the best box on it that is no hit itself."""
    matches, other = errors.matches, errors.other_class
    truth, found, classes = matches.truth, matches.detections, len(matches.truth.labels)
    kept, hit = (found.score >= threshold) & (matches.rank < matches.protocol.cap), matches.hit & 1 > 0
    is_found = np.append(kept, False)[matches.found_by]

    rows = np.flatnonzero(kept & ~hit & (other.iou >= SAME_OBJECT))
    rows = rows[~is_found[other.nearest[rows]]]
    rows = rows[np.argsort(-found.score[rows], kind="stable")]
    confused, first = np.unique(other.nearest[rows], return_index=True)
    pairs, count = np.unique(truth.label[confused] * classes + found.label[rows[first]], return_counts=True)
    order = np.argsort(-count, kind="stable")

    extra = kept & ~hit & (matches.counted & 1 > 0)
    extra[rows[first]] = False
    hits, mixed_up, extras = (
        np.bincount(labels, minlength=classes)
        for labels in (truth.label[is_found], truth.label[confused], found.label[extra])
    )
    not_found = matches.objects - hits - mixed_up
    return Confusion(threshold, hits, not_found, extras, *np.divmod(pairs[order], classes), count[order])
