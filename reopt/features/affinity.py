"""S on a scale that a learner can use, whatever its source."""

from collections.abc import Sequence

import numpy as np

from reopt.support.arrays import Floats

STEP = 0.25
"""New models round affinities to this. That costs no AP, and makes a large S far smaller to store."""


def standardised_ranks(s: Floats) -> Floats:
    """The entries between different labels as standardised ranks: above 0 where two go better than most.

    Ranks, because frequency's entries are logarithms while those of a walk span ten orders of magnitude.

    >>> standardised_ranks(np.array([[9, 5, 0], [5, 9, 0], [0, 0, 9]]))[0] > 0
    array([False,  True, False])
    """
    between = ~np.eye(len(s), dtype=bool)
    # Single precision keeps entries tied that differ only by a solver's rounding.
    _, place, ties = np.unique(s[between].astype(np.float32), return_inverse=True, return_counts=True)
    result = np.zeros(s.shape, np.float32)
    if len(ties) > 1:
        ranks = (np.cumsum(ties) - ties / 2)[place]
        result[between] = (ranks - ranks.mean()) / ranks.std()
    return result


def affinity(s: Floats) -> Floats:
    """`standardised_ranks`, in whole steps, which half precision holds exactly."""
    return (np.clip(np.rint(standardised_ranks(s) / STEP), -127, 127) * STEP + 0.0).astype(np.float16)


def stacked(affinities: Sequence[Floats], labels: int) -> Floats:
    """Any number of them as float32 labels × labels × matrices."""
    return (
        np.stack(affinities, axis=2, dtype=np.float32)
        if affinities
        else np.zeros((labels, labels, 0), np.float32)
    )
