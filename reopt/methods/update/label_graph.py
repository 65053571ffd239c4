"""The label side of the update, which is the same for every image: S', and the fixed point's matrices."""

import math
from functools import cached_property, lru_cache

import numpy as np

from reopt.data.similarity import Similarity
from reopt.methods.update.boxes import Sparse
from reopt.support.arrays import Floats, Ints, offsets_of

NEGLIGIBLE = 1e-12
_SERIES_TERMS = 8
"""With more terms than this, inverting a matrix is quicker than summing its powers."""


@lru_cache(maxsize=8)
def _places(s: Similarity) -> Ints:
    """The better of two places: m's in row l and l's in row m. A search asks for the same S many times."""
    places = np.empty(s.values.shape, np.int32)
    np.put_along_axis(places, np.argsort(-s.values, axis=1, kind="stable"), np.arange(len(s.labels)), axis=1)
    return np.minimum(places, places.T)


def terms_that_matter(ratio: float) -> int:
    """After how many steps a geometric series of this ratio has nothing left to add."""
    return math.ceil(math.log(NEGLIGIBLE) / math.log(min(max(abs(ratio), NEGLIGIBLE), 1 - NEGLIGIBLE)))


class LabelGraph:
    """The update as Q ← A Q K + P diag(own), with K = (1 − ε) S'ᵀ. `neighbors=None` keeps all of S."""

    def __init__(self, s: Similarity, epsilon: float, neighbors: int | None) -> None:
        kept = s.values if neighbors is None else s.values * (_places(s) < min(neighbors, len(s.labels)))
        largest = kept.max(axis=1, keepdims=True, initial=0)
        kept = kept / np.where(largest > 0, largest, 1)  # So that no sum overflows.
        self._epsilon = epsilon
        self._k = ((1 - epsilon) * kept / np.maximum(kept.sum(axis=1, keepdims=True), 1)).T
        self.own: Floats = np.where(largest[:, 0] > 0, epsilon, 1.0)
        """The share of P that each label keeps: all of it where its row of S is zero."""

    @cached_property
    def k_transposed(self) -> Sparse:
        """Kᵀ for the kernel."""
        rows, columns = np.nonzero(np.abs(self._k.T) > NEGLIGIBLE)
        return offsets_of(rows, len(self.own)), columns.copy(), self._k[columns, rows].astype(np.float32)

    def fixed_point(self, boxes: int) -> tuple[Floats, Floats]:
        """`of_mean` and `of_box`, such that Q = mean(P) · of_mean + P · of_box + P diag(own) over all pairs.

        A then leaves the mean box as it is, and multiplies each box's difference from it by −1 / (boxes − 1).
        """
        factor = -1 / max(boxes - 1, 1)
        terms = terms_that_matter(factor * (1 - self._epsilon))
        if terms > _SERIES_TERMS:
            of_box = self._resolvent(factor)
        else:
            of_box = np.einsum("t,tlm->lm", factor ** np.arange(1, terms + 1), self._powers[:terms])
        return self._of_mean - of_box, of_box

    @cached_property
    def _of_mean(self) -> Floats:
        return self._resolvent(1)

    @cached_property
    def _powers(self) -> Floats:
        powers = [self.own[:, None] * self._k]
        while len(powers) < _SERIES_TERMS:
            powers.append(powers[-1] @ self._k)
        return np.ascontiguousarray(powers)

    def _resolvent(self, factor: float) -> Floats:
        """diag(own) Σ (factor K)ᵗ over t ≥ 1."""
        identity = np.eye(len(self.own))
        return self.own[:, None] * (np.linalg.inv(identity - factor * self._k) - identity)
