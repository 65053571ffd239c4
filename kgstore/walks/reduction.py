"""From a graph to a smaller linear system that has exactly the same answer at the labels.

With edge weights W, out-weights D and β = 1 − α, a walk from l visits m (D − βW)⁻¹(l,m) D(m) times before it
restarts. Gaussian elimination of a node leaves that inverse unchanged among the other nodes. It only adds
and multiplies positive numbers off the diagonal, so even tiny entries keep their relative accuracy.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from kgstore.walks.settings import Walk
from reopt.support.arrays import Bools, Floats, Ints

# A round of elimination copies the graph, which pays only if it takes this share of the nodes.
_WORTH_A_ROUND = 0.1


@dataclass(frozen=True, eq=False)
class System:
    """S(l,m) = sqrt(H(l,m) H(m,l) scale(l) scale(m)), with H = I + M + M² + …. Labels are the first nodes."""

    coupling: sparse.csr_array
    """M is `coupling` with each row divided by its `diagonal`. No row of M sums to more than β."""
    diagonal: Floats
    scale: Floats
    component: Ints
    """Of each node. Two labels have a path each way exactly when they share one."""
    beta: float
    symmetric: bool

    @property
    def labels(self) -> int:
        return len(self.scale)

    @property
    def nodes(self) -> int:
        return len(self.diagonal)

    def transitions(self) -> sparse.csr_array:
        """M."""
        return scaled(self.coupling, 1 / self.diagonal)


def scaled(matrix: sparse.csr_array, rows: Floats, columns: Floats | None = None) -> sparse.csr_array:
    """A matrix with its rows and columns multiplied by factors."""
    values = matrix.data * np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        values *= columns[matrix.indices]
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def adjacency(starts: Ints, ends: Ints, weights: Floats, nodes: int, walk: Walk) -> sparse.csr_array:
    """W: loops are dropped and parallel edges add."""
    weights = np.where(starts == ends, 0.0, weights / weights.max(initial=np.finfo(float).tiny))
    matrix = sparse.csr_array((weights, (starts.astype(np.int32), ends.astype(np.int32))), (nodes, nodes))
    if not walk.directed:
        matrix = matrix + matrix.T
    matrix.eliminate_zeros()
    if not walk.weighted:
        matrix.data[:] = 1
    return matrix


def reduce(edges: sparse.csr_array, labels: Ints, walk: Walk) -> System:
    """The system for walks between these distinct nodes."""
    beta = 1 - walk.restart
    out_weight = edges.sum(axis=1)
    diagonal = np.where(out_weight > 0, out_weight, 1.0)
    coupling = edges * beta
    if walk.directed:
        lifetime = _lifetimes(scaled(coupling, 1 / diagonal), labels, walk.restart)
    else:
        lifetime = np.where(out_weight[labels] > 0, 1 / walk.restart, 1.0)
    share = diagonal[labels] / lifetime

    while (leaving := _cheap_to_eliminate(coupling, labels, walk.directed)).mean() > _WORTH_A_ROUND:
        coupling, diagonal = _eliminate(coupling, diagonal, leaving)
        labels = np.cumsum(~leaving)[labels] - 1

    # A walk that leaves its label's strong component never comes back.
    component = csgraph.connected_components(coupling, connection="strong")[1]
    needed = np.isin(component, component[labels])
    needed[labels] = False
    others = np.flatnonzero(needed)
    # Hubs go side by side, where they stay in the processor's cache.
    order = np.concatenate([labels, others[np.argsort(-np.diff(coupling.indptr)[others], kind="stable")]])
    scale = share / diagonal[labels]
    return System(
        coupling[order][:, order], diagonal[order], scale, component[order], beta, not walk.directed
    )


def _lifetimes(transitions: sparse.csr_array, labels: Ints, restart: float) -> Floats:
    """The steps between restarts of a walk from each label, which dead ends cut short."""
    alive, total = np.ones(transitions.shape[0]), np.zeros(len(labels))
    while alive[labels].max() > 1e-5 * restart:  # What is left out is then below 1e-5 of the total.
        total += alive[labels]
        alive = transitions @ alive
    return total


def _cheap_to_eliminate(coupling: sparse.csr_array, labels: Ints, directed: bool) -> Bools:
    """Nodes, no two of them adjacent, whose elimination adds no more edges than it takes away."""
    outgoing = np.diff(coupling.indptr).astype(np.int64)
    if directed:
        incoming = np.bincount(coupling.indices, minlength=len(outgoing))
        degree, cheap = incoming + outgoing, incoming * outgoing <= incoming + outgoing
    else:
        degree, cheap = outgoing, outgoing <= 3
    cheap[labels] = False
    candidates = np.flatnonzero(cheap)
    rows = coupling[candidates]
    starts = np.repeat(candidates, np.diff(rows.indptr))
    rivals = cheap[rows.indices]
    starts, ends = starts[rivals], rows.indices[rivals]
    # Of two neighbours the busier stays. Chance breaks ties, or a chain would lose one node a round.
    rank = degree + np.random.default_rng(0).random(len(degree))
    cheap[np.where(rank[starts] > rank[ends], starts, ends)] = False
    return cheap


def _eliminate(
    coupling: sparse.csr_array, diagonal: Floats, leaving: Bools
) -> tuple[sparse.csr_array, Floats]:
    gone, kept = np.flatnonzero(leaving), np.flatnonzero(~leaving)
    rows = coupling[kept]
    detours = rows[:, gone] @ scaled(coupling[gone][:, kept], 1 / diagonal[gone])
    # A detour that ends where it began goes into the diagonal.
    diagonal = diagonal[kept] - detours.diagonal()
    detours.data[detours.indices == np.repeat(np.arange(len(kept)), np.diff(detours.indptr))] = 0
    detours.sort_indices()
    return rows[:, kept] + detours, diagonal
