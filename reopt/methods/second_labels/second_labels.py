"""Scoring the proposed labels, and keeping those that are worth most to AP."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reopt.data.detections import Detections, concatenated
from reopt.features.block import Context
from reopt.features.feature_set import FeatureSet
from reopt.features.queries import Queries, in_blocks
from reopt.methods.learners.scorer import FEWEST_HITS, Scorer, train_scorer
from reopt.methods.second_labels.confusions import Confusions
from reopt.methods.second_labels.proposals import propose
from reopt.methods.training_set import TrainingFeatures, TrainingSet
from reopt.support.arrays import Floats, Ints
from reopt.support.odds import logit

_PARTS = 4
_PROPOSALS_A_ROW, _ADDED_A_ROW = 2.5, 0.24


@dataclass(frozen=True, eq=False)
class SecondLabels:
    """Its scorer reads `features` for the box under the new label, and then `pair_names`."""

    confusions: Confusions
    features: FeatureSet
    scorer: Scorer
    least_prior_worth: float
    least_worth: float
    """A proposal is scored, and then kept, if its chance times its label's worth is above these."""

    def __post_init__(self) -> None:
        context = self.features.context
        if len(self.confusions.mass) != len(context.profile):
            raise ValueError("its confusions are of other labels")
        if self.scorer.network.inputs != len(self.features) + len(pair_names(context)):
            raise ValueError("its second labels were trained on other features")

    @cached_property
    def _rates(self) -> Floats:
        return self.confusions.rates(self.features.context.affinities)

    def added_to(self, scored: Detections, queries: Queries) -> Detections:
        """The scored rows of the queries' detections, each image's followed by its second labels."""
        worth, first_label = self.confusions.worth, queries.detections.label
        proposals = propose(queries, self._rates, worth, self.least_prior_worth)

        def chance(chosen: Queries) -> Floats:
            rate = self._rates[first_label[chosen.row], chosen.label]
            return self.scorer.chance(_features(self.features, chosen, scored.score, rate))

        proposals = replace(proposals, score=np.concatenate(in_blocks(chance, proposals)))
        return _with_rows(scored, proposals[proposals.score * worth[proposals.label] > self.least_worth])


def pair_names(context: Context) -> list[str]:
    """The features that compare a proposal with the row whose box it borrows."""
    matrices = [f"first label: S{at + 1}" for at in range(context.matrices)]
    return ["first label: chance", "first label: score", "first label: confusion rate", *matrices]


def _features(features: FeatureSet, proposals: Queries, first_chance: Floats, rate: Floats) -> Floats:
    found, row = proposals.detections, proposals.row
    first = np.transpose([logit(first_chance[row]), logit(found.score[row]), np.log(rate)])
    affinities = features.context.affinities[found.label[row], proposals.label]
    return np.ascontiguousarray(
        np.concatenate([features.compute(proposals), first, affinities], 1, dtype=np.float32)
    )


def _with_rows(detections: Detections, added: Queries) -> Detections:
    return concatenated([detections, replace(detections[added.row], label=added.label, score=added.score)])


def train_second_labels(
    training: TrainingSet, features: TrainingFeatures, scored: Detections
) -> SecondLabels | None:
    """None if too few proposals are hits. `scored` holds the training rows as the first scorer left them."""
    found, affinities = training.detections, features.final.context.affinities
    placed = replace(scored, score=found.score)
    missed = training.outcomes(placed).target == 0
    confusions, part = Confusions.of(training.objects, found, missed), found.image % _PARTS
    # Most confusions occur once or twice. Counted from a row's own image, they would give its answer away.
    others = (part != number for number in range(_PARTS))
    rates = np.stack(
        [Confusions.of(training.objects, found[its], missed[its]).rates(affinities) for its in others]
    )
    worth = confusions.worth
    proposals = _propose_by_part(training.queries, part, rates, worth)
    prior_worth = proposals.score * worth[proposals.label]
    least_prior_worth = _exceeded_by(prior_worth, _PROPOSALS_A_ROW * len(found))
    proposals = proposals[prior_worth > least_prior_worth]

    together = _with_rows(placed, proposals)
    added = (
        np.arange(len(together)) - together.offsets[together.image] >= np.diff(found.offsets)[together.image]
    )
    outcomes = training.outcomes(together, np.flatnonzero(added))
    if outcomes.hits < FEWEST_HITS:
        return None

    def of_version(version: FeatureSet, chosen: Queries) -> Floats:
        rate = rates[part[chosen.row], found.label[chosen.row], chosen.label]
        return _features(version, chosen, scored.score, rate)

    def compute(chosen: Queries) -> Floats:
        return features.compute(chosen, of_version)

    scorer = train_scorer(compute, proposals, outcomes, training.seed, from_prior=True)
    chance = np.concatenate(in_blocks(lambda chosen: scorer.chance(compute(chosen)), proposals))
    # A bar set on few images is unsure, so it errs towards fewer rows.
    most = _ADDED_A_ROW * len(found) * (1 - 1.5 / np.sqrt(np.count_nonzero(np.diff(found.offsets)) + 3))
    least_worth = _exceeded_by(chance * worth[proposals.label], most)
    return SecondLabels(confusions, features.final, scorer, least_prior_worth, least_worth)


def _propose_by_part(queries: Queries, part: Ints, rates: Floats, worth: Floats) -> Queries:
    """Every proposal, in row order, with each part's rows under that part's rates."""
    columns = []
    for number, its_rates in enumerate(rates):
        rows = np.flatnonzero(part == number)
        found = propose(Queries.own(queries.detections[rows]), its_rates, worth, 0.0)
        columns.append((rows[found.row], found.label, found.score))
    proposals = queries.others(*map(np.concatenate, zip(*columns, strict=True)))
    return proposals[np.argsort(proposals.row, kind="stable")]


def _exceeded_by(values: Floats, most: float) -> float:
    """The value that at most `most` entries exceed."""
    return float(np.sort(values)[-int(most) - 1]) if len(values) > most else 0.0
