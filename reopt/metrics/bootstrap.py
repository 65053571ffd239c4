"""Intervals from a paired bootstrap over images: match once, then weight each image by its draws."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reopt.data.images import Images
from reopt.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Change:
    """A difference in a metric, with its 95% interval. All three are NaN where the metric is undefined."""

    value: float
    low: float
    high: float

    @classmethod
    def between(cls, before: Floats, after: Floats) -> Self:
        """From two arrays that `resampled` made with the same draws."""
        value, resamples = after[0] - before[0], (after - before)[1:]
        defined = resamples[~np.isnan(resamples)]
        low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
        # A resample holds fewer distinct objects, which with many rare classes pulls replicates toward 0.
        return cls(float(value), float(np.minimum(low, value)), float(np.maximum(high, value)))


def draw_images(images: Images, resamples: int = 1000, seed: int = 0, among: Bools | None = None) -> Ints:
    """How often each image is drawn, as uint8 images × (1 + resamples).

    Column 0 is the sample itself, with each image once. `among` marks the images that take part.
    The draws follow the images' ids, so the order of a file makes no difference.
    """
    chosen = images.id_order if among is None else images.id_order[among[images.id_order]]
    random = np.random.default_rng(seed)
    counts = np.ones((1 + resamples, len(chosen)), np.uint8)
    for resample in counts[1:]:
        resample[:] = np.bincount(random.integers(len(chosen), size=len(chosen)), minlength=len(chosen))
    draws = np.zeros((len(images), 1 + resamples), np.uint8)
    draws[chosen] = counts.T
    return draws


def changes(before: dict[str, Floats], after: dict[str, Floats]) -> dict[str, Change]:
    """The change in each metric, from two results of `resampled` with the same draws."""
    return {name: Change.between(before[name], after[name]) for name in after}
