"""Labelled images in folds, and the measuring of any scores on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from reopt.data.detections import Detections, concatenated
from reopt.data.similarity import Similarity
from reopt.data.truth import Truth
from reopt.fitting.result import Outcome
from reopt.fitting.settings import Settings
from reopt.methods.scale import Scale
from reopt.metrics import Change, Matches, changes, draw_images, match, resampled
from reopt.model.scope import Scope
from reopt.support.arrays import Bools, Floats, Ints

FOLDS = 5
Without = frozenset[int]
"""The folds that something was made without."""
NONE: Without = frozenset()
Knowledge = Callable[[Bools], Sequence[Similarity]]
"""Gives matrices that draw on none of the truth's images but the marked ones."""


class Applies(Protocol):
    def apply(self, detections: Detections) -> Detections: ...


@dataclass(frozen=True, eq=False)
class Experiment:
    """The detections' labels are the model's. The truth's start with those, and may go on with others."""

    truth: Truth
    detections: Detections
    knowledge: Knowledge
    settings: Settings
    _matrices: dict[Without, tuple[Similarity, ...]] = field(default_factory=dict)
    _selected: dict[Similarity, Similarity] = field(default_factory=dict)

    @cached_property
    def fold(self) -> Ints:
        """Each image's fold. It follows the images' ids, so the order of a file makes no difference."""
        fold = np.empty(len(self.truth.images), np.int64)
        fold[self.truth.images.id_order] = (
            np.random.default_rng(self.settings.seed).permutation(len(fold)) % FOLDS
        )
        return fold

    def images(self, without: Without) -> Bools:
        """Which images are in the other folds."""
        return ~np.isin(self.fold, list(without))

    def rows(self, images: Bools) -> Detections:
        """The detections on these images."""
        return self.detections.take_rows(images[self.detections.image])

    def matrices(self, without: Without) -> tuple[Similarity, ...]:
        """Knowledge that owes nothing to these folds. A matrix that is the same is the same object."""
        if without not in self._matrices:
            given = self.knowledge(self.images(without))
            for s in given:
                if s not in self._selected:
                    same = s.labels == self.detections.labels.names
                    self._selected[s] = s if same else s.select(self.detections.labels.names)
            self._matrices[without] = tuple(self._selected[s] for s in given)
        return self._matrices[without]

    def scope_and_scale(self, method: Applies, without: Without, sizes: bool) -> tuple[Scope, Scale]:
        """What a method needs around it to become a `Rescorer`, from the other folds."""
        rows = self.rows(self.images(without))
        scope = Scope.of(rows, sizes, self.settings.top, self.settings.min_score)
        return scope, Scale.matching(method.apply(rows).score, rows.score)

    def held_out(self, made: Callable[[Without], Applies | None], without: Without = NONE) -> Detections:
        """Each remaining fold as scored by what was made without it. None leaves the fold as it is."""
        parts = []
        for fold in sorted(set(range(FOLDS)) - without):
            rows, method = self.rows(self.fold == fold), made(without | {fold})
            parts.append(replace(method.apply(rows) if method else rows, probabilities=None))
        return concatenated(parts)

    def in_truth_labels(self, detections: Detections) -> Detections:
        """The same rows under the truth's longer list of labels."""
        return replace(detections, labels=self.truth.labels, probabilities=None)

    def match(self, detections: Detections, areas: bool = False) -> Matches:
        """Match under the chosen protocol."""
        return match(self.truth, self.in_truth_labels(detections), self.settings.protocol, areas=areas)

    @cached_property
    def _draws(self) -> Ints:
        return draw_images(self.truth.images, seed=self.settings.seed)

    def replicates(self, detections: Detections) -> dict[str, Floats]:
        """Each metric on all images, then on each resample of them."""
        return resampled(self.match(detections, areas=True), self._draws)

    @cached_property
    def baseline(self) -> dict[str, Floats]:
        """The detector's `replicates`."""
        return self.replicates(self.detections)

    def outcome(
        self, name: str, replicates: dict[str, Floats], control: bool = False, settings: str = ""
    ) -> Outcome:
        """A row of the table."""
        metrics = {metric: float(values[0]) for metric, values in replicates.items()}
        return Outcome(name, metrics, changes(self.baseline, replicates), control, settings)

    def gain(self, before: Detections, after: Detections, without: Without) -> Change:
        """The change in the objective on the other folds."""
        draws = self._draws * self.images(without)[:, None]
        return Change.between(
            *(resampled(self.match(each), draws)[self.settings.metric] for each in (before, after))
        )
