"""Recognising an S that was counted from the very truth that it is to score."""

from collections.abc import Callable

import numpy as np

from reopt.data.cooccurrence import count_pairs, frequency_values
from reopt.data.names import positions
from reopt.data.similarity import Similarity
from reopt.data.truth import Truth
from reopt.support.arrays import Bools, Floats, Ints

_LEAST_EXPECTED, _TIMES_FEWER = 15, 5
_MOST_GAMMAS = 3


def recipe_of(s: Similarity, truth: Truth) -> Callable[[Truth], Similarity] | None:
    """How to make `s` from this truth, if it is its frequency or hybrid matrix."""
    names = truth.labels.names
    found = np.array(positions(names, s.labels))
    shared = np.flatnonzero(found >= 0)
    given, among = s.values[np.ix_(found[shared], found[shared])], np.ix_(shared, shared)
    if not (given - np.diag(given.diagonal())).any():
        return None

    def frequency(part: Truth) -> Similarity:
        instances, pairs = count_pairs(part)
        return Similarity(names, frequency_values(instances, pairs, int(instances.sum())))

    if np.allclose(given, frequency(truth).values[among], rtol=1e-3, atol=1e-6):
        return frequency
    pairs = count_pairs(truth)[1]
    for gamma, restart in _hybrid_settings(given, pairs, shared):
        if np.allclose(given, _hybrid(pairs > gamma, restart)[among], rtol=5e-3, atol=1e-9):
            return lambda part: Similarity(
                names, _hybrid(count_pairs(part)[1] > gamma * len(part) / len(truth), restart)
            )
    return None


def _normalised(linked: Bools) -> Floats:
    linked = linked & ~np.eye(len(linked), dtype=bool)
    root = np.sqrt(np.maximum(linked.sum(axis=1), 1))
    return np.asarray(linked / np.outer(root, root))


def _hybrid(linked: Bools, restart: float) -> Floats:
    """In closed form, S = α (I − (1 − α) N)⁻¹, with N the normalised links. An isolated label keeps 1."""
    links = _normalised(linked)
    values = np.maximum(restart * np.linalg.inv(np.eye(len(links)) - (1 - restart) * links), 0)
    return np.asarray(values + np.diag(~links.any(axis=1)) * (1 - restart))


def _hybrid_settings(given: Floats, pairs: Ints, shared: Ints) -> list[tuple[int, float]]:
    """The γ and α under which a hybrid matrix of these counts could be `given`.

    The inverse of such a matrix has 1 / α on its diagonal, and is negative just where labels are linked.
    """
    if not given.diagonal().all():
        return []
    inverse = (
        np.linalg.pinv(given, hermitian=True)
        if len(given) < 200
        else np.linalg.inv(given + 1e-9 * np.eye(len(given)))
    )
    restart = round(1 / max(inverse.diagonal().max(), 1), 3)
    between = ~np.eye(len(given), dtype=bool)
    counts, strength = pairs[np.ix_(shared, shared)][between], -inverse[between]
    linked = strength > 0.3 * (1 - restart) / max(restart, 1e-3) / len(pairs)
    # The γ that part the linked pairs best from the others. Labels that S lacks blur that a little.
    values, which = np.unique(counts, return_inverse=True)
    wrong = np.cumsum(np.bincount(which, linked) - np.bincount(which, ~linked))
    gammas = values[np.argsort(wrong, kind="stable")[:_MOST_GAMMAS]].tolist()
    return [
        (gamma, each) for gamma in gammas for each in {restart, 0.15} if 0 < each < 1 and gamma < counts.max()
    ]


def knows_these_images(s: Similarity, truth: Truth) -> bool:
    """Whether the pairs that `s` favours are seen in the truth too reliably for a matrix from elsewhere.

    `s` has the truth's first labels. Whatever their rates, pairs that were chosen without the truth are seen
    in no image at least n₁² / 2n₂ times, where n₁ and n₂ are seen in one and in two (Chao, 1984).
    """
    labels = len(s.labels)
    once = np.unique(truth.image * len(truth.labels) + truth.label, return_index=True)[1]
    upper = np.triu_indices(labels, 1)
    images, values = count_pairs(truth[once])[1][upper], s.values[upper]
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(values)]
    never, one, two = (np.cumsum(images[order] == times) for times in range(3))
    ends = np.append(np.diff(values[order]) < 0, True)[: len(order)]  # Tied pairs count together.
    expected = one * (one - 1) / (2 * (two + 1))
    return bool((ends & (expected >= _LEAST_EXPECTED) & (never * _TIMES_FEWER < expected)).any())
