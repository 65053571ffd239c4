"""Where the gain comes from: the learned model one ingredient at a time, and the update as ε varies."""

from dataclasses import replace
from functools import cache

import numpy as np

from reopt.data.detections import Detections
from reopt.data.ranking import ranks_in_image
from reopt.data.similarity import Similarity
from reopt.fitting.choice import Choice
from reopt.fitting.experiment import NONE, Experiment
from reopt.fitting.learner import Learner
from reopt.fitting.result import Step, Sweep
from reopt.methods.update import Update
from reopt.metrics import Change, ap_ar
from reopt.support.arrays import Floats
from reopt.support.progress import progress

SHUFFLED, ALL_MATRICES = "+ shuffled S", "+ all real S"
SECOND_LABELS, SAME_ROW_COUNT = "+ second labels", "second labels, cut to the same row count"
_EPSILONS = [0.05, 0.25, 0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 1.95]


class Ladder:
    """Steps of the learned model, each measured against the one that it builds on."""

    def __init__(self, choice: Choice) -> None:
        self._choice, self._experiment = choice, choice.experiment
        self._replicates: dict[str, dict[str, Floats]] = {"detector": self._experiment.baseline}
        self.steps: list[Step] = []
        self.knowledge: Change | None = None
        self.knowledge_over_none: Change | None = None

    def climb(self) -> None:
        """Size, overlap, a shuffled S, each real S, and all of them."""
        experiment, names = self._experiment, [s.name for s in self._experiment.matrices(NONE)]
        own_box = Learner(experiment, "size alone", lambda matrices: (), surroundings=False)
        self.add("size, shape and place", "detector", own_box.held_out(NONE))
        overlap = Learner(experiment, "overlap", lambda matrices: ()) if names else self._choice.first
        self.add("+ overlap", "size, shape and place", overlap.held_out(NONE))
        if not names:
            return
        order = _derangement(len(experiment.detections.labels), experiment.settings.seed)
        shuffle = cache(lambda s: replace(s, values=s.values[np.ix_(order, order)]))
        control = Learner(experiment, "shuffled S", lambda matrices: tuple(map(shuffle, matrices)))
        self.add(SHUFFLED, "+ overlap", control.held_out(NONE), control=True)
        for at, name in enumerate(names if len(names) > 1 else ()):
            alone = Learner(experiment, name, lambda matrices, at=at: (matrices[at],))  # type: ignore[misc]
            self.add(f"+ {name} instead", SHUFFLED, alone.held_out(NONE))
        everything = ALL_MATRICES if len(names) > 1 else f"+ {names[0]}"
        self.add(f"{everything} instead", SHUFFLED, self._choice.first.held_out(NONE))
        with_none, with_real = (self._replicates[name] for name in ("+ overlap", f"{everything} instead"))
        metric = experiment.settings.metric
        self.knowledge = self.steps[-1].added
        self.knowledge_over_none = Change.between(with_none[metric], with_real[metric])

    def add_second_labels(self) -> None:
        """Their own gain, and what is left of it when no image may have more rows than before."""
        if not self.steps:
            self.add("same rows", "detector", self._choice.first.held_out(NONE))
        over, more = self.steps[-1].outcome.name, self._choice.second.held_out(NONE)
        allowed = np.diff(self._experiment.detections.offsets)[more.image]
        growth = f"{len(more) / len(self._experiment.detections) - 1:.0%} more rows"
        self.add(SECOND_LABELS, over, more, settings=growth)
        self.add(SAME_ROW_COUNT, over, more.take_rows(ranks_in_image(more, more.score) < allowed))

    def add(
        self, name: str, over: str, held_out: Detections, control: bool = False, settings: str = ""
    ) -> None:
        """Measure one step."""
        metric, replicates = self._experiment.settings.metric, self._experiment.replicates(held_out)
        self._replicates[name] = replicates
        added = Change.between(self._replicates[over][metric], replicates[metric])
        self.steps.append(Step(self._experiment.outcome(name, replicates, control, settings), over, added))


def _derangement(labels: int, seed: int) -> np.ndarray:
    """A random cycle: with three labels, a plain shuffle would often leave S as it is."""
    cycle = np.random.default_rng(seed).permutation(labels)
    return np.roll(cycle, 1)[np.argsort(cycle)]


def sweeps(experiment: Experiment, identity: Similarity) -> list[Sweep]:
    """The update at Fang's other settings, with each matrix and with the identity."""
    names, found = [s.name for s in (*experiment.matrices(NONE), identity)], []
    with progress("Sweeping ε", len(names) * len(_EPSILONS)) as advance:

        def point(at: int, epsilon: float) -> tuple[float, float]:
            advance(1)
            scored = experiment.held_out(
                lambda without: Update((*experiment.matrices(without), identity)[at], epsilon)
            )
            return ap_ar(experiment.match(scored))

        for at, name in enumerate(names):
            ap, recall = zip(*(point(at, epsilon) for epsilon in _EPSILONS), strict=True)
            found.append(Sweep(name, _EPSILONS, list(ap), list(recall)))
    return found
