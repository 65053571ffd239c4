"""Labelled images in folds, and the measuring of any scores on them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from reopt.data.detections import Detections
from reopt.data.similarity import Similarity
from reopt.features.affinity import affinity
from reopt.fitting.folds import FOLDS, NO_FOLD, Folds, LeftOut
from reopt.fitting.knowledge import Knowledge
from reopt.fitting.preparation import Prepared
from reopt.fitting.result import Outcome
from reopt.methods.pooling.pooling import Pooling
from reopt.methods.scale import Scale
from reopt.metrics import Change, Matches, ap_ar, changes, draw_images, match, resampled
from reopt.model.held_out import apply_by_image
from reopt.model.pipeline import Pipeline
from reopt.support.arrays import Bools, Floats, Ints

Replicates = dict[str, Floats]
"""Each metric on all images, and then on each resample of them."""

Made = Callable[[LeftOut], Pipeline]
"""Gives the pipeline that was made without some folds."""

_ROWS_FOR_A_SCALE = 30_000


class Experiment:
    """What all methods are tried on, and the baseline that they have to beat."""

    def __init__(self, prepared: Prepared, knowledge: Knowledge) -> None:
        self.prepared, self.knowledge = prepared, knowledge
        self.truth, self.rows, self.settings = prepared.truth, prepared.rows, prepared.settings
        self.groups, self.scenes = prepared.groups, int(prepared.groups.max(initial=-1)) + 1
        self.folds = Folds.dealt(self.groups, self.settings.seed, len(self.rows))
        self.independence: Floats = 1 / np.bincount(self.groups)[self.groups]
        # With a thousand labels each matrix takes 10 MB, so only the folds' own are kept whole.
        self.matrices = lru_cache(FOLDS + 2)(self._matrices)
        self._affinities: dict[LeftOut, tuple[Floats, ...]] = {}
        self._affinity_of: WeakKeyDictionary[Similarity, Floats] = WeakKeyDictionary()

    def _matrices(self, left_out: LeftOut) -> tuple[Similarity, ...]:
        return self.knowledge(self.folds.training(left_out))

    def affinities(self, left_out: LeftOut) -> tuple[Floats, ...]:
        """Of matrices that owe nothing to these folds. One that is the same is the same object."""
        if left_out not in self._affinities:
            matrices = self.matrices(left_out) if len(left_out) < 2 else self._matrices(left_out)
            for s in matrices:
                if s not in self._affinity_of:
                    self._affinity_of[s] = affinity(s.values)
            self._affinities[left_out] = tuple(self._affinity_of[s] for s in matrices)
        return self._affinities[left_out]

    @cached_property
    def plain_options(self) -> dict[str, Pipeline]:
        """What a user could ship without fitting anything, by name."""
        sources, detectors = self.prepared.sources, self.prepared.detectors
        if sources is None:
            return {"detector": Pipeline()}
        options = {"equal names alone": ~sources.by_map, "the map as it is": np.ones(len(sources), bool)}
        if len(detectors) > 1:
            options = {f"{each.name} alone": sources.detector == at for at, each in enumerate(detectors)}
        return {name: Pipeline(Pooling(sources, used)) for name, used in options.items() if used.any()}

    @cached_property
    def baseline_name(self) -> str:
        """The best of those. It is chosen on all images, which can only lessen a gain."""
        names = list(self.plain_options)
        return (
            max(names, key=lambda name: self.ap(self.plain_options[name].apply(self.rows)))
            if names[1:]
            else names[0]
        )

    @property
    def plain(self) -> Pipeline:
        """The baseline's pipeline."""
        return self.plain_options[self.baseline_name]

    @cached_property
    def detections(self) -> Detections:
        """The baseline's rows."""
        return self.plain.apply(self.rows)

    @cached_property
    def scored(self) -> bool:
        """False for a detector that gives every box the same score."""
        return len(self.detections) < 2 or bool(np.ptp(self.detections.score) > 0)

    def sample(self, images: Bools, rows: float) -> Bools:
        """Some of these images, so that all images would have about so many rows."""
        return images & (self._lots * len(self.rows) < rows)

    @cached_property
    def _lots(self) -> Floats:
        return np.random.default_rng(self.settings.seed).random(self.scenes)[self.groups]

    def on_scale(self, pipeline: Pipeline, left_out: LeftOut) -> Pipeline:
        """The pipeline, with its scores put on the baseline's scale by the other folds."""
        training = self.folds.training(left_out)
        images = self.sample(training, _ROWS_FOR_A_SCALE)
        if not images[self.detections.image].any():
            images = training
        old, new = (
            self.detections.score[images[self.detections.image]],
            pipeline.apply(self.rows[images[self.rows.image]]),
        )
        return (
            replace(pipeline, scale=Scale.matching(new.score, old))
            if self.scored and len(old) and len(new)
            else pipeline
        )

    def held_out(self, made: Made, left_out: LeftOut = NO_FOLD, *, repeated: bool = False) -> Detections:
        """Each remaining fold, as scored by what was made without it. `repeated` takes every deal."""
        return apply_by_image(self.rows, *self.held_out_pipelines(made, left_out, repeated=repeated))

    def held_out_pipelines(
        self, made: Made, left_out: LeftOut = NO_FOLD, *, repeated: bool = False
    ) -> tuple[Sequence[Pipeline], Ints]:
        """The pipelines, and each image's positions among them."""
        folds = list(self.folds.all) if repeated else self.folds.others(left_out)
        position = np.full(len(self.folds.all), -1)
        position[folds] = np.arange(len(folds))
        return [made(left_out | {fold}) for fold in folds], position[
            self.folds.of_image[:, : None if repeated else 1]
        ]

    def in_truth_labels(self, detections: Detections) -> Detections:
        """The same rows under the truth's longer list of labels."""
        return replace(detections, labels=self.truth.labels, probabilities=None)

    def match(self, detections: Detections, areas: bool = False) -> Matches:
        """Match under the chosen protocol."""
        return match(self.truth, self.in_truth_labels(detections), self.settings.protocol, areas=areas)

    def ap(self, detections: Detections) -> float:
        """On all images."""
        return ap_ar(self.match(detections))[0]

    @cached_property
    def draws(self) -> Ints:
        """The resamples behind every interval."""
        return draw_images(self.truth.images, seed=self.settings.seed, groups=self.groups)

    def replicates(self, detections: Detections) -> Replicates:
        """Of every metric."""
        return resampled(self.match(detections, areas=True), self.draws)

    @cached_property
    def baseline(self) -> Replicates:
        """The baseline's `replicates`."""
        return self.replicates(self.detections)

    def outcome(
        self, name: str, replicates: Replicates, control: bool = False, settings: str = ""
    ) -> Outcome:
        """A row of the table."""
        metrics = {metric: float(values[0]) for metric, values in replicates.items()}
        return Outcome(name, metrics, changes(self.baseline, replicates), control, settings)

    def change(self, before: Replicates, after: Replicates) -> Change:
        """In the objective."""
        return Change.between(before[self.settings.metric], after[self.settings.metric])

    def gain(
        self, before: Detections, after: Detections, left_out: LeftOut, among: Bools | bool = True
    ) -> Change:
        """The change in the objective on the other folds, or on those of their images that are marked."""
        draws = self.draws[:, :201] * (self.folds.training(left_out) & among)[:, None]
        return self.change(*(resampled(self.match(each), draws) for each in (before, after)))
