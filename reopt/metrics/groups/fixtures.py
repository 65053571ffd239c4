"""What a fixed camera sees in every frame, such as parked cars. It relates no frame to another."""

from collections.abc import Sequence

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.overlap import box_at, iou
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import kernel

_SAMPLED_IMAGES = 128
_LEAST_SHARE, _FEWEST_IMAGES = 0.15, 8
"""A fixture is in this many of the images. More cameras than that allows are each a scene of their own."""
_PASSING = 1 / 6
"""An object is traffic if it is in at most this share of a fixture's images."""
_LEAST_TRAFFIC = 0.2
"""The share of a fixture's images that have traffic. Without any, they are copies of one scene."""
_SAME_IOU, _SAME_PIXELS = 0.75, 5.0


def without_fixtures(layers: Sequence[Boxes], pixel: float) -> list[Boxes]:
    """The truth and each detector's boxes, less those that stay in one place while objects come and go."""
    count = len(layers[0].images)
    chosen = np.random.default_rng(0).permutation(count)[:_SAMPLED_IMAGES]
    samples = [layer.take_images(chosen) for layer in layers]
    holders = [_holders(each.xywh, each.label, each.image, len(chosen), pixel) for each in samples]
    rarest = np.full(len(chosen), np.inf)
    np.minimum.at(rarest, samples[0].image, holders[0].sum(axis=1))
    places = []
    for sample, held in zip(samples, holders, strict=True):
        images = held.sum(axis=1)
        traffic = (held & (rarest <= _PASSING * images[:, None])).sum(axis=1)
        common = images >= max(_LEAST_SHARE * len(chosen), _FEWEST_IMAGES)
        places.append(sample.xywh[common & (traffic >= _LEAST_TRAFFIC * images)])
    fixtures = np.concatenate(places)
    return [layer[~_at_any(layer.xywh, fixtures, pixel)] if len(fixtures) else layer for layer in layers]


@kernel
def _same_place(boxes: Floats, row: int, others: Floats, other_row: int, pixel: float) -> bool:
    one, other = box_at(boxes, row), box_at(others, other_row)
    apart = abs(one[0] - other[0]) + abs(one[1] - other[1]) + abs(one[2] - other[2]) + abs(one[3] - other[3])
    return bool(apart < 4 * _SAME_PIXELS * pixel or iou(one, other) > _SAME_IOU)


@kernel
def _holders(boxes: Floats, label: Ints, image: Ints, images: int, pixel: float) -> Bools:
    """Boxes × images: whether the image has a box of that label in that place."""
    held = np.zeros((len(boxes), images), np.bool_)
    for row in range(len(boxes)):
        for other in range(row + 1):
            if label[row] == label[other] and _same_place(boxes, row, boxes, other, pixel):
                held[row, image[other]] = held[other, image[row]] = True
    return held


@kernel
def _at_any(boxes: Floats, places: Floats, pixel: float) -> Bools:
    found = np.zeros(len(boxes), np.bool_)
    for row in range(len(boxes)):
        for place in range(len(places)):
            if _same_place(boxes, row, places, place, pixel):
                found[row] = True
                break
    return found
