"""Telling detections that a map has yet to translate from those that have the truth's classes already."""

from dataclasses import replace

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.classes import class_positions, extended, has_ids, unlisted_name
from reopt.data.joining.join import join
from reopt.data.labels import Labels
from reopt.data.nearest import nearest_objects
from reopt.data.translation import Translation
from reopt.data.truth import Truth
from reopt.methods.translating import targets_of
from reopt.metrics.errors.contacts import SAME_OBJECT
from reopt.support.arrays import Ints

_FAR_MORE = 3


def in_truths_classes(detections: Detections, truth: Truth, translation: Translation) -> Detections | None:
    """The detections under the truth's classes, if more objects agree with that than with the map's.

    A file's numbers may be the truth's ids or indices, whatever list of labels it was read with.
    """
    own, wanted = detections.labels, truth.labels
    if not own.named or not len(detections):
        return None
    label, right = _best_box_on_each_object(detections, truth)
    targets = targets_of(own, translation, wanted, ignore_unknown=True)
    by_map = sum(its in (targets[at] or ()) for at, its in zip(label.tolist(), right.tolist(), strict=True))

    def lead_over_map(position: Ints) -> int:
        # A reading that leaves some rows without a class has more to prove.
        needed = by_map if position[detections.label].min() >= 0 else _FAR_MORE * (by_map + 1)
        return int(np.count_nonzero(position[label] == right)) - needed

    numbers = Labels(tuple(map(str, own.ids)), own.ids, named=False)
    from_zero = replace(wanted, ids=tuple(np.argsort(np.argsort(wanted.ids)).tolist()))
    readings = [class_positions(numbers, each) for each in (wanted, from_zero) if has_ids(own)]
    if (by_name := class_positions(own, wanted))[detections.label].min() >= 0:
        readings.insert(0, by_name)
    if not readings or lead_over_map(position := max(readings, key=lead_over_map).copy()) <= 0:
        return None
    # Numbers that the truth lacks are left to the join, which refuses them or leaves them aside.
    strangers = np.unique(detections.label[position[detections.label] < 0])
    position[strangers] = len(wanted) + np.arange(len(strangers))
    labels = extended(wanted, tuple(unlisted_name(own.ids[at]) for at in strangers))
    return replace(detections, labels=labels, label=position[detections.label], probabilities=None)


def _best_box_on_each_object(detections: Detections, truth: Truth) -> tuple[Ints, Ints]:
    """The labels of those boxes, and of their objects."""
    found = join(detections, detections.labels, truth.images, ignore_unknown=True).detections
    nearest, overlap = nearest_objects(found, truth, same_label=False)
    rows = np.flatnonzero(overlap >= SAME_OBJECT)
    rows = rows[np.argsort(-found.score[rows], kind="stable")]
    objects, best = np.unique(nearest[rows], return_index=True)
    return found.label[rows[best]], truth.label[objects]
