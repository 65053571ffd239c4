"""What is usual for each label, from the detector's confident boxes. Labelled objects play no part."""

from dataclasses import dataclass

import numpy as np

from reopt.features.queries import Queries
from reopt.support.arrays import Floats

AREA, ASPECT, HEIGHT_IN_FRAME = range(3)
_MEAN_PRIOR, _SPREAD_PRIOR = 3, 5
"""A label's statistics lean on those of all labels as much as on this many confident boxes."""


@dataclass(frozen=True, eq=False)
class LabelProfile:
    """The mean and spread of each label's log area, log aspect and height in the frame.

    A learner knows a label only through these figures and S, so a rare label borrows from those like it.
    """

    mean: Floats
    spread: Floats
    """Both labels × 3."""
    log_count: Floats

    def __post_init__(self) -> None:
        if not self.mean.shape == self.spread.shape == (*self.log_count.shape, 3) or (self.spread <= 0).any():
            raise ValueError("the labels' usual sizes do not fit together")

    def __len__(self) -> int:
        return len(self.log_count)

    @classmethod
    def of(cls, queries: Queries, sizes: bool) -> "LabelProfile":
        """Measure it on the detector's own rows, of which there is at least one."""
        label, labels = queries.label, len(queries.detections.labels)
        weight = (queries.score / max(queries.score.max(), 1e-9)) ** 2 + 1e-12
        count = np.bincount(label, weight, labels)
        _, top, width, height = queries.xywh.T
        measures = {AREA: np.log(width * height), ASPECT: np.log(width / height)}
        if sizes:
            measures[HEIGHT_IN_FRAME] = (top + height / 2) / queries.frame[:, 1]

        def shrunk(values: Floats, prior: int) -> Floats:
            overall = np.average(values, weights=weight)
            return (np.bincount(label, weight * values, labels) + prior * overall) / (count + prior)

        mean, spread = np.zeros((labels, 3)), np.ones((labels, 3))
        for column, values in measures.items():
            mean[:, column] = shrunk(values, _MEAN_PRIOR)
            spread[:, column] = np.sqrt(shrunk((values - mean[label, column]) ** 2, _SPREAD_PRIOR) + 1e-6)
        return cls(mean, spread, np.log1p(count))

    def deviation(self, column: int, values: Floats, queries: Queries) -> Floats:
        """By how many standard deviations each value lies above the mean of its label."""
        return (values - self.mean[queries.label, column]) / self.spread[queries.label, column]
