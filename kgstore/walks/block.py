"""The block engine: walks from many labels at once, in this process."""

import contextlib
from collections.abc import Iterator

import numpy as np

from kgstore.walks import series
from kgstore.walks.reduction import System
from reopt.support.arrays import Floats, Ints

DENSE_NODES = 2500
_BYTES_A_BATCH = 2**27


def inverse(system: System) -> Floats:
    """H at the labels of a small system, directly."""
    # The transpose is diagonally dominant by columns, so LAPACK swaps no rows and nothing cancels.
    matrix = np.eye(system.nodes) - system.transitions().toarray().T
    return np.linalg.solve(matrix, np.eye(system.nodes, system.labels))[: system.labels].T


def batch_size(system: System) -> int:
    return int(np.clip(_BYTES_A_BATCH // (8 * system.nodes), 1, 20))


@contextlib.contextmanager
def walker(system: System) -> Iterator[series.PartialSums]:
    history, step = series.history_for(system), system.transitions().T.tocsr()

    def partial_sums(sources: Ints, terms: int) -> Floats:
        term = np.zeros((system.nodes, len(sources)))
        term[sources, np.arange(len(sources))] = 1
        sums = np.zeros((len(sources), history + 1, system.labels))
        running = term[: system.labels].T.copy()
        for left in reversed(range(terms)):
            if left <= history:
                sums[:, left] = running
            if left:
                term = step @ term
                running += term[: system.labels].T
        return sums

    yield partial_sums
