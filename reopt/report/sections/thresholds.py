"""Precision and recall at a ladder of thresholds."""

from dataclasses import dataclass

import numpy as np

from reopt.metrics import Matches, OperatingPoint, at_threshold
from reopt.metrics.curves import best_threshold

_LADDER = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99)
_LEAST_RECALL = 0.02


@dataclass(frozen=True)
class Thresholds:
    """Rising thresholds, each with its figures before, if there is a baseline, and after."""

    best: float
    """The one with the best F1, after."""
    rows: list[tuple[OperatingPoint | None, OperatingPoint]]


def thresholds_part(before: Matches | None, after: Matches, wanted: float | None) -> Thresholds | None:
    """The user's `wanted` threshold is among them. None where the scores leave no choice."""
    score = after.detections.score
    if not len(score) or not np.ptp(score) or not after.hit.any():
        return None
    useful = {}
    for point in (at_threshold(after, threshold) for threshold in _LADDER):
        if point.recall >= _LEAST_RECALL:
            useful[point.boxes] = point.threshold
    best = best_threshold(after)
    chosen = sorted({*useful.values(), best, best if wanted is None else wanted})
    return Thresholds(
        best, [(at_threshold(before, each) if before else None, at_threshold(after, each)) for each in chosen]
    )
