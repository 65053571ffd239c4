"""The labelled objects that each row touches, apart from the one that it found."""

from typing import NamedTuple

import numpy as np

from reopt.data.overlap import box_at, intersection, iou
from reopt.metrics.matching import Matches
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import kernel

SAME_OBJECT = 0.5
"""The IoU from which a box lies on an object."""


class Contacts(NamedTuple):
    """For each row, among the objects of one kind that have to be found."""

    nearest: Ints
    """The one with the highest IoU, or -1 if it touches none."""
    iou: Floats
    inside: Floats
    """The largest share of the row's box that lies in one of them."""
    around: Floats
    """The largest share of one of them that lies in the row's box."""


def contacts_of(matches: Matches) -> tuple[Contacts, Contacts]:
    """With objects of the row's own class, and with those of other classes."""
    truth, found = matches.truth, matches.detections
    nearest, shares = np.full((2, len(found)), -1), np.zeros((2, 3, len(found)))
    objects = truth.offsets, truth.xywh, truth.label, matches.counts[:, 0].copy(), matches.found_by
    _touch(found.image, found.xywh, found.label, objects, nearest, shares)
    return Contacts(nearest[0], *shares[0]), Contacts(nearest[1], *shares[1])


@kernel
def _touch(
    images: Ints,
    boxes: Floats,
    labels: Ints,
    objects: tuple[Ints, Floats, Ints, Bools, Ints],
    nearest: Ints,
    shares: Floats,
) -> None:
    offsets, object_boxes, object_labels, counts, found_by = objects
    for row in range(len(images)):
        box = box_at(boxes, row)
        for item in range(offsets[images[row]], offsets[images[row] + 1]):
            other = box_at(object_boxes, item)
            shared = intersection(box, other)
            if shared > 0 and counts[item] and found_by[item] != row:
                side, overlap = int(object_labels[item] != labels[row]), iou(box, other)
                if overlap > shares[side, 0, row]:
                    nearest[side, row], shares[side, 0, row] = item, overlap
                shares[side, 1, row] = max(shares[side, 1, row], shared / box[4])
                shares[side, 2, row] = max(shares[side, 2, row], shared / other[4])
