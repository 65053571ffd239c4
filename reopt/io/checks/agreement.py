"""Catching a wrong box convention or class numbering that breaks no rule, by comparing with the truth.

A poor detector is no error. The input is refused only if another reading of the very same numbers agrees
with the truth several times as often, on enough objects to rule out chance.
"""

import logging
from collections.abc import Iterator

import numpy as np

from reopt.data.detections import Detections
from reopt.data.geometry import from_centres, from_corners
from reopt.data.joining.classes import class_positions, is_unlisted
from reopt.data.joining.images import match_images
from reopt.data.truth import Truth
from reopt.support.arrays import Floats, Ints, rows_of
from reopt.support.errors import InputError

log = logging.getLogger(__name__)

_IMAGES = 100
_OBJECTS_AN_IMAGE = 10
_ENOUGH = 12
_TIMES_AS_OFTEN = 4
_SAME_BOX = 0.7


def check_agreement(truth: Truth, detections: Detections) -> None:
    """Raise if the best detections fit the truth far better when they are read in another way."""
    from reopt.data.overlap import paired_iou  # It loads Numba, which reading alone does not need.

    image = match_images(detections.images, truth.images, detections.origin)
    _mention_unvisited(truth, detections, image)
    rows, objects = _pairs(truth, detections, image)
    boxes, wanted = detections.xywh[rows], truth.xywh[objects]
    sampled = len(np.unique(rows))
    hit = paired_iou(boxes, wanted) >= _SAME_BOX
    found = len(np.unique(rows[hit]))
    could_lose = _far_better(sampled, found, sampled)
    for reading, other_boxes, other_wanted in _box_readings(boxes, wanted) if could_lose else ():
        if _far_better(
            len(np.unique(rows[paired_iou(other_boxes, other_wanted) >= _SAME_BOX])), found, sampled
        ):
            raise InputError(
                detections.origin,
                f"few boxes fit an object of {truth.origin}, but many do if {reading}. "
                "Convert them; see docs/formats.md.",
            )
    given, right = detections.label[rows[hit]], truth.label[objects[hit]]
    joined = class_positions(detections.labels, truth.labels)
    for reading, label in _class_readings(detections, given):
        # Only rows that the two readings differ on can tell them apart: on COCO, `person` is 1 either way.
        other = np.append(joined, -1)[label]
        differ = other != joined[given]
        agrees, agreed = (differ & (classes == right) for classes in (other, joined[given]))
        if len(np.unique(right[agrees])) > 1 and _far_better(agrees.sum(), agreed.sum(), differ.sum()):
            raise InputError(
                detections.origin,
                f"its boxes fit the objects of {truth.origin}, but its classes do so only if {reading}. "
                f"{_unknown_ids(detections)}Give --labels in the detector's own numbering.",
            )


def _unknown_ids(detections: Detections) -> str:
    labels = detections.labels
    unlisted = [position for position in range(len(labels)) if is_unlisted(labels, position)]
    if not unlisted:
        return ""
    count = np.isin(detections.label, unlisted).sum()
    return (
        f"Unknown ids, such as {labels.ids[unlisted[0]]}, are on {count:,} of its rows, "
        "and --ignore-unknown would leave the others wrong. "
    )


def _mention_unvisited(truth: Truth, detections: Detections, found: Ints) -> None:
    unvisited = np.diff(truth.offsets) > 0
    labelled = unvisited.sum()
    unvisited[found[(found >= 0) & (np.diff(detections.offsets) > 0)]] = False
    if _ENOUGH <= unvisited.sum() < labelled < 3 * unvisited.sum():
        log.warning(
            "%s has nothing on %d of the %d images with objects, which all count as missed. "
            "If the detector saw only a part of %s, give that part.",
            detections.origin,
            unvisited.sum(),
            labelled,
            truth.origin,
        )


def _far_better(other: int, as_read: int, out_of: int) -> bool:
    return other >= max(_ENOUGH, _TIMES_AS_OFTEN * as_read, out_of / 3)


def _pairs(truth: Truth, detections: Detections, found: Ints) -> tuple[Ints, Ints]:
    """On some images, each of the best few detections beside each of the first few objects."""
    busy = np.flatnonzero(np.diff(detections.offsets))
    busy = busy[found[busy] >= 0]
    busy = busy[:: max(1, len(busy) // _IMAGES)]
    rows, offsets = rows_of(detections.offsets, busy)
    image = np.repeat(found[busy], np.diff(offsets))
    place = np.arange(len(rows)) - np.repeat(offsets[:-1], np.diff(offsets))
    rows = rows[np.lexsort((-detections.score[rows], np.arange(len(rows)) - place))]
    count = np.minimum(np.diff(truth.offsets), _OBJECTS_AN_IMAGE)[image]
    best, nth = np.nonzero((place < count)[:, None] & (np.arange(_OBJECTS_AN_IMAGE) < count[:, None]))
    return rows[best], truth.offsets[image[best]] + nth


def _box_readings(boxes: Floats, wanted: Floats) -> Iterator[tuple[str, Floats, Floats]]:
    yield "their width and height are taken for corners (x2, y2)", from_corners(boxes), wanted
    yield "their x and y are taken for the centre", from_centres(boxes), wanted
    yield (
        "their corners are taken for width and height",
        np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]),
        wanted,
    )
    yield "their x and y are swapped", boxes[:, [1, 0, 3, 2]], wanted
    yield "the truth's width and height are taken for corners (x2, y2)", boxes, from_corners(wanted)
    yield "the truth's x and y are taken for the centre", boxes, from_centres(wanted)


def _class_readings(detections: Detections, given: Ints) -> Iterator[tuple[str, Ints]]:
    """Each row's label under another numbering, or -1."""
    labels = detections.labels
    listed = sorted(
        (key, position) for position, key in enumerate(labels.ids) if not is_unlisted(labels, position)
    )
    by_id, by_index = dict(listed), {index: position for index, (_, position) in enumerate(listed)}
    ids = [labels.ids[label] for label in given.tolist()]
    for reading, lookup, shift in (
        ("its ids are off by one, too low", by_id, 1),
        ("its ids are off by one, too high", by_id, -1),
        ("its ids are indices from 0", by_index, 0),
        ("its ids are positions from 1", by_index, -1),
    ):
        yield reading, np.array([lookup.get(key + shift, -1) for key in ids], np.int64)
