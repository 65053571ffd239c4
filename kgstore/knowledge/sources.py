"""S from counts. These functions log nothing and leave nothing in a store."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from kgstore.db.database import Database
from kgstore.knowledge.counts import Counts
from kgstore.knowledge.names import LabelMap, mapper
from kgstore.support.errors import MissingLabelsError
from kgstore.walks.settings import Walk
from kgstore.walks.solve import similarities
from reopt.data.cooccurrence import frequency_values
from reopt.data.names import positions
from reopt.data.similarity import Similarity
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.errors import SettingError
from reopt.support.wording import counted, some

Names = Sequence[str] | None


def frequency(
    counts: Counts, labels: Names = None, *, mapping: LabelMap | None = None, allow_missing: bool = False
) -> Similarity:
    """S(l,m) = max(ln(n(l,m) N / (n(l) n(m))), 0), and 0 where a count is 0 (Fang et al., 2017)."""

    def between(places: Ints) -> Floats:
        return frequency_values(counts.instances[places], counts.pairs[np.ix_(places, places)], counts.total)

    return _selected("frequency", counts, labels, mapping, allow_missing, between)


def hybrid(
    counts: Counts,
    labels: Names,
    gamma: float | None,
    walk: Walk,
    database: Database | None,
    *,
    mapping: LabelMap | None,
    allow_missing: bool,
) -> Similarity:
    """Walks on the graph that joins labels seen together more than γ times. Only GDS needs the database."""
    edges, undirected = sparse.csr_array(linked(counts, gamma), dtype=float), replace(walk, directed=False)

    def between(places: Ints) -> Floats:
        return similarities(edges, places, undirected, database)

    return _selected("hybrid", counts, labels, mapping, allow_missing, between)


def hybrid_graph(
    counts: Counts, labels: Names = None, *, gamma: float | None = None, mapping: LabelMap | None = None
) -> Similarity:
    """The hybrid graph among `labels`, as a matrix of 0 and 1. A label that the counts lack has no edge."""
    edges = linked(counts, gamma).astype(float)
    return _selected("hybrid", counts, labels, mapping, True, lambda places: edges[np.ix_(places, places)])


def linked(counts: Counts, gamma: float | None) -> Bools:
    """The hybrid graph's edges among all labels."""
    if gamma is not None and not gamma >= 0:
        raise SettingError(f"--gamma is {gamma}. It must be 0 or more.")
    edges = counts.pairs > (counts.default_gamma() if gamma is None else gamma)
    np.fill_diagonal(edges, False)
    return edges


def _selected(
    name: str,
    counts: Counts,
    labels: Names,
    mapping: LabelMap | None,
    allow_missing: bool,
    between: Callable[[Ints], Floats],
) -> Similarity:
    places = places_of(counts, labels, mapping, allow_missing)
    return filled(name, counts.labels if labels is None else labels, places, between)


def places_of(counts: Counts, labels: Names, mapping: LabelMap | None, allow_missing: bool) -> list[int]:
    """Where each label stands among those of the counts, or -1. Without `labels`, all are meant."""
    if labels is None:
        return list(range(len(counts.labels)))
    if not allow_missing and (missing := counts.missing(labels, mapping)):
        raise MissingLabelsError(
            f"{counts.name} lacks {counted(len(missing), 'label')}: {some(missing)}.\n"
            f"It has {some(counts.labels)}. Join them with --map, or zero their rows with --allow-missing."
        )
    return positions(labels, counts.labels, mapper(mapping))


def filled(
    name: str, labels: Sequence[str], places: Sequence[int], between: Callable[[Ints], Floats]
) -> Similarity:
    """S with `between(places)` among the labels that have a place, and zeros for those whose place is -1."""
    known = np.flatnonzero(np.array(places) >= 0)
    values = np.zeros((len(labels), len(labels)))
    if len(known):
        values[np.ix_(known, known)] = between(np.array(places)[known])
    return Similarity(tuple(labels), values, name)
