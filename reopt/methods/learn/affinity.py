"""S on a scale that a learner can use, whatever its source."""

from weakref import WeakKeyDictionary

import numpy as np

from reopt.data.similarity import Similarity
from reopt.support.arrays import Floats

_known: WeakKeyDictionary[Similarity, Floats] = WeakKeyDictionary()


def affinity(s: Similarity) -> Floats:
    """The entries between different labels as standardised ranks: above 0 where two go better than most.

    Ranks, because frequency's entries are logarithms while those of a walk span ten orders of magnitude.

    >>> affinity(Similarity(("a", "b", "c"), np.array([[9, 5, 0], [5, 9, 0], [0, 0, 9]])))[0] > 0
    array([False,  True, False])
    """
    if s not in _known:
        between = ~np.eye(len(s.labels), dtype=bool)
        # Single precision keeps entries tied that differ only by a solver's rounding.
        _, place, ties = np.unique(
            s.values[between].astype(np.float32), return_inverse=True, return_counts=True
        )
        result = np.zeros(s.values.shape, np.float32)
        if len(ties) > 1:
            ranks = (np.cumsum(ties) - ties / 2)[place]
            result[between] = (ranks - ranks.mean()) / ranks.std()
        _known[s] = result
    return _known[s]
