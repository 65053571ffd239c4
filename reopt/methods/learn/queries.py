"""The question that the learned model answers: is this box, under this label, a hit?"""

from dataclasses import dataclass

import numpy as np

from reopt.data.detections import Detections
from reopt.support.arrays import Bools, Floats, Ints

SMALLEST_SIDE, FARTHEST_PIXEL = 1e-3, 1e7
"""Features see boxes clipped to these, so that empty or absurd ones give finite numbers."""


@dataclass(frozen=True, eq=False)
class Queries:
    """Boxes of some detections, each with a label and a score: its own, or those of a second label."""

    source: Ints
    """The row whose box it is."""
    label: Ints
    score: Floats

    @classmethod
    def own(cls, detections: Detections) -> "Queries":
        """Each row as the detector gave it."""
        return cls(np.arange(len(detections)), detections.label, detections.score)

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, chosen: slice | Ints | Bools) -> "Queries":
        return Queries(self.source[chosen], self.label[chosen], self.score[chosen])


def logit(score: Floats) -> Floats:
    """Log-odds, finite at 0 and 1."""
    return np.log((score + 1e-5) / (1.0001 - score))


def sigmoid(log_odds: Floats) -> Floats:
    """The inverse of log-odds."""
    return 1 / (1 + np.exp(-np.minimum(np.maximum(log_odds, -30), 30)))


def rarity(objects: Floats | Ints) -> Floats:
    """What a hit is worth for labels with this many objects.

    AP is a mean over classes, so a rare class's rows matter more. The root limits the noise.
    """
    return (objects + 5.0) ** -0.5
