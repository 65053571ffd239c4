"""Training the learned re-scorer on labelled images."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reopt.arrays import Bools, Floats, Ints
from reopt.detections import Detections
from reopt.formats.output import repeats
from reopt.learn.judge import Describe, Outcomes, train_judge
from reopt.learn.learned import Learned, SecondLabels, describe_proposals, with_added
from reopt.learn.proposals import Confusions, propose
from reopt.learn.queries import Queries
from reopt.learn.recipe import Recipe
from reopt.metrics import Matches
from reopt.truth import Truth

_FEWEST_HITS = 5
_PROPOSALS_A_ROW, _ADDED_A_ROW = 2.5, 0.24
_SECOND_LABEL_BOLDNESS = 15
"""A proposal starts from a crude prior, not from a detector's score, so its judge may stray further."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """The training images: `detections` has rows on those alone."""

    truth: Truth
    detections: Detections
    match: Callable[[Truth, Detections], Matches]
    recipe: Recipe
    views: list[tuple[Bools, Recipe]]
    """Groups of images, each with matrices that were made without it. A model that saw each image through
    an S counted from that very image would trust S far too much."""
    seed: int

    def describing(self, describe: Callable[[Recipe, Queries], Floats]) -> Describe:
        """`describe`, with each query seen through its own image's view."""

        def through_views(queries: Queries) -> Floats:
            image = self.detections.image[queries.source]
            groups = [(np.flatnonzero(images[image]), recipe) for images, recipe in self.views]
            features = np.concatenate([describe(recipe, queries[rows]) for rows, recipe in groups])
            return features[np.argsort(np.concatenate([rows for rows, _ in groups]))]

        return through_views

    def outcomes(self, detections: Detections, rows: Ints) -> Outcomes:
        """What becomes of these rows."""
        return Outcomes.of(self.match(self.truth, detections), rows)


def train(lesson: Lesson) -> Learned | None:
    """The re-scorer for the detector's own rows, or None if too few of them are hits to learn from."""
    detections, queries = lesson.detections, Queries.own(lesson.detections)
    outcomes = lesson.outcomes(detections, queries.source)
    if outcomes.hits < _FEWEST_HITS:
        return None
    describe = lesson.describing(lambda recipe, chosen: recipe.describe(detections, chosen))
    return Learned(lesson.recipe, train_judge(describe, queries, outcomes, lesson.seed))


def add_second_labels(lesson: Lesson, first: Learned) -> Learned:
    """`first` with second labels, unless too few proposals are hits to learn from."""
    detections, own = lesson.detections, Queries.own(lesson.detections)
    confusions = Confusions.of(lesson.truth, detections, lesson.outcomes(detections, own.source).target == 0)
    rates, rarity = confusions.rates(lesson.recipe.affinities), confusions.rarity
    proposals = propose(detections, rates, rarity, 0.0)
    least_prior_worth = _bar(proposals.score * rarity[proposals.label], _PROPOSALS_A_ROW * len(own))
    proposals = propose(detections, rates, rarity, least_prior_worth)
    together = with_added(detections, proposals)
    outcomes = lesson.outcomes(together, np.flatnonzero(repeats(together.row)))
    if outcomes.hits < _FEWEST_HITS:
        return first
    chance = first.judge.chance(partial(lesson.recipe.describe, detections), own)
    describe = lesson.describing(
        lambda recipe, chosen: describe_proposals(recipe, detections, chance, rates, chosen)
    )
    judge = train_judge(describe, proposals, outcomes, lesson.seed, _SECOND_LABEL_BOLDNESS)
    # A bar set on few images is unsure, so it errs towards fewer rows.
    added = _ADDED_A_ROW * len(own) * (1 - 1.5 / np.sqrt(len(np.unique(detections.image)) + 3))
    least_worth = _bar(judge.chance(describe, proposals) * rarity[proposals.label], added)
    return replace(first, second=SecondLabels(confusions, judge, least_prior_worth, least_worth))


def _bar(worth: Floats, most: float) -> float:
    """The value that at most `most` entries exceed."""
    return float(np.sort(worth)[-int(most) - 1]) if len(worth) > most else 0.0
