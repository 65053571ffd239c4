"""Truth that was labelled for only some classes in each image, as LVIS was."""

from functools import lru_cache

import numpy as np

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.data.truth import Coverage, Truth
from reopt.support.arrays import Bools, Ints

BANDS = ("r", "c", "f")
"""Rare, common and frequent classes."""


def fully_labelled(truth: Truth, coverage: Coverage, detections: Detections) -> Bools:
    """For each row, whether all objects of its class in its image are labelled, so that it can be false."""
    classes = len(truth.labels)
    absent, incomplete = _listed(coverage, truth.images, truth.labels)
    present = (truth.image * classes + truth.label)[truth.area > 0]
    complete = np.setdiff1d(np.concatenate([absent, present]), incomplete)
    wanted = detections.image * classes + detections.label
    return np.append(complete, -1)[np.searchsorted(complete, wanted)] == wanted


@lru_cache(maxsize=4)  # A fit matches against the same truth hundreds of times.
def _listed(coverage: Coverage, images: Images, labels: Labels) -> tuple[Ints, Ints]:
    """The absent and the incomplete classes of all images, each as image × classes + label."""
    position = {key: label for label, key in enumerate(labels.ids)}
    absent, incomplete = (
        [
            image * len(labels) + position[key]
            for image, image_id in enumerate(images.ids)
            for key in lists.get(image_id, ())
            if key in position
        ]
        for lists in (coverage.absent, coverage.incomplete)
    )
    return np.array(absent, np.int64), np.array(incomplete, np.int64)


def frequency_bands(truth: Truth) -> Ints:
    """For each class, its place in `BANDS` from 1, or 0 if it has none."""
    if not truth.coverage:
        return np.zeros(len(truth.labels), np.int64)
    numbers = {band: number for number, band in enumerate(BANDS, 1)}
    return np.array(
        [numbers.get(truth.coverage.frequency.get(key, ""), 0) for key in truth.labels.ids], np.int64
    )
