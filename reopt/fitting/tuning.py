"""Tuning the papers' update with Optuna."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations

import numpy as np
import optuna

from reopt.data.similarity import Similarity
from reopt.fitting.experiment import Experiment
from reopt.fitting.folds import FOLDS, LeftOut
from reopt.methods.update import Update
from reopt.metrics import resampled
from reopt.model.pipeline import Pipeline

TRIALS = 30
_MOST_ROWS, _MOST_CELLS = 200_000, 60_000_000
"""Ample for three settings, so a larger input is searched on a sample. A trial costs rows × labels."""
_RIVALS_ROWS, _RIVALS_CELLS = 30_000, 3_000_000
"""Unless the update is asked for, the search need only show whether it can beat the learned model."""
_FIRST_EPSILONS = (0.1, 0.25, 0.5, 0.75, 0.9, 1.1, 1.25, 1.5)
"""Fang's grid, and its like on Nies's side of 1."""
_FANG_NEIGHBOURS, _MOST_NEIGHBOURS, _RANDOM_TRIALS = 5, 20, 6
_DISTANCES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.6, 0.75, 0.9, 0.95)
_EPSILONS = sorted(round(1 + side * distance, 3) for distance in _DISTANCES for side in (-1, 1))
"""Finer towards 1, which changes nothing: the best scores lie so close that little reorders them."""
_SUBSETS = [frozenset(folds) for size in range(3) for folds in combinations(range(FOLDS), size)]


class Tuner:
    """The best update with one source of S, for any set of training folds."""

    def __init__(self, experiment: Experiment, matrix: Callable[[LeftOut], Similarity]) -> None:
        self._experiment, self._matrix = experiment, matrix
        asked_for = experiment.settings.method == "paper"
        rows, cells = (_MOST_ROWS, _MOST_CELLS) if asked_for else (_RIVALS_ROWS, _RIVALS_CELLS)
        most = min(rows, cells / len(experiment.rows.labels))
        self._sample = sample = experiment.sample(np.ones(len(experiment.groups), bool), most)
        self._rows = experiment.detections[sample[experiment.detections.image]]
        self._weights = np.array([sample & experiment.folds.training(each) for each in _SUBSETS], np.uint8).T
        self._tried: dict[tuple, dict[LeftOut, float]] = {}
        self._best: dict[LeftOut, tuple[float, Update]] = {}
        self._pipelines: dict[LeftOut, Pipeline] = {}

    def best(self, left_out: LeftOut) -> tuple[float, Update]:
        """The objective on the other folds, which alone steer the search, and the update that reaches it."""
        if left_out not in self._best:
            with _quiet_optuna():
                self._best[left_out] = self._search(left_out)
        return self._best[left_out]

    def gains_where_tuned(self, left_out: LeftOut) -> bool:
        """Whether the best update gains beyond chance on the very images that tuned it."""
        updated = self.best(left_out)[1].apply(self._rows)
        return self._experiment.gain(self._rows, updated, left_out, self._sample).low > 0

    def __call__(self, left_out: LeftOut) -> Pipeline:
        if left_out not in self._pipelines:
            tuned = replace(self._experiment.plain, method=self.best(left_out)[1])
            self._pipelines[left_out] = self._experiment.on_scale(tuned, left_out)
        return self._pipelines[left_out]

    def _search(self, left_out: LeftOut) -> tuple[float, Update]:
        s, settings = self._matrix(left_out), self._experiment.settings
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
            results.append((self._objective(update)[left_out], update))
            study.tell(trial, results[-1][0])
        return max(results, key=lambda result: (result[0], -abs(result[1].epsilon - 1)))

    def _objective(self, update: Update) -> dict[LeftOut, float]:
        """Searches share many trials, so each is matched once and measured on every set of folds."""
        key = (update.s, update.epsilon, update.box_neighbors, update.label_neighbors)
        if key not in self._tried:
            # A copy, or each trial would keep its labels × labels graph.
            matches = self._experiment.match(replace(update).apply(self._rows))
            values = np.nan_to_num(resampled(matches, self._weights)[self._experiment.settings.metric])
            self._tried[key] = dict(zip(_SUBSETS, values.tolist(), strict=True))
        return self._tried[key]


def tuned_settings(update: Update) -> str:
    """The update's settings, under the papers' names."""
    return f"ε={update.epsilon:g} Bk={update.box_neighbors} Lk={update.label_neighbors}"


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
