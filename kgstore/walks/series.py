"""Summing H = I + M + M² + … from its first terms, with a bound on what is left out.

On an undirected graph M's eigenvalues are real and within ±β. There the last terms are reweighted by the
polynomial that is closest to 1 / (1 − x) on that range, which gains a factor of 0.56 a term instead of 0.85.
"""

import math
from typing import Protocol

import numpy as np
from numpy.polynomial import chebyshev

from kgstore.walks.reduction import System
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import CORES

# Each walk in progress holds vectors as long as the graph.
THREADS = min(CORES, 4)
_MAX_REWEIGHTED = 40
# What an iteration costs GDS on the smallest graph, in edges.
_STEP_OVERHEAD = 40_000
# Reweighting magnifies rounding errors. This much leaves them far below the tolerance.
_MAX_MAGNIFICATION = 1e8


class PartialSums(Protocol):
    def __call__(self, sources: Ints, terms: int) -> Floats:
        """sources × (history + 1) × labels: the sums of `terms` terms, of one fewer, of two fewer, …"""


def history_for(system: System) -> int:
    """How many of the last terms are worth keeping apart."""
    if not system.symmetric:
        return 0
    growth = (1 + math.sqrt(2)) * _rate(system.beta) / system.beta
    safe = int(math.log(_MAX_MAGNIFICATION) / math.log(growth))
    # Keeping a term at every label must stay cheaper than computing it.
    return max(1, min(_MAX_REWEIGHTED, safe, (system.coupling.nnz + _STEP_OVERHEAD) // (20 * system.labels)))


def terms_needed(system: System, sources: Ints, allowed: Floats) -> tuple[Ints, Floats]:
    """For each source, the fewest terms that keep its error within `allowed`, and their bound."""
    terms, bound = np.zeros(len(sources), np.int64), np.full(len(sources), np.inf)
    beta, history = system.beta, history_for(system)
    transitions = None if system.symmetric else system.transitions()
    alive, count = np.ones(system.nodes), 0
    while (short := bound > allowed).any():
        count += 1
        terms[short] = count
        if transitions is None:
            reweighted = min(count, history)
            bound[short] = beta ** (count - reweighted + 1) * _rate(beta) ** (reweighted - 1) / (1 - beta**2)
        else:
            # Walks still under way can each pay at most 1 / α more visits.
            alive = transitions @ alive
            bound[short] = alive[sources[short]] / (1 - beta)
    return terms, bound


def total(system: System, sources: Ints, sums: Floats, terms: int) -> Floats:
    """Rows of H from their partial sums. On an undirected graph they are rescaled so that H is symmetric."""
    if not system.symmetric:
        return sums[:, 0]
    reweighted = min(terms, sums.shape[1] - 1)
    rising = sums[:, reweighted::-1]
    rows = rising[:, 0] + _weights(system.beta, reweighted) @ np.diff(rising, axis=1)
    root = np.sqrt(system.diagonal[: system.labels])
    return rows * root[sources, None] / root


def _rate(beta: float) -> float:
    return beta / (1 + math.sqrt(1 - beta**2))


def _weights(beta: float, count: int) -> Floats:
    """The `count` coefficients of the polynomial closest to 1 / (1 − x) on ±β (Chebyshev, 1892)."""
    rate = _rate(beta)
    series = 2 * rate ** np.arange(count) / math.sqrt(1 - beta**2)
    if count == 1:
        return np.array([1 / (1 - beta**2)])
    series[0] /= 2
    series[-1] /= 1 - rate**2
    return chebyshev.cheb2poly(series) / beta ** np.arange(count)
