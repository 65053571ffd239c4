"""Between probabilities and log-odds. Stored models depend on these exact definitions."""

import numpy as np

from reopt.support.arrays import Floats


def logit(score: Floats) -> Floats:
    """Log-odds, finite at 0 and 1."""
    return np.log((score + 1e-5) / (1.0001 - score))


def sigmoid(log_odds: Floats) -> Floats:
    """The probability that log-odds stand for."""
    return 1 / (1 + np.exp(-np.minimum(np.maximum(log_odds, -30), 30)))
