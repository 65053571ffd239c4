"""Training the learned re-scorer on labelled images."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reopt.data.detections import Detections, repeats
from reopt.data.truth import Truth
from reopt.methods.learn.judge import Describe, Outcomes, train_judge
from reopt.methods.learn.learned import Learned, SecondLabels, describe_proposals, with_added
from reopt.methods.learn.proposals import Confusions, propose
from reopt.methods.learn.queries import Queries
from reopt.methods.learn.recipe import Recipe
from reopt.metrics import Matches
from reopt.support.arrays import Bools, Floats, Ints

_FEWEST_HITS = 5
_PARTS = 4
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
    missed = lesson.outcomes(detections, own.source).target == 0
    confusions, part = Confusions.of(lesson.truth, detections, missed), detections.image % _PARTS
    # Most confusions occur once or twice. Counted from a row's own image, they would give its answer away.
    others = [part != number for number in range(_PARTS)]
    counted = (Confusions.of(lesson.truth, detections.take_rows(rows), missed[rows]) for rows in others)
    rates, rarity = np.stack([each.rates(lesson.recipe.affinities) for each in counted]), confusions.rarity
    proposals = _propose_by_part(detections, part, rates, rarity)
    prior_worth = proposals.score * rarity[proposals.label]
    least_prior_worth = _bar(prior_worth, _PROPOSALS_A_ROW * len(own))
    proposals = proposals[prior_worth > least_prior_worth]
    together = with_added(detections, proposals)
    outcomes = lesson.outcomes(together, np.flatnonzero(repeats(together.row)))
    if outcomes.hits < _FEWEST_HITS:
        return first
    chance = first.judge.chance(partial(lesson.recipe.describe, detections), own)

    @lesson.describing
    def describe(recipe: Recipe, chosen: Queries) -> Floats:
        rate = rates[part[chosen.source], detections.label[chosen.source], chosen.label]
        return describe_proposals(recipe, detections, chance, chosen, rate)

    judge = train_judge(describe, proposals, outcomes, lesson.seed, _SECOND_LABEL_BOLDNESS)
    # A bar set on few images is unsure, so it errs towards fewer rows.
    added = _ADDED_A_ROW * len(own) * (1 - 1.5 / np.sqrt(len(np.unique(detections.image)) + 3))
    least_worth = _bar(judge.chance(describe, proposals) * rarity[proposals.label], added)
    return replace(first, second=SecondLabels(confusions, judge, least_prior_worth, least_worth))


def _propose_by_part(detections: Detections, part: Ints, rates: Floats, rarity: Floats) -> Queries:
    """Every proposal, in row order, with each part's rows under that part's rates."""
    columns = []
    for number, its_rates in enumerate(rates):
        rows = np.flatnonzero(part == number)
        found = propose(detections.take_rows(rows), its_rates, rarity, 0.0)
        columns.append((rows[found.source], found.label, found.score))
    proposals = Queries(*map(np.concatenate, zip(*columns, strict=True)))
    return proposals[np.argsort(proposals.source, kind="stable")]


def _bar(worth: Floats, most: float) -> float:
    """The value that at most `most` entries exceed."""
    return float(np.sort(worth)[-int(most) - 1]) if len(worth) > most else 0.0
