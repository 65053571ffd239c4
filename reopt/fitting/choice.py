"""The choice among methods. That between the update and the learned model is made afresh for each fold."""

from collections.abc import Callable, Sequence
from functools import cached_property

from reopt.data.similarity import Similarity
from reopt.fitting.experiment import Experiment
from reopt.fitting.folds import FOLDS, NO_FOLD, LeftOut
from reopt.fitting.guard import moving_helps
from reopt.fitting.learner import Learner, SecondLabelLearner, Variant
from reopt.fitting.tuning import Tuner
from reopt.model.pipeline import Pipeline
from reopt.support.arrays import Ints
from reopt.support.progress import progress

_FIRST_DEAL = [frozenset({fold}) for fold in range(FOLDS)]


class Choice:
    """The methods that the settings allow. Calling it gives the one to use, made without some folds."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.settings = experiment, experiment.settings
        self.fuses = len(experiment.prepared.detectors) > 1
        self.scores = Learner(experiment, "the learned model", Variant())
        self.moves = Learner(experiment, "moving boxes", Variant(moves=True))
        self._chosen: dict[LeftOut, Pipeline] = {}

    @property
    def may_move(self) -> bool:
        """Whether boxes are allowed to move. Fusion places its boxes in any case."""
        return self.settings.move_boxes or self.fuses

    @cached_property
    def moving_helps(self) -> bool:
        """The guard of moving alone."""
        return moving_helps(self.experiment, self.scores.held_out, self.moves.held_out)

    @cached_property
    def first(self) -> Learner:
        """The learner of the rows as they are, without second labels."""
        return self.moves if self.may_move and (not self.settings.guard or self.moving_helps) else self.scores

    @cached_property
    def second(self) -> Learner:
        """The same with second labels."""
        return SecondLabelLearner(self.first)

    @property
    def learner(self) -> Learner:
        """The one that the settings ask for."""
        return self.second if self.settings.second_labels else self.first

    @cached_property
    def tuners(self) -> list[Tuner]:
        """One for each source of S."""
        experiment = self.experiment
        count = 0 if self.settings.method == "learned" or self.fuses else len(experiment.knowledge)
        return [self.tuned(lambda left_out, at=at: experiment.matrices(left_out)[at]) for at in range(count)]

    def tuned(self, matrix: Callable[..., Similarity]) -> Tuner:
        """A tuner that has searched for the final model and for each fold."""
        tuner = Tuner(self.experiment, matrix)
        with progress(f"Tuning the update: {matrix(NO_FOLD).name}", FOLDS + 1) as advance:
            for left_out in (NO_FOLD, *_FIRST_DEAL):
                tuner.best(left_out)
                advance(1)
        return tuner

    def __call__(self, left_out: LeftOut) -> Pipeline:
        if left_out not in self._chosen:
            tuner = max(self.tuners, key=lambda each: each.best(left_out)[0], default=None)
            wins = tuner and (self.settings.method == "paper" or self._update_wins(tuner, left_out))
            self._chosen[left_out] = tuner(left_out) if tuner and wins else self.learner(left_out)
        return self._chosen[left_out]

    def held_out_pipelines(self) -> tuple[Sequence[Pipeline], Ints]:
        """What scores each image when it is held out, as `apply_by_image` takes it."""
        experiment = self.experiment
        if self.settings.method == "paper":
            return experiment.held_out_pipelines(self)
        self.learner.prepare([NO_FOLD, *(frozenset({fold}) for fold in experiment.folds.all)])
        pipelines, chosen = experiment.held_out_pipelines(self.learner, repeated=True)
        pipelines = list(pipelines)
        for fold, left_out in enumerate(_FIRST_DEAL):
            if self(left_out) is not self.learner(left_out):
                chosen[experiment.folds.images(fold)] = len(pipelines)
                pipelines.append(self(left_out))
        return pipelines, chosen

    def _update_wins(self, tuner: Tuner, left_out: LeftOut) -> bool:
        """The learned model is the steadier of the two, so the update has to win beyond chance."""
        experiment, detector = self.experiment, self.experiment.detections
        # Most updates fail even on the images that tuned them, which spares an inner cross-validation.
        if not tuner.gains_where_tuned(left_out):
            return False
        updated = experiment.held_out(tuner, left_out)
        if not experiment.gain(detector, updated, left_out).low > 0:
            return False
        learned = self.learner.within(left_out)
        return (
            experiment.gain(learned, updated, left_out).low > 0
            or experiment.gain(detector, learned, left_out).value <= 0
        )
