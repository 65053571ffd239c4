"""Where the gain comes from: the learned model one ingredient at a time, and the update as ε varies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reopt.data.ranking import ranks_in_image
from reopt.data.similarity import Similarity
from reopt.features import knowledge
from reopt.features.feature_set import SCORING_BLOCKS
from reopt.fitting.choice import Choice
from reopt.fitting.experiment import Experiment, Replicates
from reopt.fitting.folds import NO_FOLD
from reopt.fitting.learner import Learner, Variant, derangement
from reopt.fitting.result import Step, Sweep
from reopt.methods.pooling.pooling import Pooling
from reopt.methods.update import Update
from reopt.metrics import Change, ap_ar
from reopt.model.pipeline import Pipeline
from reopt.support.progress import progress

SHUFFLED, ALL_MATRICES = "+ shuffled S", "+ all real S"
EQUAL_NAMES, SHUFFLED_MAP, MAP = "equal names, learned", "+ shuffled map", "+ map"
MOVED, SECOND_LABELS = "+ moved boxes", "+ second labels"
SAME_ROW_COUNT = "second labels, cut to the same row count"
_EPSILONS = [0.05, 0.25, 0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 1.95]


class Ablation:
    """Steps of the learned model, each measured against the one that it builds on."""

    def __init__(self, choice: Choice) -> None:
        self._choice, self._experiment = choice, choice.experiment
        self._base = self._experiment.baseline_name
        self._replicates: dict[str, Replicates] = {self._base: self._experiment.baseline}
        self._step_of: dict[Learner, str] = {}
        self.steps: list[Step] = []
        self.knowledge: Change | None = None
        """What real matrices add over shuffled ones."""
        self.knowledge_over_none: Change | None = None
        self.map_over_shuffled: Change | None = None

    def measure(self, thorough: bool) -> None:
        """The steps that the settings call for. `thorough` adds those that no model of this fit needs."""
        choice, settings, sources = self._choice, self._experiment.settings, self._experiment.prepared.sources
        if thorough:
            self._add_features()
        if sources and sources.by_map.any():
            self._add_map(thorough)
        if thorough or choice.may_move:
            self._add_learner(MOVED, self._step_for(choice.scores), choice.moves)
        if choice.fuses:
            self._add_detectors()
        if thorough or settings.second_labels:
            self._add_second_labels()

    def with_kept(self, learner: Learner | None) -> list[Step]:
        """The steps, with that of the learner marked which made the model."""
        name = self._step_of.get(learner) if learner else None
        return [replace(step, kept=step.outcome.name == name) for step in self.steps]

    def step(self, name: str) -> Step | None:
        """The step of this name, if it was measured."""
        return next((step for step in self.steps if step.outcome.name == name), None)

    def _add_features(self) -> None:
        """The blocks of each step in turn, and for S a shuffled one first."""
        experiment, final = self._experiment, self._choice.scores
        usable = [block for block in SCORING_BLOCKS if block.needs is None or block.needs in final.available]
        over, steps = self._base, list(dict.fromkeys(block.step for block in usable))
        for at, step in enumerate(each for each in steps if each != knowledge.STEP):
            variant = Variant(tuple(block for block in usable if block.step in steps[: at + 1]), matrices=())
            learner = final if step == steps[-1] else Learner(experiment, step, variant)
            over = self._add_learner("+ " * (at > 0) + step, over, learner)
        if knowledge.STEP not in steps:
            return
        names = [s.name for s in experiment.matrices(NO_FOLD)]
        self._add_learner(
            SHUFFLED, over, Learner(experiment, "shuffled S", Variant(shuffled=True)), control=True
        )
        for at, name in enumerate(names if len(names) > 1 else ()):
            self._add_learner(
                f"+ {name} instead", SHUFFLED, Learner(experiment, name, Variant(matrices=(at,)))
            )
        self._add_learner(f"{ALL_MATRICES if len(names) > 1 else f'+ {names[0]}'} instead", SHUFFLED, final)
        self.knowledge = self.steps[-1].added
        self.knowledge_over_none = experiment.change(self._replicates[over], final.replicates)

    def _add_map(self, thorough: bool) -> None:
        experiment, sources, over = self._experiment, self._experiment.prepared.sources, self._base
        assert sources
        everything = np.ones(len(sources), bool)
        if not sources.by_map.all():
            variant = Variant(pooling=Pooling(sources, ~sources.by_map))
            over = self._add_learner(EQUAL_NAMES, over, Learner(experiment, "equal names", variant))
        if thorough:
            wrong = derangement(len(sources.labels), experiment.settings.seed)[sources.label]
            shuffled = replace(sources, label=np.where(sources.by_map, wrong, sources.label))
            control = Learner(experiment, "shuffled map", Variant(pooling=Pooling(shuffled, everything)))
            self._add_learner(SHUFFLED_MAP, over, control, control=True)
            self.map_over_shuffled = experiment.change(control.replicates, self._choice.scores.replicates)
        self._add_learner(MAP, over, self._choice.scores)

    def _add_detectors(self) -> None:
        """What each adds to all the others."""
        experiment, sources, first = self._experiment, self._experiment.prepared.sources, self._choice.first
        assert sources
        for at, detector in enumerate(experiment.prepared.detectors):
            if (others := sources.detector != at).any():
                name = f"without {detector.name}"
                self._replicates[name] = Learner(
                    experiment, name, replace(first.variant, pooling=Pooling(sources, others))
                ).replicates
                self._add(f"with {detector.name}", name, first.replicates)

    def _add_second_labels(self) -> None:
        """Their own gain, and what is left of it when no image may have more rows than before."""
        first, second = self._choice.first, self._choice.second
        over, more = self._step_for(first), second.held_out
        growth = f"{len(more) / max(len(first.held_out), 1) - 1:.0%} more rows"
        self._add_learner(SECOND_LABELS, over, second, settings=growth)
        allowed = np.diff(first.held_out.offsets)[more.image]
        self._add(
            SAME_ROW_COUNT,
            over,
            self._experiment.replicates(more[ranks_in_image(more, more.score) < allowed]),
        )

    def _step_for(self, learner: Learner) -> str:
        return self._step_of.get(learner) or self._add_learner("new scores", self._base, learner)

    def _add_learner(
        self, name: str, over: str, learner: Learner, control: bool = False, settings: str = ""
    ) -> str:
        choice = self._choice
        if learner in (choice.scores, choice.moves) or name == SECOND_LABELS:
            self._step_of[learner] = name
        self._add(name, over, learner.replicates, control, settings)
        return name

    def _add(
        self, name: str, over: str, replicates: Replicates, control: bool = False, settings: str = ""
    ) -> None:
        self._replicates[name] = replicates
        added = self._experiment.change(self._replicates[over], replicates)
        self.steps.append(Step(self._experiment.outcome(name, replicates, control, settings), over, added))


def sweeps(experiment: Experiment, identity: Similarity) -> Iterator[Sweep]:
    """The update at Fang's other settings, with each matrix and with the identity."""
    names = [s.name for s in (*experiment.matrices(NO_FOLD), identity)]
    with progress("Sweeping ε", len(names) * len(_EPSILONS)) as advance:

        def point(at: int, epsilon: float) -> tuple[float, float]:
            def made(left_out: frozenset[int]) -> Pipeline:
                return replace(
                    experiment.plain, method=Update((*experiment.matrices(left_out), identity)[at], epsilon)
                )

            advance(1)
            return ap_ar(experiment.match(experiment.held_out(made)))

        for at, name in enumerate(names):
            ap, recall = zip(*(point(at, epsilon) for epsilon in _EPSILONS), strict=True)
            yield Sweep(name, _EPSILONS, list(ap), list(recall))
