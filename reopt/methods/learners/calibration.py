"""Logistic calibration of a score, and offsets for groups of rows that shrink toward zero."""

import numpy as np

from reopt.support.arrays import Floats, Ints
from reopt.support.odds import sigmoid

Line = tuple[float, float, float]
"""Intercept, slope, and further slope above a score of one half."""

_IDENTITY, _PENALTY = np.array([0.0, 1.0, 0.0]), np.array([0.01, 1.0, 1.0])
_NEWTON_STEPS = 30


def calibrated(line: Line | Floats, log_odds: Floats) -> Floats:
    """New log-odds. Each of the line's three parts may be an array, with an entry for each row."""
    intercept, slope, bend = line
    return np.asarray(intercept + slope * log_odds + bend * np.maximum(log_odds, 0))


def fit_line(log_odds: Floats, target: Floats, weight: Floats, offset: Floats | float = 0) -> Line:
    """The line under which `calibrated` plus `offset` best predicts `target`."""
    design = np.stack([np.ones(len(log_odds)), log_odds, np.maximum(log_odds, 0)])
    line = np.zeros(3)  # Newton's method can overshoot from a confident start, but not from this one.
    for _ in range(_NEWTON_STEPS):
        chance = sigmoid(line @ design + offset)
        slope = design @ (weight * (chance - target)) + _PENALTY * (line - _IDENTITY)
        step = np.linalg.solve(
            (design * (weight * chance * (1 - chance))) @ design.T + np.diag(_PENALTY), slope
        )
        line -= step / max(np.abs(step).max() / 2, 1)
        if np.abs(step).max() < 1e-4:
            break
    intercept, rise, bend = line.tolist()
    return intercept, rise, bend


def fit_offsets(
    log_odds: Floats, target: Floats, weight: Floats, group: Ints, groups: int, shrinkage: float
) -> Floats:
    """What to add to the log-odds of each group. `shrinkage` is 1 / the variance expected among them."""
    offsets = np.zeros(groups)
    for _ in range(_NEWTON_STEPS):
        chance = sigmoid(log_odds + offsets[group])
        slope = np.bincount(group, weight * (chance - target), groups) + shrinkage * offsets
        step = slope / (np.bincount(group, weight * chance * (1 - chance), groups) + shrinkage)
        offsets -= np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-3:
            break
    return offsets
