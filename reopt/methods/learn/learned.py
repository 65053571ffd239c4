"""The learned re-scorer, ready to apply."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from reopt.data.detections import Detections, concatenated
from reopt.methods.learn.judge import Judge
from reopt.methods.learn.proposals import Confusions, propose
from reopt.methods.learn.queries import Queries, logit
from reopt.methods.learn.recipe import Recipe
from reopt.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class SecondLabels:
    """Lets a box also compete under another label."""

    confusions: Confusions
    judge: Judge
    least_prior_worth: float
    least_worth: float
    """A proposal is judged, and then kept, if its chance times its label's rarity is above these."""


@dataclass(frozen=True, eq=False)
class Learned:
    """Gives each row its chance of being a hit."""

    recipe: Recipe
    judge: Judge
    second: SecondLabels | None = None

    @cached_property
    def _rates(self) -> Floats:
        assert self.second
        return self.second.confusions.rates(self.recipe.affinities)

    def apply(self, detections: Detections) -> Detections:
        """The same rows with their chances as scores, each image's followed by any second labels."""
        chance = self.judge.chance(partial(self.recipe.describe, detections), Queries.own(detections))
        judged = replace(detections, score=chance, probabilities=None)
        if not self.second:
            return judged
        second, rarity = self.second, self.second.confusions.rarity
        proposals = propose(detections, self._rates, rarity, second.least_prior_worth)

        def describe(chosen: Queries) -> Floats:
            rate = self._rates[detections.label[chosen.source], chosen.label]
            return describe_proposals(self.recipe, detections, chance, chosen, rate)

        proposals = replace(proposals, score=second.judge.chance(describe, proposals))
        return with_added(judged, proposals[proposals.score * rarity[proposals.label] > second.least_worth])


def describe_proposals(
    recipe: Recipe, detections: Detections, chance: Floats, proposals: Queries, rate: Floats
) -> Floats:
    """A proposal's usual features, those of the row whose box it borrows, and their confusion `rate`."""
    source = proposals.source
    pair = detections.label[source], proposals.label
    borrowed = [logit(chance[source]), logit(detections.score[source]), np.log(rate)]
    blocks = [recipe.describe(detections, proposals), np.transpose(borrowed), recipe.affinities[pair]]
    return np.ascontiguousarray(np.concatenate(blocks, axis=1, dtype=np.float32))


def borrowed_features(recipe: Recipe) -> int:
    """How many features `describe_proposals` adds."""
    return 3 + len(recipe.matrices)


def with_added(detections: Detections, added: Queries) -> Detections:
    """The detections, and a further row for each query."""
    detections = replace(detections, probabilities=None)
    return concatenated(
        [detections, replace(detections.take_rows(added.source), label=added.label, score=added.score)]
    )
