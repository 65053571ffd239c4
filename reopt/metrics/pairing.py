"""Which row of a baseline each row stands for, once scores, labels and boxes may have changed."""

from collections.abc import Callable
from functools import partial

import numpy as np

from reopt.data.detections import Detections
from reopt.data.nearest import nearest_objects
from reopt.data.overlap import paired_iou
from reopt.support.arrays import Ints

Rule = Callable[[Ints, Ints], tuple[Ints, Ints]]
"""From the rows of each side that are still single, to those that pair up."""

_LEAST_IOU = 0.5
_ROUNDS_BY_OVERLAP = 3


def partners(before: Detections, after: Detections, *, same_records: bool = False) -> Ints:
    """For each row of `after`, its row in `before`, or -1. The two have the same images and labels.

    `same_records` says that `row` means the same in both. Otherwise rows pair up by an equal box, and
    then by their place in the file. What is left goes by overlap, as fused and merged boxes must.
    """
    if np.array_equal(before.offsets, after.offsets) and np.array_equal(before.xywh, after.xywh):
        return np.arange(len(after))
    keys = _record_keys if same_records else _box_keys
    rules: list[Rule] = [partial(_by_key, keys, with_label, before, after) for with_label in (True, False)]
    rules += [] if same_records else [partial(_by_place, before, after)]
    rules += [partial(_by_overlap, before, after)] * _ROUNDS_BY_OVERLAP
    partner, single = np.full(len(after), -1), np.ones(len(before), bool)
    for rule in rules:
        if single.any() and (partner < 0).any():
            old, new = rule(np.flatnonzero(single), np.flatnonzero(partner < 0))
            partner[new], single[old] = old, False
    return partner


def _by_key(
    keys: Callable[[Detections, Ints, bool], Ints],
    with_label: bool,
    before: Detections,
    after: Detections,
    old: Ints,
    new: Ints,
) -> tuple[Ints, Ints]:
    both = keys(before, old, with_label), keys(after, new, with_label)
    _, in_old, in_new = np.intersect1d(*both, return_indices=True)
    return old[in_old], new[in_new]


def _by_place(before: Detections, after: Detections, old: Ints, new: Ints) -> tuple[Ints, Ints]:
    """In an image that starts with the baseline's rows in their order, as a model writes them.

    Overlap alone would mix up near duplicates, since moving draws them together.
    """
    image = before.image
    same_place = after.offsets[image] + np.arange(len(before)) - before.offsets[image]
    fits = same_place < after.offsets[image + 1]
    same_place *= fits
    fits &= after.label[same_place] == before.label
    # Boxes without area overlap nothing, not even themselves.
    fits &= (paired_iou(before.xywh, after.xywh[same_place]) > 0) | (before.xywh[:, 2:].min(axis=1) <= 0)
    in_order = np.bincount(image[~fits], minlength=len(before.images)) == 0
    old = old[in_order[image[old]] & np.isin(same_place[old], new)]
    return old, same_place[old]


def _by_overlap(before: Detections, after: Detections, old: Ints, new: Ints) -> tuple[Ints, Ints]:
    """Rows of one label that overlap each other more than any other."""
    olds, news = before[old], after[new]
    in_old, overlap = nearest_objects(news, olds, same_label=True)
    in_new = nearest_objects(olds, news, same_label=True)[0]
    mutual = (overlap >= _LEAST_IOU) & (in_new[in_old] == np.arange(len(new)))
    return old[in_old[mutual]], new[mutual]


def _record_keys(detections: Detections, rows: Ints, with_label: bool) -> Ints:
    return detections.row[rows] * len(detections.labels) + detections.label[rows] * with_label


def _box_keys(detections: Detections, rows: Ints, with_label: bool) -> Ints:
    """Each row's image above a hash of its box, counted up over repeats. They are nearly in order already."""
    # A hundredth of a pixel, so that a box is still itself after a trip through another format.
    sides = (detections.xywh[rows].round(2) + 0.0).view(np.uint64).T
    keys: Ints = np.zeros(len(rows), np.uint64)
    for column in (detections.label[rows] * with_label, *sides):
        keys = (keys ^ (keys >> 29) ^ column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        keys = (keys ^ (keys >> 32)) * np.uint64(0xBF58476D1CE4E5B9)
    image_bits = len(detections.images).bit_length() + 1
    keys = detections.image[rows].astype(np.uint64) << 64 - image_bits | keys >> image_bits
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    keys[order] += (np.arange(len(keys)) - np.searchsorted(ordered, ordered)).astype(np.uint64)
    return keys
