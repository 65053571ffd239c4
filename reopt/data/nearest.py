"""For each detection, the labelled object that it overlaps most."""

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.overlap import box_at, iou
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel


def nearest_objects(found: Boxes, objects: Boxes, *, same_label: bool) -> tuple[Ints, Floats]:
    """Each row's object, or -1 if it touches none, and their IoU. The two share their images and labels.

    Unlike in matching, any number of rows may have the same object.
    """
    assert len(found.images) == len(objects.images)
    nearest, overlap = np.full(len(found), -1), np.zeros(len(found))
    wanted = objects.offsets, objects.xywh, objects.label
    _nearest(found.image, found.xywh, found.label, *wanted, same_label, nearest, overlap)
    return nearest, overlap


@kernel
def _nearest(
    images: Ints,
    boxes: Floats,
    labels: Ints,
    offsets: Ints,
    objects: Floats,
    object_labels: Ints,
    same_label: bool,
    nearest: Ints,
    overlaps: Floats,
) -> None:
    for row in range(len(images)):
        box = box_at(boxes, row)
        for item in range(offsets[images[row]], offsets[images[row] + 1]):
            if not same_label or object_labels[item] == labels[row]:
                overlap = iou(box, box_at(objects, item))
                if overlap > overlaps[row]:
                    nearest[row], overlaps[row] = item, overlap
