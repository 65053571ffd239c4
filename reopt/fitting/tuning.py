"""Tuning the papers' update with Optuna."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import optuna

from reopt.data.similarity import Similarity
from reopt.fitting.experiment import FOLDS, Experiment, Without
from reopt.methods.update import Update
from reopt.metrics import resampled
from reopt.model.model import Rescorer

TRIALS = 30
_MOST_ROWS, _MOST_CELLS = 200_000, 60_000_000
"""Ample for three settings, so a larger input is searched on a sample. A trial costs rows × labels."""
_FIRST_EPSILONS = (0.1, 0.25, 0.5, 0.75, 0.9, 1.1, 1.25, 1.5)
"""Fang's grid, and its like on Nies's side of 1."""
_FANG_NEIGHBOURS, _MOST_NEIGHBOURS, _RANDOM_TRIALS = 5, 20, 6
_DISTANCES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.6, 0.75, 0.9, 0.95)
_EPSILONS = sorted(round(1 + side * distance, 3) for distance in _DISTANCES for side in (-1, 1))
"""Finer towards 1, which changes nothing: the best scores lie so close that little reorders them."""
_SUBSETS = [frozenset(folds) for size in range(3) for folds in combinations(range(FOLDS), size)]


class Tuner:
    """The best update with one source of S, for any set of training folds."""

    def __init__(self, experiment: Experiment, matrix: Callable[[Without], Similarity]) -> None:
        self._experiment, self._matrix = experiment, matrix
        chances = np.random.default_rng(experiment.settings.seed).random(len(experiment.fold))
        most = min(_MOST_ROWS, _MOST_CELLS / len(experiment.detections.labels))
        sample = chances * len(experiment.detections) < most
        self._rows = experiment.rows(sample)
        self._weights = np.array([sample & experiment.images(without) for without in _SUBSETS], np.uint8).T
        self._tried: dict[tuple, dict[Without, float]] = {}
        self._best: dict[Without, tuple[float, Update]] = {}
        self._rescorers: dict[Without, Rescorer] = {}

    def best(self, without: Without) -> tuple[float, Update]:
        """The objective on the other folds, which alone steer the search, and the update that reaches it."""
        if without not in self._best:
            with _quiet_optuna():
                self._best[without] = self._search(without)
        return self._best[without]

    def __call__(self, without: Without) -> Rescorer:
        if without not in self._rescorers:
            update = self.best(without)[1]
            around = self._experiment.scope_and_scale(update, without, sizes=False)
            self._rescorers[without] = Rescorer(*around, update=update)
        return self._rescorers[without]

    def _search(self, without: Without) -> tuple[float, Update]:
        s, settings = self._matrix(without), self._experiment.settings
        most_labels = min(len(s.labels), _MOST_NEIGHBOURS)
        sampler = optuna.samplers.TPESampler(
            seed=settings.seed, n_startup_trials=len(_FIRST_EPSILONS) + _RANDOM_TRIALS
        )
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for epsilon in _FIRST_EPSILONS:
            first = {"epsilon": _EPSILONS.index(epsilon), "boxes": _FANG_NEIGHBOURS}
            study.enqueue_trial(first | {"labels": min(_FANG_NEIGHBOURS, most_labels)})
        results = []
        for _ in range(TRIALS):
            trial = study.ask()
            update = Update(
                s,
                _EPSILONS[trial.suggest_int("epsilon", 0, len(_EPSILONS) - 1)],
                trial.suggest_int("boxes", 1, _MOST_NEIGHBOURS, log=True),
                trial.suggest_int("labels", 1, most_labels, log=True),
                relabel=settings.relabels,
            )
            results.append((self._objective(update)[without], update))
            study.tell(trial, results[-1][0])
        return max(results, key=lambda result: (result[0], -abs(result[1].epsilon - 1)))

    def _objective(self, update: Update) -> dict[Without, float]:
        """Searches share many trials, so each is matched once and measured on every set of folds."""
        key = (update.s, update.epsilon, update.box_neighbors, update.label_neighbors)
        if key not in self._tried:
            matches = self._experiment.match(update.apply(self._rows))
            values = np.nan_to_num(resampled(matches, self._weights)[self._experiment.settings.metric])
            self._tried[key] = dict(zip(_SUBSETS, values.tolist(), strict=True))
        return self._tried[key]


def describe(update: Update) -> str:
    """The tuned settings, under the papers' names."""
    return f"ε={update.epsilon:g} Bk={update.box_neighbors} Lk={update.label_neighbors}"


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
