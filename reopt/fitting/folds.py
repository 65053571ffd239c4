"""Dealing scenes into folds."""

import heapq
from dataclasses import dataclass

import numpy as np

from reopt.support.arrays import Bools, Ints

FOLDS = 5

LeftOut = frozenset[int]
"""The folds that something was made without."""

NO_FOLD: LeftOut = frozenset()

_REPEATS, _SCENES_WORTH_REPEATING, _MOST_ROWS_TO_REPEAT = 3, 400, 100_000
"""On few images the figure depends on how they were dealt, so it comes from the mean of several deals."""


@dataclass(frozen=True, eq=False)
class Folds:
    """One or more deals. The first has the folds 0 to 4, the second 5 to 9, and so on."""

    of_image: Ints
    """Images × deals."""

    @classmethod
    def dealt(cls, groups: Ints, seed: int, rows: int = 0) -> "Folds":
        """Deal whole groups at random, the larger ones first, each to the fold that has the fewest images."""
        random, sizes = np.random.default_rng(seed), np.bincount(groups)
        repeated = len(sizes) <= _SCENES_WORTH_REPEATING and rows <= _MOST_ROWS_TO_REPEAT
        of_group = np.empty((len(sizes), _REPEATS if repeated else 1), np.int64)
        for deal, fold_of in enumerate(of_group.T):
            order, loads = random.permutation(len(sizes)), [(0, deal * FOLDS + fold) for fold in range(FOLDS)]
            for group in order[np.argsort(-np.log2(sizes[order]).astype(int), kind="stable")].tolist():
                load, fold_of[group] = loads[0]
                heapq.heapreplace(loads, (load + int(sizes[group]), loads[0][1]))
        return cls(of_group[groups])

    @property
    def all(self) -> range:
        """The folds of every deal."""
        return range(FOLDS * self.of_image.shape[1])

    def others(self, left_out: LeftOut) -> list[int]:
        """The remaining folds of the same deal, or of the first."""
        first = min(left_out, default=0) // FOLDS * FOLDS
        return [fold for fold in range(first, first + FOLDS) if fold not in left_out]

    def images(self, fold: int) -> Bools:
        """Which images are in this fold."""
        return self.of_image[:, fold // FOLDS] == fold

    def training(self, left_out: LeftOut) -> Bools:
        """Which images are in none of these folds."""
        return np.isin(self.of_image, list(left_out)).sum(axis=1) == 0
