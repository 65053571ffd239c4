"""AP and recall of each class, compiled. Inner loops run over lanes: weightings of the images."""

from typing import NamedTuple

import numpy as np

from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import kernel, subroutine

_EPSILON = float(np.spacing(1))


class ByClass(NamedTuple):
    """The rows of `Matches` by class, best first, and the objects by class."""

    offsets: Ints
    image: Ints
    rank: Ints
    hits: Ints
    misses: Ints
    object_offsets: Ints
    object_image: Ints
    counts: Bools


class Levels(NamedTuple):
    """The recall levels at which AP reads precision: `steps` + 1 of them, from 0 to 1."""

    steps: float
    exact: bool
    """Whether level n is n / steps, or n × (1 / steps) as in pycocotools, which may be one bit more."""


class Sums(NamedTuple):
    """Sums over each bucket's classes that have objects. Each is buckets × sizes × … × lanes."""

    classes: Floats
    ap: Floats
    """For each IoU threshold."""
    recall: Floats
    """For each cap."""


@kernel
def add_classes(
    first: int, stop: int, rows: ByClass, bucket: Ints, weights: Ints, caps: Ints, at: Levels, sums: Sums
) -> None:
    """Add these classes to their buckets. `weights` is images × lanes, and the first of `caps` is AP's."""
    ious, lanes = sums.ap.shape[2], weights.shape[1]
    for label in range(first, stop):
        for size in range(rows.counts.shape[1]):
            objects, any_object = np.zeros(lanes), False
            for item in range(rows.object_offsets[label], rows.object_offsets[label + 1]):
                if rows.counts[item, size]:
                    image, any_object = rows.object_image[item], True
                    for lane in range(lanes):
                        objects[lane] += weights[image, lane]
            if not any_object:
                continue
            start, end = rows.offsets[label], rows.offsets[label + 1]
            while end > start and not rows.hits[end - 1, size]:  # What follows the last hit changes nothing.
                end -= 1
            ap, found = _sweep(rows, start, end, size, weights, objects, caps, ious, at)
            into = bucket[label]
            for lane in range(lanes):
                if objects[lane]:
                    sums.classes[into, size, lane] += 1
                    for iou in range(ious):
                        sums.ap[into, size, iou, lane] += ap[iou, lane]
                    for cap in range(len(caps)):
                        sums.recall[into, size, cap, lane] += found[cap, lane] / (objects[lane] * ious)


@subroutine
def _sweep(
    rows: ByClass,
    start: int,
    end: int,
    size: int,
    weights: Ints,
    objects: Floats,
    caps: Ints,
    ious: int,
    at: Levels,
) -> tuple[Floats, Ints]:
    """One class's AP at each threshold, and its hits under each cap, summed over the thresholds.

    Its rows are added up, then taken away again from the worst to the best. On the way back, the best
    precision so far is the interpolated one. It can rise only at a peak: a hit that a miss follows.
    """
    images, ranks, hits, misses = rows.image, rows.rank, rows.hits, rows.misses
    lanes, every_iou, (steps, exact), step = weights.shape[1], (1 << ious) - 1, at, 1 / at.steps
    # Most rows count at every threshold, and are added just once.
    always, sometimes = np.zeros(lanes, np.int32), np.zeros((ious, lanes), np.int32)
    true, found = np.zeros((ious, lanes), np.int32), np.zeros((len(caps), lanes), np.int64)
    ap, best, levels = np.zeros((ious, lanes)), np.zeros((ious, lanes)), np.zeros((ious, lanes))

    def add(row: int, hit: int, counted: int, sign: int) -> None:
        image = images[row]
        if lanes == 1:  # With no loop to save, a wrongly guessed branch would cost more than the sum.
            always[0] += sign * weights[image, 0] * (counted == every_iou)
        elif counted == every_iou:
            for lane in range(lanes):
                always[lane] += sign * weights[image, lane]
        partly = counted * (counted != every_iou)
        for iou in range(ious if hit | partly else 0):
            for lane in range(lanes * (hit >> iou & 1)):
                true[iou, lane] += sign * weights[image, lane]
            for lane in range(lanes * (partly >> iou & 1)):
                sometimes[iou, lane] += sign * weights[image, lane]

    def pass_peak(iou: int) -> None:
        for lane in range(lanes):
            recall = true[iou, lane] / objects[lane]
            nearest = np.rint(recall * steps)
            reached = nearest + ((nearest / steps if exact else nearest * step) <= recall)
            ap[iou, lane] += best[iou, lane] * (levels[iou, lane] - reached)
            precision = true[iou, lane] / (always[lane] + sometimes[iou, lane] + _EPSILON)
            best[iou, lane], levels[iou, lane] = max(best[iou, lane], precision), reached

    for row in range(start, end):
        hit, within = hits[row, size], ranks[row] < caps[0]
        add(row, hit * within, (hit | misses[row, size]) * within, 1)
        if hit:
            times, image = 0, images[row]
            for iou in range(ious):
                times += hit >> iou & 1
            for cap in range(len(caps) if size == 0 else 1):
                for lane in range(lanes * (ranks[row] < caps[cap])):
                    found[cap, lane] += times * weights[image, lane]
    miss_follows = every_iou
    for row in range(end - 1, start - 1, -1):
        within = ranks[row] < caps[0]
        hit, miss = hits[row, size] * within, misses[row, size] * within
        for iou in range(ious if hit & miss_follows else 0):
            if (hit & miss_follows) >> iou & 1:
                pass_peak(iou)
        miss_follows = (miss_follows | miss) & ~hit
        add(row, hit, hit | miss, -1)
    for iou in range(ious):
        for lane in range(lanes):
            ap[iou, lane] = (ap[iou, lane] + best[iou, lane] * levels[iou, lane]) / (steps + 1)
    return ap, found
