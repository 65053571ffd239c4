"""From a box's features to its chance of being a hit: the calibrated score, corrected by two learners."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reopt.features.queries import Queries
from reopt.methods.learners.calibration import Line, calibrated, fit_line, fit_offsets
from reopt.methods.learners.forest import Forest, train_forest
from reopt.methods.learners.network import Network, Regularisation, train_network
from reopt.methods.learners.outcomes import Outcomes
from reopt.support.arrays import Floats
from reopt.support.odds import logit, sigmoid

ComputeFeatures = Callable[[Queries], Floats]

FEWEST_HITS = 5
_ALWAYS_KEPT_CHANCE, _LEAST_KEPT_SHARE = 0.025, 0.08
"""Hopeless misses are most of the rows and teach little, so training takes a weighted sample of them."""
_MOST_ROWS = 120_000
_HITS_FOR_HALF_WEIGHT = 600
"""Trees need more examples than the network. With this many they get half of their full weight."""
_LABEL_SHRINKAGE = 1.5


@dataclass(frozen=True, eq=False)
class Scorer:
    """A calibration of the score, and the network and forest whose corrections are averaged.

    The first feature is the score's log-odds. The network has an output for each band of IoU thresholds.
    """

    calibration: Line
    network: Network
    forest: Forest
    forest_weight: float

    def __post_init__(self) -> None:
        if not ((self.forest.feature >= 0) & (self.forest.feature < self.network.inputs)).all():
            raise ValueError("a tree asks for a feature that does not exist")

    def chance(self, features: Floats) -> Floats:
        """For each row, the chance of a hit at a threshold drawn from the protocol's."""
        base = calibrated(self.calibration, features[:, 0].astype(np.float64))
        bands = sigmoid(self.network.outputs(features) + base[:, None])
        mean = bands.sum(axis=1) / bands.shape[1]
        network, forest = np.log(mean / (1 - mean)), base + self.forest.correction(features)
        return sigmoid(network + self.forest_weight * (forest - network))


def train_scorer(
    compute: ComputeFeatures, queries: Queries, outcomes: Outcomes, seed: int, *, from_prior: bool = False
) -> Scorer:
    """Learn from queries among which there is a hit.

    `from_prior` says that their scores are only a crude prior, so the learners may stray further.
    """
    random, hits = np.random.default_rng(seed), outcomes.hits * (15 if from_prior else 1)
    target, counted = outcomes.target, outcomes.counted.mean(axis=1, dtype=np.float64)
    weight = outcomes.class_weight / np.average(outcomes.class_weight, weights=target) * outcomes.independence
    log_odds = logit(queries.score)
    calibration = fit_line(log_odds, target, counted * weight)
    base = calibrated(calibration, log_odds)

    kept_share = np.where(target > 0, 1, np.clip(sigmoid(base) / _ALWAYS_KEPT_CHANCE, _LEAST_KEPT_SHARE, 1))
    kept_share *= min(_MOST_ROWS / kept_share.sum(), 1)
    rows = np.flatnonzero((random.random(len(queries)) < kept_share) & (counted > 0))
    if not from_prior:
        # How well a whole label does is nothing to AP, so it is explained away here and never stored.
        labels = len(queries.detections.labels)
        unweighted = counted * outcomes.independence
        base += fit_offsets(base, target, unweighted, queries.label, labels, _LABEL_SHRINKAGE)[queries.label]
    features, base, weight = compute(queries[rows]), base[rows], (weight / kept_share)[rows]

    band_weights = outcomes.counted[rows] * weight[:, None]
    band_targets = (outcomes.hit[rows] / np.maximum(outcomes.counted[rows], 1e-9)).astype(np.float32)
    rates = (band_targets * band_weights).sum(axis=0) / (band_weights.sum(axis=0) + 1e-9)
    start = base.astype(np.float32)[:, None]
    network = train_network(
        features,
        lambda outputs, batch: sigmoid(outputs + start[batch]) - band_targets[batch],
        band_weights,
        logit(rates) - logit(rates.mean()),
        Regularisation(min(max(9 / hits**0.5, 0.1), 0.9), min(max(3000 / hits, 1.5), 50), epochs=8),
        random,
    )
    forest = train_forest(features, base, target[rows], counted[rows] * weight, hits, seed)
    return Scorer(calibration, network, forest, 0.5 * hits / (hits + _HITS_FOR_HALF_WEIGHT))
