"""Which labels of an S go together most, and an order that shows it."""

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from reopt.data.similarity import Similarity
from reopt.support.arrays import Floats, Ints

MOST_NAMED = 100
"""With more labels than this, a picture names only `SOME` of them."""
SOME = 60
_PAIRS = 12


def joiner(s: Similarity) -> str:
    """What stands between the two labels of an entry. In a directed S it leads from row to column."""
    return "+" if np.allclose(s.values, s.values.T, rtol=1e-3, atol=0) else "→"


def strongest_pairs(s: Similarity) -> list[tuple[str, str, float]]:
    """The different labels that go together best. In a symmetric S, each pair stands once."""
    entries = np.triu(s.values, 1) + np.tril(s.values, -1) * (joiner(s) != "+")
    rows, columns = np.nonzero(entries)
    best = np.argsort(-entries[rows, columns], kind="stable")[:_PAIRS]
    return [
        (s.labels[a], s.labels[b], float(entries[a, b]))
        for a, b in zip(rows[best], columns[best], strict=True)
    ]


def between_labels(values: Floats) -> Floats:
    """How strongly each two different labels are linked, in either direction."""
    between = np.maximum(values, values.T)
    np.fill_diagonal(between, 0)
    return between


def colour_scale(values: Floats) -> Normalize:
    """Colours span the entries between different labels: on its own, the diagonal would hide them all."""
    between = between_labels(values)
    positive = between[between > 0]
    if not len(positive):
        return Normalize(0, values.max(initial=0) or 1)
    if positive.max() > 30 * np.median(positive):
        return LogNorm(float(np.quantile(positive, 0.1)), positive.max())
    return Normalize(0, positive.max())


def clustered(values: Floats) -> Ints:
    """An order that puts labels which go together side by side."""
    if len(values) < 3:
        return np.arange(len(values))
    closeness = np.ma.filled(colour_scale(values)(between_labels(values)), 0).clip(0, 1)
    distances = squareform(1 - closeness, checks=False)
    return hierarchy.leaves_list(
        hierarchy.linkage(distances, "average", optimal_ordering=len(values) <= MOST_NAMED)
    )


def named_labels(values: Floats) -> Ints:
    """The labels that a picture names, in its order: all of them, or those most strongly linked."""
    chosen = np.arange(len(values))
    if len(values) > MOST_NAMED:
        chosen = np.argsort(-between_labels(values).sum(axis=1), kind="stable")[:SOME]
    return chosen[clustered(values[np.ix_(chosen, chosen)])]
