"""The boxes by which an image is recognised: its largest objects, then its best detections."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.detections import Detections
from reopt.data.ranking import ranks_in_image
from reopt.data.truth import Truth
from reopt.metrics.groups.fixtures import without_fixtures
from reopt.support.arrays import Floats, Ints, offsets_of
from reopt.support.compiled import kernel

MOST_OBJECTS, _MOST_DETECTIONS = 24, 10
_USUAL_SIDE = 600
_BORDER_PIXELS = 3.0

LANDMARK = np.dtype(
    [
        ("image", "i8"),
        ("kind", "i8"),  # An object's label. Each detector's labels have numbers of their own, below 0.
        ("sides", "f8", 4),  # Left, top, right and bottom.
        ("frame", "f8", 2),  # The image's width and height.
        ("spread", "f8", 4),  # How far off a guess at each side would be. 0 where the border cuts the box.
        ("surprise", "f8"),  # −log of the share of images that have this kind.
        ("rank", "f8", 2),  # The span of a detection's score among all scores, from 0 to 1. Ties widen it.
    ]
)


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Image i owns `rows[offsets[i]:offsets[i + 1]]`, and its objects come first."""

    rows: np.ndarray
    """Records of `LANDMARK`. In pixels, as if the set's images had a usual size."""
    offsets: Ints


def landmarks_of(truth: Truth, detections: Sequence[Detections], order: Ints) -> Landmarks:
    """The landmarks of the images at these positions, of which there is at least one."""
    layers = [_best(truth, truth.xywh[:, 2] * truth.xywh[:, 3], MOST_OBJECTS, order)]
    layers += [
        _best(each, each.score, max(_MOST_DETECTIONS // len(detections), 2), order) for each in detections
    ]
    extent = np.max([layer.xyxy[:, 2:].max(axis=0, initial=1e-6) for layer in layers], axis=0)
    sizes = truth.images.sizes[order]
    frames = np.where(np.isfinite(sizes) & (sizes > 0), sizes, extent)
    pixel = float(np.median(np.sqrt(frames).prod(axis=1))) / _USUAL_SIDE
    classes = max(len(layer.labels) for layer in layers)

    parts = []
    for number, layer in enumerate(without_fixtures(layers, pixel)):
        part = np.zeros(len(layer), LANDMARK)
        part["image"], part["kind"] = layer.image, layer.label - number * classes
        part["sides"], part["frame"] = layer.xyxy / pixel, frames[layer.image] / pixel
        part["surprise"], part["rank"] = _surprise(layer), _spans(layer.extra["merit"])
        parts.append(part)
    rows = np.concatenate(parts)
    rows, offsets = rows.take(np.argsort(rows["image"], kind="stable")), offsets_of(rows["image"], len(order))
    _fill_spreads(rows, offsets)
    return Landmarks(rows, offsets)


def _best(boxes: Boxes, merit: Floats, most: int, order: Ints) -> Boxes:
    """Each image's best boxes that have an area, best first, with their `merit`."""
    rank = ranks_in_image(boxes, merit)
    rows = np.flatnonzero((rank < most) & (boxes.xywh[:, 2] > 0) & (boxes.xywh[:, 3] > 0))
    rows = rows[np.argsort(boxes.image[rows] * most + rank[rows])]
    columns = {"xywh": boxes.xywh[rows], "label": boxes.label[rows], "extra": {"merit": merit[rows]}}
    return Boxes.grouped(boxes.image[rows], images=boxes.images, labels=boxes.labels, **columns).take_images(
        order
    )


def _spans(score: Floats) -> Floats:
    _, value, ties = np.unique(score, return_inverse=True, return_counts=True)
    return np.column_stack([np.cumsum(ties) - ties, np.cumsum(ties)])[value] / max(len(score), 1)


def _surprise(boxes: Boxes) -> Floats:
    """Only an image's first box of each label surprises."""
    _, first = np.unique(boxes.image * len(boxes.labels) + boxes.label, return_index=True)
    label, surprise = boxes.label[first], np.zeros(len(boxes))
    surprise[first] = np.log(len(boxes.images) / np.bincount(label)[label])
    return surprise


@kernel
def _fill_spreads(rows: np.ndarray, offsets: Ints) -> None:
    """A side is easy to guess near the border, or near an earlier box's, such as its object's."""
    for row in range(len(rows)):
        mark = rows[row]
        for side in range(4):
            axis, at = side % 2, mark.sides[side]
            nearest = abs(at - mark.frame[axis] * (side // 2))
            if nearest > _BORDER_PIXELS:
                nearest = min(nearest, max((mark.sides[axis + 2] - mark.sides[axis]) / 2, 15.0))
                for earlier in range(offsets[mark.image], row):
                    nearest = min(nearest, abs(at - rows[earlier].sides[side]))
                mark.spread[side] = max(nearest, 0.1)
