"""The matching itself, compiled: in each image and class, the best row takes the best object that is left."""

from typing import NamedTuple

import numpy as np

from reopt.data.overlap import box_at, intersection, iou
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import kernel


class Rows(NamedTuple):
    """The detections. `queue` lists each image's rows by class, best first."""

    offsets: Ints
    xywh: Floats
    label: Ints
    queue: Ints


class Objects(NamedTuple):
    """The truth. Labels are below `labels`, and `counts` is as in `Matches`."""

    offsets: Ints
    xywh: Floats
    label: Ints
    labels: int
    crowd: Bools
    counts: Bools


@kernel
def by_image(order: Ints, image: Ints, offsets: Ints) -> Ints:
    """`order`, stably regrouped by image."""
    queue, free = np.empty_like(order), offsets.copy()
    for row in order:
        queue[free[image[row]]] = row
        free[image[row]] += 1
    return queue


@kernel
def match_images(
    first: int,
    stop: int,
    rows: Rows,
    objects: Objects,
    ious: Floats,
    ranges: Floats,
    reach: int,
    devkit: bool,
    out: tuple[Ints, Ints, Ints, Ints],
) -> None:
    """Fill in these images' part of the columns of `Matches`. Rows ranked `reach` or later are skipped."""
    (hits, misses, rank, finder), (offsets, boxes, labels, queue) = out, rows
    object_offsets, object_boxes, object_labels, label_count, crowd, counts = objects
    most = 0
    for image in range(first, stop):
        most = max(most, object_offsets[image + 1] - object_offsets[image])
    # An image's objects of one class form a linked list, in the order of the file.
    head, following = np.full(label_count, -1), np.empty(most, np.int64)
    near, overlaps, passed = np.empty(most, np.int64), np.empty(most), np.empty(most, np.int64)
    taken, every_iou = np.empty((most, len(ranges)), np.int64), (1 << len(ious)) - 1

    def find_near(row: int, base: int) -> int:
        """List the objects that the row overlaps enough, best first, with the thresholds that each passes."""
        box, count, item = box_at(boxes, row), 0, head[labels[row]]
        while item >= 0:
            other = box_at(object_boxes, base + item)
            overlap = intersection(box, other) / box[4] if crowd[base + item] else iou(box, other)
            if overlap >= ious[0]:
                spot, count = count, count + 1
                # In a tie pycocotools takes the later object, and the devkit the earlier.
                while spot and (
                    overlap > overlaps[spot - 1] or (overlap == overlaps[spot - 1] and not devkit)
                ):
                    near[spot], overlaps[spot] = near[spot - 1], overlaps[spot - 1]
                    passed[spot], spot = passed[spot - 1], spot - 1
                near[spot], overlaps[spot], passed[spot] = item, overlap, 0
                for level in range(len(ious)):
                    passed[spot] |= (overlap >= ious[level]) << level
            item = following[item]
        return min(count, 1) if devkit else count  # The devkit tries the best alone, even if that is taken.

    def claim(row: int, count: int, base: int, size: int, counting: bool, thresholds: int) -> int:
        """At which of these thresholds the row gets an object that counts, or one that does not."""
        left = thresholds
        for spot in range(count):
            item = near[spot]
            won = (left & passed[spot] & ~taken[item, size]) * (counts[base + item, size] == counting)
            taken[item, size] |= won * (counting or not (devkit or crowd[base + item]))
            left &= ~won
            if won & 1 and counting and size == 0:
                finder[base + item] = row
        return thresholds & ~left

    for image in range(first, stop):
        base, end = object_offsets[image], object_offsets[image + 1]
        for item in range(end - base - 1, -1, -1):
            following[item], head[object_labels[base + item]] = head[object_labels[base + item]], item
            for size in range(len(ranges)):
                taken[item, size] = 0
        label, place = -1, 0
        for slot in range(offsets[image], offsets[image + 1]):
            row = queue[slot]
            label, place = labels[row], place + 1 if labels[row] == label else 0
            rank[row] = place
            if place < reach:
                count, area = find_near(row, base), boxes[row, 2] * boxes[row, 3]
                for size in range(len(ranges)):
                    hit = claim(row, count, base, size, True, every_iou)
                    excused = claim(row, count, base, size, False, every_iou & ~hit)
                    in_range = (ranges[size, 0] <= area) & (area <= ranges[size, 1])
                    hits[row, size], misses[row, size] = hit, (every_iou & ~hit & ~excused) * in_range
        for at in range(base, end):
            head[object_labels[at]] = -1
