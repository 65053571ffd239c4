"""The GDS engine: personalized PageRank on a projection that lasts as long as the walks.

GDS divides each node's edges by their sum and returns only its last iterate. So every node gets one more
edge, which takes what its row of M lacks. An ordinary node's leads to a sink. A label's leads into a line of
nodes, of which the j-th holds the label's score as it was j iterations earlier.
"""

import contextlib
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kgstore.db import projections
from kgstore.db.database import Database
from kgstore.walks import series
from kgstore.walks.reduction import System
from reopt.support.arrays import Floats, Ints
from reopt.support.progress import progress

# About a second of GDS's time, at a hundred iterations.
_EDGES_A_ROUND_TRIP = 1_000_000
_MAX_BATCH = 20


def batch_size(system: System) -> int:
    """How many walks share a round trip."""
    return int(np.clip(_EDGES_A_ROUND_TRIP // (system.coupling.nnz + 1), 1, _MAX_BATCH))


@contextlib.contextmanager
def walker(database: Database, system: System) -> Iterator[series.PartialSums]:
    history = series.history_for(system)
    # Above β, so that every row lacks something.
    damping = (1 + system.beta) / 2
    graph, lacking = _with_outlets(system, history, damping)
    watched = system.labels * (history + 1)
    delayed = lacking[: system.labels] * damping ** np.arange(history)[:, None]
    factors = (1 - damping) * np.vstack([np.ones(system.labels), delayed])

    def partial_sums(sources: Ints, terms: int) -> Floats:
        settings = {"graph": name, "sources": sources.tolist(), "terms": terms, "damping": damping}
        walks = database.run_in_gds("export/walk", watched=watched, **settings)
        scores = np.zeros((len(sources), watched))
        for walk, nodes, values in zip(walks["walk"], walks["nodes"], walks["scores"], strict=True):
            scores[walk, nodes] = values
        return scores.reshape(len(sources), history + 1, -1) / factors

    database.require_gds()
    with projections.temporary(database) as name:
        with progress("Projecting the graph in GDS"):
            rows = {"offsets": graph.indptr.tolist(), "ends": graph.indices.tolist()}
            database.run_in_gds("export/project", graph=name, weights=graph.data.tolist(), **rows)
        del graph, rows
        yield partial_sums


def _with_outlets(system: System, history: int, damping: float) -> tuple[sparse.csr_array, Floats]:
    """The graph to project, and what each row of M lacks. Labels come first, and then their lines."""
    labels, lines = system.labels, system.labels * history
    transitions = system.transitions()
    lacking = damping - transitions.sum(axis=1)
    inner = transitions.tocoo()
    sink = system.nodes + lines
    place = np.arange(system.nodes)
    place[labels:] += lines
    outlet = np.full(system.nodes, sink)
    if history:
        outlet[:labels] = labels + np.arange(labels)
    relays = np.arange(labels, lines)
    starts = np.concatenate([place[inner.row], place, relays])
    ends = np.concatenate([place[inner.col], outlet, relays + labels])
    weights = np.concatenate([inner.data, lacking, np.ones(len(relays))])
    return sparse.csr_array((weights, (starts, ends)), (sink + 1, sink + 1)), lacking
