"""Scoring the images of a fit by pipelines that never saw them, during the fit and ever after."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reopt.data.detections import Detections, concatenated
from reopt.model.pipeline import Pipeline
from reopt.support.arrays import Floats, Ints, rows_of

_TOLERANCE, _PIXEL_TOLERANCE = 1e-3, 0.05
"""Enough for the rounding that another file format brings."""


def apply_by_image(rows: Detections, pipelines: Sequence[Pipeline], chosen: Ints) -> Detections:
    """Each image by the mean of its pipelines. `chosen` is images × repeats, with -1 to leave one out."""
    versions = []
    for column in chosen.T:
        numbers = np.unique(column[column >= 0]).tolist() or [0]
        parts = [pipelines[number].apply(rows[column[rows.image] == number]) for number in numbers]
        versions.append(replace(concatenated(parts), probabilities=None))
    return _averaged(versions) if len(versions) > 1 else versions[0]


def _averaged(versions: list[Detections]) -> Detections:
    """The rows of the first, each with its mean score and box over the versions that have it."""
    first = versions[0]
    records = max(each.row.max(initial=0) for each in versions) + 1
    keys = [(each.image * records + each.row) * len(first.labels) + each.label for each in versions]
    total, count = np.zeros((len(first), 5)), np.ones((len(first), 1))
    own = np.column_stack([first.score, first.xywh])
    for version, its_keys in zip(versions[1:], keys[1:], strict=True):
        _, here, there = np.intersect1d(keys[0], its_keys, return_indices=True)
        total[here] += np.column_stack([version.score, version.xywh])[there] - own[here]
        count[here] += 1
    shift = total / count
    return replace(first, score=first.score + shift[:, 0], xywh=first.xywh + shift[:, 1:].round(2))


def signatures(rows: Detections) -> Floats:
    """Images × 4: the sum of each image's boxes, by their squared scores, so weak rows hardly count."""
    weighted = np.abs(rows.xywh) * (rows.score * rows.score)[:, None]
    if len(rows.images) == 1:
        return weighted.sum(axis=0, keepdims=True)
    return np.column_stack([np.bincount(rows.image, side, len(rows.images)) for side in weighted.T])


@dataclass(frozen=True, eq=False)
class FittedImages:
    """The images that a model was fitted on. It would flatter them, so they get their held-out pipelines.

    They are known by their boxes, since ids and names come again in other datasets.
    """

    signatures: Floats
    """Sorted by their last column."""
    pipelines: tuple[Pipeline, ...]
    chosen: Ints
    """Images × repeats: positions in `pipelines`."""

    def __post_init__(self) -> None:
        shapes = self.chosen.ndim == 2 and self.chosen.size and self.signatures.shape == (len(self.chosen), 4)
        if not shapes or not 0 <= self.chosen.min() <= self.chosen.max() < len(self.pipelines):
            raise ValueError("its fitted images do not fit their folds")

    @classmethod
    def of(cls, rows: Detections, pipelines: Sequence[Pipeline], chosen: Ints) -> "FittedImages":
        """From the rows of a fit, and what `apply_by_image` took to hold them out."""
        found = signatures(rows).astype(np.float32).astype(float)
        order = np.argsort(found[:, -1], kind="stable")
        order = order[np.diff(rows.offsets)[order] > 0]
        used, position = np.unique(chosen[order], return_inverse=True)
        return cls(found[order], tuple(pipelines[at] for at in used), position.reshape(len(order), -1))

    @cached_property
    def _keys(self) -> Floats:
        return self.signatures[:, -1].copy()

    def find(self, rows: Detections) -> Ints | None:
        """Each image's position among the fitted ones, or -1. None if there is none among them."""
        wanted = signatures(rows)
        reach = wanted * _TOLERANCE + _PIXEL_TOLERANCE * np.minimum(wanted[:, -1:], 1)
        bounds = self._keys.searchsorted(wanted[:, -1:] + reach[:, -1:] * (-1, 1))
        if len(wanted) == 1:
            image, known = np.zeros(bounds[0, 1] - bounds[0, 0], int), np.arange(*bounds[0])
        else:
            known, offsets = rows_of(bounds.ravel(), np.arange(0, bounds.size, 2))
            image = np.repeat(np.arange(len(wanted)), np.diff(offsets))
        distance = (np.abs(self.signatures[known] - wanted[image]) / (reach[image] + 1e-300)).max(axis=1)
        if not len(close := np.flatnonzero(distance <= 1)):
            return None
        close = close[np.argsort(-distance[close], kind="stable")]
        found = np.full(len(wanted), -1)
        found[image[close]] = known[close]
        return found
