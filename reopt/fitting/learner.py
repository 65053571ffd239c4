"""Training the learned model on any set of folds."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from reopt.data.detections import Detections
from reopt.data.similarity import Similarity
from reopt.data.truth import Truth
from reopt.fitting.experiment import FOLDS, Experiment, Without
from reopt.methods.learn.geometry import Profile
from reopt.methods.learn.learned import Learned
from reopt.methods.learn.recipe import Recipe
from reopt.methods.learn.training import Lesson, add_second_labels, train
from reopt.metrics import Matches, match
from reopt.model.model import Rescorer
from reopt.support.compiled import in_threads
from reopt.support.progress import progress

Matrices = tuple[Similarity, ...]


class Learner:
    """One variant of the learned model. Calling it gives the model made without some folds, or None."""

    def __init__(
        self,
        experiment: Experiment,
        name: str,
        choose: Callable[[Matrices], Matrices] = lambda matrices: matrices,
        surroundings: bool = True,
    ) -> None:
        self.experiment, self.name, self._choose, self._surroundings = experiment, name, choose, surroundings
        self._made: dict[Without, Rescorer | None] = {}
        self._scored: dict[Without, Detections] = {}

    def __call__(self, without: Without) -> Rescorer | None:
        self.prepare([without])
        return self._made[without]

    def prepare(self, wanted: Iterable[Without]) -> None:
        """Train several models side by side."""
        missing = [without for without in wanted if without not in self._made]
        if not missing:
            return
        with progress(f"Training: {self.name}", len(missing)) as advance:
            # Knowledge may come from a server, so it is fetched here and not in the threads.
            lessons = [self._lesson(without) for without in missing]

            def make(at: int) -> Rescorer | None:
                lesson = lessons[at]
                made = self._train(lesson, missing[at]) if lesson else None
                advance(1)
                return made

            self._made.update(zip(missing, in_threads(make, range(len(missing))), strict=True))

    def held_out(self, without: Without) -> Detections:
        """The other folds, each scored by a model made without it and without these."""
        if without not in self._scored:
            self.prepare(without | {fold} for fold in range(FOLDS) if fold not in without)
            self._scored[without] = self.experiment.held_out(self, without)
        return self._scored[without]

    def _train(self, lesson: Lesson, without: Without) -> Rescorer | None:
        learned = train(lesson)
        return self._rescorer(learned, without) if learned else None

    def _rescorer(self, learned: Learned, without: Without) -> Rescorer:
        return Rescorer(
            *self.experiment.scope_and_scale(learned, without, learned.recipe.sizes), learned=learned
        )

    def _lesson(self, without: Without) -> Lesson | None:
        experiment, images = self.experiment, self.experiment.images(without)
        detections, sizes = experiment.rows(images), experiment.settings.sizes
        if not len(detections):
            return None
        matrices, profile = experiment.matrices(without), Profile.of(detections, sizes)
        probabilities = detections.probabilities is not None
        recipe = Recipe(profile, self._choose(matrices), sizes, probabilities, self._surroundings)
        unseen = {fold: experiment.matrices(without | {fold}) for fold in range(FOLDS) if fold not in without}
        views = [(images, recipe)]
        if recipe.matrices and any(each != matrices for each in unseen.values()):
            views = [
                (experiment.fold == fold, replace(recipe, matrices=self._choose(each)))
                for fold, each in unseen.items()
            ]
        truth = experiment.truth.take_rows(images[experiment.truth.image])
        return Lesson(truth, detections, self._match, recipe, views, experiment.settings.seed)

    def _match(self, truth: Truth, detections: Detections) -> Matches:
        # A row past a cap may rise above it, so every row needs a target.
        protocol, uncapped = self.experiment.settings.protocol, len(detections) + 1
        rows = self.experiment.in_truth_labels(detections)
        return match(truth, rows, "coco" if protocol == "paper" else protocol, uncapped, areas=False)


class SecondLabelLearner(Learner):
    """Adds second labels to another learner's models."""

    def __init__(self, first: Learner) -> None:
        super().__init__(first.experiment, "second labels")
        self._first = first

    def prepare(self, wanted: Iterable[Without]) -> None:
        wanted = list(wanted)
        self._first.prepare(wanted)
        super().prepare(wanted)

    def _train(self, lesson: Lesson, without: Without) -> Rescorer | None:
        first = self._first(without)
        if first is None or first.learned is None:
            return None
        return self._rescorer(add_second_labels(lesson, first.learned), without)
