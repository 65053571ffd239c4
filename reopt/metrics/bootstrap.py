"""Intervals from a paired bootstrap over scenes: match once, then weight each image by its draws."""

from dataclasses import asdict, dataclass
from typing import Literal, Self

import numpy as np

from reopt.data.images import Images
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.errors import SettingError

FEWEST_TO_RESAMPLE = 5
"""With fewer, resampling cannot show how much scenes differ."""
_UNDRAWN = 3
"""Drawing this many fewer scenes than there are widens an interval about as Student's t would."""
_TOO_SMALL_TO_SHOW = 0.00005


@dataclass(frozen=True)
class Change:
    """A difference in a metric, with its 95% interval. All three are NaN where the metric is undefined.

    Where there are too few scenes to tell, the interval is all that is possible: −1 to 1.
    """

    value: float
    low: float
    high: float

    @property
    def direction(self) -> Literal["up", "down", "level"]:
        """The side of zero that the whole interval lies on. A change that shows as 0.00 points is level."""
        if abs(self.value) < _TOO_SMALL_TO_SHOW:
            return "level"
        return "up" if self.low > 0 else "down" if self.high < 0 else "level"

    @property
    def unbounded(self) -> bool:
        """Whether there were too few scenes for an interval."""
        return (self.low, self.high) == (-1, 1)

    def to_dict(self) -> dict[str, float | None]:
        """For JSON, with None for NaN."""
        return {part: None if np.isnan(value) else value for part, value in asdict(self).items()}

    @classmethod
    def between(cls, before: Floats, after: Floats) -> Self:
        """From two arrays that `resampled` made with the same draws."""
        value, resamples = after[0] - before[0], (after - before)[1:]
        defined = resamples[~np.isnan(resamples)]
        if np.isnan(value):
            return cls(np.nan, np.nan, np.nan)
        if not len(defined):
            return cls(float(value), -1.0, 1.0)
        low, middle, high = np.percentile(defined, [2.5, 50, 97.5])
        # A resample holds fewer distinct objects, which with many rare classes pulls replicates toward 0.
        # So the interval spans the replicates both where they lie and when centred on the value.
        bias = value - middle
        return cls(float(value), float(low + min(bias, 0)), float(high + max(bias, 0)))


def draw_images(
    images: Images,
    resamples: int = 1000,
    seed: int = 0,
    among: Bools | None = None,
    groups: Ints | None = None,
) -> Ints:
    """How often each image is drawn, as uint8 images × (1 + resamples).

    Column 0 is the sample itself, with each image once. `among` marks the images that take part.
    Images with the same number in `groups`, as from `find_groups`, are drawn together.
    The draws follow the images' ids, so the order of a file makes no difference.
    """
    if any(given is not None and np.shape(given) != (len(images),) for given in (among, groups)):
        raise SettingError(f"`among` and `groups` need an entry for each of the {len(images):,} images.")
    chosen = images.id_order if among is None else images.id_order[np.asarray(among, bool)[images.id_order]]
    keys = np.arange(len(chosen)) if groups is None else np.asarray(groups)[chosen]
    _, scene, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    counts = np.zeros((1 + resamples, len(sizes)), np.uint8)
    counts[0] = 1
    if (worth := effective_scenes(keys)) >= FEWEST_TO_RESAMPLE:
        random, drawn = np.random.default_rng(seed), round(len(sizes) * (1 - _UNDRAWN / worth))
        for resample in counts[1:]:
            resample[:] = np.bincount(random.integers(len(sizes), size=drawn), minlength=len(sizes))
    draws = np.zeros((len(images), 1 + resamples), np.uint8)
    draws[chosen] = np.ascontiguousarray(counts.T)[scene]
    return draws


def effective_scenes(groups: Ints) -> float:
    """How many scenes of equal size these groups are worth: Kish's effective sample size.

    >>> effective_scenes(np.array([0, 0, 1, 1])), effective_scenes(np.array([0, 0, 0, 1]))
    (2.0, 1.6)
    """
    sizes = np.unique(groups, return_counts=True)[1]
    return len(groups) ** 2 / max(int(sizes @ sizes), 1)


def changes(before: dict[str, Floats], after: dict[str, Floats]) -> dict[str, Change]:
    """The change in each metric, from two results of `resampled` with the same draws."""
    return {name: Change.between(before[name], after[name]) for name in after}
