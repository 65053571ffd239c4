"""What a fixed camera sees in every frame, such as parked cars. It relates no frame to another."""

from collections.abc import Sequence

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.overlap import box_at, iou
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import kernel

_SAMPLED_IMAGES = 128
_LEAST_SHARE, _FEWEST_IMAGES = 0.15, 8
"""A fixture is in this many of the images. With more cameras than that allows, each is a scene."""
_STILL_PIXELS, _NEAR_PIXELS = 6.0, 18.0
_LEAST_STILL = 0.6
"""Of the images that have a box near a fixture, the share in which it has not moved."""
_PASSING = 1 / 6
"""An object is traffic if it is in at most this share of a fixture's images."""
_LEAST_TRAFFIC = 0.05
"""The share of a fixture's images that have traffic. Without any, they are copies of one scene."""
_SAME_IOU = 0.7


def without_fixtures(layers: Sequence[Boxes], pixel: float) -> list[Boxes]:
    """The truth and each detector's boxes, less those that stay in one place while objects come and go."""
    chosen = np.random.default_rng(0).permutation(len(layers[0].images))[:_SAMPLED_IMAGES]
    samples = [layer.take_images(chosen) for layer in layers]
    distances = [_distances(each.xyxy / pixel, each.label, each.image, len(chosen)) for each in samples]
    rarest = np.full(len(chosen), np.inf)
    np.minimum.at(rarest, samples[0].image, (distances[0] < _NEAR_PIXELS).sum(axis=1))
    places = []
    for sample, distance in zip(samples, distances, strict=True):
        still, near = (distance < _STILL_PIXELS).sum(axis=1), (distance < _NEAR_PIXELS).sum(axis=1)
        traffic = ((distance < _STILL_PIXELS) & (rarest <= _PASSING * still[:, None])).sum(axis=1)
        common = still >= max(_LEAST_SHARE * len(chosen), _FEWEST_IMAGES)
        places.append(
            sample.xywh[common & (still >= _LEAST_STILL * near) & (traffic >= _LEAST_TRAFFIC * still)]
        )
    fixtures = np.concatenate(places)
    return [layer[~_on_any(layer.xywh, fixtures)] if len(fixtures) else layer for layer in layers]


@kernel
def _distances(sides: Floats, label: Ints, image: Ints, images: int) -> Floats:
    """Boxes × images: the mean distance of a box's sides from those of the image's nearest with its label."""
    distance = np.full((len(sides), images), np.inf)
    for row in range(len(sides)):
        for other in range(len(sides)):
            if label[row] == label[other]:
                apart = 0.0
                for side in range(4):
                    apart += abs(sides[row, side] - sides[other, side]) / 4
                distance[row, image[other]] = min(distance[row, image[other]], apart)
    return distance


@kernel
def _on_any(boxes: Floats, places: Floats) -> Bools:
    found = np.zeros(len(boxes), np.bool_)
    for row in range(len(boxes)):
        for place in range(len(places)):
            if iou(box_at(boxes, row), box_at(places, place)) > _SAME_IOU:
                found[row] = True
                break
    return found
