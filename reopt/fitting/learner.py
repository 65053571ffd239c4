"""Training a variant of the learned method on any set of folds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np

from reopt.data.detections import Detections
from reopt.features.affinity import stacked
from reopt.features.block import Block, Context, Need
from reopt.features.feature_set import MOVING_BLOCKS, SCORING_BLOCKS, FeatureSet
from reopt.features.profile import LabelProfile
from reopt.fitting.experiment import Experiment, Replicates
from reopt.fitting.folds import LeftOut
from reopt.methods.learned import train_learned
from reopt.methods.moving import train_mover
from reopt.methods.pooling.pooling import Pooling
from reopt.methods.pooling.trust import fit_trust
from reopt.methods.second_labels.second_labels import train_second_labels
from reopt.methods.training_set import TrainingFeatures, TrainingSet
from reopt.model.held_out import apply_by_image
from reopt.model.pipeline import Pipeline
from reopt.support.arrays import Bools, Floats
from reopt.support.compiled import in_threads
from reopt.support.progress import progress

_stacks: WeakValueDictionary[tuple[object, ...], Floats] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Variant:
    """What a learner may use and do. The ablation takes one thing away at a time."""

    blocks: tuple[Block, ...] = SCORING_BLOCKS
    matrices: tuple[int, ...] | None = None
    """Positions among the experiment's. None is all."""
    shuffled: bool = False
    """Whether each S gets the wrong labels, as a control."""
    pooling: Pooling | None = None
    """In place of the experiment's sources, of which the map is used only where it helps."""
    moves: bool = False


class Learner:
    """Calling it gives the pipeline made without some folds, or a plain one if nothing can be learned."""

    def __init__(self, experiment: Experiment, name: str, variant: Variant) -> None:
        self.experiment, self.name, self.variant = experiment, name, variant
        self._made: dict[LeftOut, Pipeline] = {}

    def __call__(self, left_out: LeftOut) -> Pipeline:
        self.prepare([left_out])
        return self._made[left_out]

    def prepare(self, wanted: Iterable[LeftOut]) -> None:
        """Train several side by side."""
        if not (missing := [left_out for left_out in wanted if left_out not in self._made]):
            return
        experiment = self.experiment
        _ = experiment.detections  # What the threads share is computed before they start.
        for left_out in missing:
            for fold in (None, *experiment.folds.others(left_out)):
                experiment.affinities(left_out if fold is None else left_out | {fold})
        with progress(f"Training: {self.name}", len(missing)) as advance:

            def make(left_out: LeftOut) -> Pipeline:
                made = self._train(left_out)
                advance(1)
                if made:
                    return experiment.on_scale(made, left_out)
                return Pipeline(self.variant.pooling) if self.variant.pooling else experiment.plain

            self._made.update(zip(missing, in_threads(make, missing), strict=True))

    @cached_property
    def held_out(self) -> Detections:
        """Each image as scored by pipelines that never saw it."""
        self.prepare(frozenset({fold}) for fold in self.experiment.folds.all)
        return self.experiment.held_out(self, repeated=True)

    @cached_property
    def replicates(self) -> Replicates:
        """Of `held_out`."""
        return self.experiment.replicates(self.held_out)

    def within(self, left_out: LeftOut) -> Detections:
        """The same on the other folds alone, by pipelines made without these too."""
        self.prepare(left_out | {fold} for fold in self.experiment.folds.others(left_out))
        return self.experiment.held_out(self, left_out)

    def _train(self, left_out: LeftOut) -> Pipeline | None:
        images = self.experiment.folds.training(left_out)
        pooling = self.variant.pooling or _sources_that_help(self.experiment, left_out)
        pooling = pooling and _trusted(self.experiment, pooling, images)
        training = self._training_set(images, pooling)
        if not len(training.detections):
            return None
        features, mover = self._features(training, left_out), None
        if self.variant.moves:
            mover = train_mover(
                training, features, FeatureSet.of(MOVING_BLOCKS, features.final.context, self.available)
            )
        learned = train_learned(training, features, mover)
        return Pipeline(pooling, learned) if learned else None

    def _training_set(self, images: Bools, pooling: Pooling | None) -> TrainingSet:
        rows = self.experiment.rows[images[self.experiment.rows.image]]
        return _training_set(self.experiment, images, pooling.apply(rows) if pooling else rows)

    @cached_property
    def available(self) -> set[Need]:
        """What blocks of features can draw on."""
        experiment = self.experiment
        brought: dict[Need, bool] = {
            "sizes": experiment.settings.sizes,
            "probabilities": experiment.rows.probabilities is not None,
            "matrices": len(experiment.knowledge) > 0,
            "pooling": experiment.prepared.sources is not None,
        }
        return {need for need, there in brought.items() if there}

    def _features(self, training: TrainingSet, left_out: LeftOut) -> TrainingFeatures:
        experiment, sources = self.experiment, self.experiment.prepared.sources
        profile = LabelProfile.of(training.queries, experiment.settings.sizes)
        channels = (
            sources.channel_names([each.name for each in experiment.prepared.detectors]) if sources else ()
        )

        def version(without: LeftOut) -> FeatureSet:
            context = Context(profile, self._affinities(without), channels)
            return FeatureSet.of(self.variant.blocks, context, self.available)

        final = version(left_out)
        parts = [
            (experiment.folds.images(fold), version(left_out | {fold}))
            for fold in experiment.folds.others(left_out)
        ]
        same = all(each.context.affinities is final.context.affinities for _, each in parts)
        return TrainingFeatures(final, [] if same else parts)

    def _affinities(self, left_out: LeftOut) -> Floats:
        variant, labels, given = (
            self.variant,
            len(self.experiment.rows.labels),
            self.experiment.affinities(left_out),
        )
        layers = [given[at] for at in (range(len(given)) if variant.matrices is None else variant.matrices)]
        key = (self.experiment, variant.shuffled, *map(id, layers))
        if (stack := _stacks.get(key)) is None:
            stack = stacked(layers, labels)
            if variant.shuffled:
                order = derangement(labels, self.experiment.settings.seed)
                stack = stack[np.ix_(order, order)]
            stack = _stacks.setdefault(key, stack)
        return stack


class SecondLabelLearner(Learner):
    """Adds second labels to another learner's pipelines."""

    def __init__(self, first: Learner) -> None:
        super().__init__(first.experiment, "second labels", first.variant)
        self._first = first

    def prepare(self, wanted: Iterable[LeftOut]) -> None:
        wanted = list(wanted)
        self._first.prepare(wanted)
        super().prepare(wanted)

    def _train(self, left_out: LeftOut) -> Pipeline | None:
        first = self._first(left_out)
        if first.learned is None:
            return None
        training = self._training_set(self.experiment.folds.training(left_out), first.pooling)
        features = replace(self._features(training, left_out), final=first.learned.features)
        second = train_second_labels(training, features, first.learned.apply(training.detections))
        return Pipeline(first.pooling, replace(first.learned, second_labels=second))


def derangement(labels: int, seed: int) -> np.ndarray:
    """A random cycle: with three labels, a plain shuffle would often leave them as they are."""
    cycle = np.random.default_rng(seed).permutation(labels)
    return np.roll(cycle, 1)[np.argsort(cycle)]


def _training_set(experiment: Experiment, images: Bools, detections: Detections) -> TrainingSet:
    truth, settings = experiment.truth, experiment.settings
    assert settings.protocol
    return TrainingSet(
        truth[images[truth.image]], detections, settings.protocol, experiment.independence, settings.seed
    )


def _trusted(experiment: Experiment, pooling: Pooling, images: Bools) -> Pooling:
    rows = pooling.rows(experiment.rows[images[experiment.rows.image]])
    return replace(pooling, trust=fit_trust(_training_set(experiment, images, rows), pooling.sources))


def _sources_that_help(experiment: Experiment, left_out: LeftOut) -> Pooling | None:
    """All sources, but for those of a map that does no better than equal names on the training folds."""
    if (sources := experiment.prepared.sources) is None:
        return None
    everything = Pooling(sources, np.ones(len(sources), bool))
    own_label = sources.detector * len(sources.labels) + sources.label
    needed = ~sources.by_map | ~np.isin(own_label, own_label[~sources.by_map])
    if needed.all():
        return everything
    training = experiment.folds.training(left_out)
    half = np.where(training, experiment.groups % 2, -1)

    def cross_validated(pooling: Pooling) -> Detections:
        halves = [Pipeline(_trusted(experiment, pooling, training & (half != at))) for at in (0, 1)]
        return apply_by_image(experiment.rows, halves, half[:, None])

    by_name = Pooling(sources, needed)
    gain = experiment.gain(cross_validated(by_name), cross_validated(everything), left_out)
    return everything if gain.value > (gain.value - gain.low) / 2 else by_name
