"""The choice among methods, made afresh for each fold from the other folds alone."""

from collections.abc import Callable
from functools import cached_property

from reopt.data.similarity import Similarity
from reopt.fitting.experiment import FOLDS, NONE, Experiment, Without
from reopt.fitting.learner import Learner, SecondLabelLearner
from reopt.fitting.tuning import Tuner
from reopt.model.model import Rescorer
from reopt.support.progress import progress

EACH_AND_ALL = [NONE, *(frozenset({fold}) for fold in range(FOLDS))]
"""The final model's training set, and that of each held-out fold."""


class Choice:
    """The methods that the settings allow. Calling it gives the one to use, made without some folds."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.first = Learner(experiment, "the learned model")
        self.second = SecondLabelLearner(self.first)
        self.learner = self.second if experiment.settings.second_labels else self.first
        self._chosen: dict[Without, Rescorer | None] = {}

    @cached_property
    def tuners(self) -> list[Tuner]:
        """One for each source of S."""
        sources = range(
            0 if self.experiment.settings.method == "learned" else len(self.experiment.matrices(NONE))
        )
        return [self.tuned(lambda without, at=at: self.experiment.matrices(without)[at]) for at in sources]

    def tuned(self, matrix: Callable[..., Similarity]) -> Tuner:
        """A tuner that has done the searches of `EACH_AND_ALL`."""
        tuner = Tuner(self.experiment, matrix)
        with progress(f"Tuning the update: {matrix(NONE).name}", len(EACH_AND_ALL)) as advance:
            for without in EACH_AND_ALL:
                tuner.best(without)
                advance(1)
        return tuner

    def __call__(self, without: Without) -> Rescorer | None:
        if without not in self._chosen:
            self._chosen[without] = self._choose(without)
        return self._chosen[without]

    def _choose(self, without: Without) -> Rescorer | None:
        tuner = max(self.tuners, key=lambda each: each.best(without)[0], default=None)
        if tuner and self.experiment.settings.method == "paper":
            return tuner(without)
        self.learner.prepare(EACH_AND_ALL)
        return tuner(without) if tuner and self._update_wins(tuner, without) else self.learner(without)

    def _update_wins(self, tuner: Tuner, without: Without) -> bool:
        """The learned model is the steadier of the two, so the update has to win beyond chance."""
        experiment, detector = self.experiment, self.experiment.detections
        # Most updates fail even on the images that tuned them, which spares an inner cross-validation.
        if not experiment.gain(detector, tuner.best(without)[1].apply(detector), without).low > 0:
            return False
        updated = experiment.held_out(tuner, without)
        if not experiment.gain(detector, updated, without).low > 0:
            return False
        learned = self.learner.held_out(without)
        return (
            experiment.gain(learned, updated, without).low > 0
            or experiment.gain(detector, learned, without).value <= 0
        )
