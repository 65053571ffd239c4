"""S between chosen nodes of a graph. Walks go on until every entry is proven to be within the tolerance."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
from scipy import sparse

from kgstore.db.database import Database
from kgstore.support.errors import ServerError
from kgstore.walks import block, gds, series
from kgstore.walks.reduction import System, reduce
from kgstore.walks.relaxation import relax
from kgstore.walks.settings import Walk
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import in_threads
from reopt.support.progress import progress
from reopt.support.wording import counted

log = logging.getLogger(__name__)

# Half of the promised 0.1%, so that the two engines also agree within it.
TOLERANCE = 5e-4
_NEGLIGIBLE = 1e-300
_LONG_SECONDS = 30


def similarities(edges: sparse.csr_array, nodes: Ints, walk: Walk, database: Database | None) -> Floats:
    """sqrt(R(l,m) R(m,l)) between `nodes`, which may repeat. Only the GDS engine needs the database."""
    labels, position = np.unique(nodes, return_inverse=True)
    system = reduce(edges, labels, walk)
    del edges
    answer = _Answer(system)
    if walk.engine == "gds":
        assert database is not None
        answer.complete(gds.walker(database, system), gds.batch_size(system), hint=True)
    elif system.nodes <= block.DENSE_NODES:
        answer.value = block.inverse(system)
    else:
        answer.value, answer.error = relax(system, TOLERANCE * answer.expected)
        answer.complete(block.walker(system), block.batch_size(system))
    root = np.sqrt(np.where(answer.joined, np.maximum(answer.value, 0), 0) * system.scale)
    return (root * root.T)[np.ix_(position, position)]


class _Answer:
    """H at the labels so far, and a bound on each entry's error."""

    def __init__(self, system: System) -> None:
        self.system = system
        component = system.component[: system.labels]
        self.joined = component[:, None] == component
        self.value = np.zeros(self.joined.shape)
        self.error = np.full(self.joined.shape, np.inf)
        # A guess at the smallest entry of each row. A wrong one costs time, never accuracy.
        if system.symmetric:
            share = (
                system.diagonal[: system.labels] / np.bincount(system.component, system.diagonal)[component]
            )
            self.expected = np.maximum(0.1 * share * system.beta**4 / (1 - system.beta), 1e-30)
        else:
            self.expected = np.full(system.labels, 1e-3 / system.nodes)

    def allowed(self) -> Floats:
        """The error that the next walk from each label may have; infinite where none is needed."""
        if np.isinf(self.error).all():
            return TOLERANCE * self.expected
        unsure = self.joined & (self.error > np.maximum(TOLERANCE * self.value, _NEGLIGIBLE))
        if self.system.symmetric:
            # Either label's walk settles a pair. It falls to the one with more such pairs.
            rank = np.argsort(np.argsort(unsure.sum(axis=1), kind="stable"))
            unsure &= rank[:, None] >= rank
        at_least = self.value - self.error
        # Where an entry might still be 0, walk about twice as far.
        wanted = np.where(at_least > 0, 0.5 * TOLERANCE * at_least, self.error * np.minimum(self.error, 1e-4))
        return np.where(unsure, np.maximum(wanted, _NEGLIGIBLE), np.inf).min(axis=1)

    def complete(
        self, walker: AbstractContextManager[series.PartialSums], batch: int, hint: bool = False
    ) -> None:
        """Walk from each label that has an unproven entry, until none has."""
        if np.isinf(self.allowed()).all():
            return
        with walker as partial_sums:
            while len(sources := np.flatnonzero(np.isfinite(allowed := self.allowed()))):
                terms, bounds = series.terms_needed(self.system, sources, allowed[sources])
                rows = _walk_all(self.system, partial_sums, sources, terms, batch, hint)
                better = bounds[:, None] < self.error[sources]
                self.value[sources] = np.where(better, rows, self.value[sources])
                self.error[sources] = np.where(better, bounds[:, None], self.error[sources])
                if self.system.symmetric:
                    self._mirror()
                hint = False

    def _mirror(self) -> None:
        """Check each entry against its mirror image, then keep the better of the two."""
        value, error = self.value, self.error
        if (abs(value - value.T) > error + error.T + TOLERANCE * abs(value)).any():
            raise ServerError(
                "The walks from two labels contradict each other, so no S was made. "
                "This version of GDS may compute PageRank in another way: try --engine block."
            )
        self.value, self.error = np.where(error > error.T, value.T, value), np.minimum(error, error.T)


def _walk_all(
    system: System, partial_sums: series.PartialSums, sources: Ints, terms: Ints, batch: int, hint: bool
) -> Floats:
    """Rows of H. Sources that need about as many terms go together."""
    rows = np.empty((len(sources), system.labels))
    started, hints = time.monotonic(), [hint]

    def walk(chosen: Ints, advance: Callable[[float], None]) -> None:
        count = int(terms[chosen].max())
        rows[chosen] = series.total(system, sources[chosen], partial_sums(sources[chosen], count), count)
        advance(len(chosen))
        expected_seconds = (time.monotonic() - started) * len(sources) / (batch * series.THREADS)
        if hints and hints.pop() and expected_seconds > _LONG_SECONDS:
            log.info("This will take a while in GDS. --engine block gives the same S many times faster.")

    order = np.argsort(terms, kind="stable")
    with progress(f"Walking from {counted(len(sources), 'label')}", len(sources)) as advance:
        batches = [order[first : first + batch] for first in range(0, len(order), batch)]
        in_threads(lambda chosen: walk(chosen, advance), batches, series.THREADS)
    return rows
