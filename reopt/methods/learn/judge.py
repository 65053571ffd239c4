"""From a box's features to its chance of being a hit: the calibrated score, corrected by two learners."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reopt.methods.learn.forest import Forest, train_forest
from reopt.methods.learn.network import Network, train_network
from reopt.methods.learn.queries import Queries, logit, rarity, sigmoid
from reopt.metrics import Matches
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import in_threads

Describe = Callable[[Queries], Floats]

_BANDS = 5
_ROWS_A_BLOCK = 8192
_ALWAYS_KEPT_CHANCE, _LEAST_KEPT_SHARE = 0.025, 0.08
"""Hopeless misses are most of the rows and teach little, so training takes a weighted sample of them."""
_HITS_FOR_HALF_TRUST = 600
"""Trees need more examples than the network. With this many they get half of their full say."""


@dataclass(frozen=True, eq=False)
class Judge:
    """A calibration of the score, and the network and forest whose corrections are averaged."""

    calibration: tuple[float, float, float]
    network: Network
    forest: Forest
    forest_share: float

    def __post_init__(self) -> None:
        if not ((self.forest.feature >= 0) & (self.forest.feature < len(self.network.mean))).all():
            raise ValueError("a tree asks for a feature that does not exist")

    def log_odds(self, features: Floats) -> Floats:
        """For each row of features, the odds of a hit at a threshold drawn from the protocol's."""
        base = calibrated(self.calibration, features[:, 0].astype(np.float64))
        network, forest = self.network.log_odds(features, base), base + self.forest.correction(features)
        return network + self.forest_share * (forest - network)

    def chance(self, describe: Describe, queries: Queries) -> Floats:
        """The same as a probability, in blocks that stay in cache, on all cores."""
        if len(queries) <= _ROWS_A_BLOCK:
            return sigmoid(self.log_odds(describe(queries)))
        blocks = [queries[start : start + _ROWS_A_BLOCK] for start in range(0, len(queries), _ROWS_A_BLOCK)]
        return np.concatenate(in_threads(lambda block: self.chance(describe, block), blocks))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What became of some queries: rows × bands of IoU thresholds."""

    hit: Floats
    counted: Floats
    """Both are shares of the band's thresholds. A box on a crowd does not count."""
    importance: Floats
    """A weight for each row."""

    @classmethod
    def of(cls, matches: Matches, rows: Ints) -> "Outcomes":
        """The outcomes of these rows of the matched detections."""
        thresholds = len(matches.protocol.ious)
        bands = [sum(1 << bit for bit in band.tolist()) for band in np.array_split(range(thresholds), _BANDS)]
        masks = np.array([band for band in bands if band], np.uint16)
        hit, counted = (
            np.bitwise_count(outcome[rows, None] & masks) / np.bitwise_count(masks).astype(np.float32)
            for outcome in (matches.hit, matches.counted)
        )
        return cls(hit, counted, rarity(matches.objects)[matches.detections.label[rows]])

    @property
    def target(self) -> Floats:
        """For each row, the share of the thresholds that count at which it is a hit."""
        return self.hit.sum(axis=1, dtype=np.float64) / np.maximum(self.counted.sum(axis=1), 1e-9)

    @property
    def hits(self) -> float:
        """How much there is to learn from."""
        return float(self.hit.mean(axis=1).sum())


def calibrated(calibration: tuple[float, float, float], odds: Floats) -> Floats:
    """A straight line in the score's log-odds that may bend at a score of one half."""
    intercept, slope, bend = calibration
    return intercept + slope * odds + bend * np.maximum(odds, 0)


def calibrate(odds: Floats, target: Floats, weight: Floats) -> tuple[float, float, float]:
    """Fit `calibrated` by logistic regression."""
    from scipy.optimize import minimize

    design = np.stack([np.ones(len(odds)), odds, np.maximum(odds, 0)])
    prior, penalty = np.array([0.0, 1.0, 0.0]), np.array([0.01, 1.0, 1.0])

    def loss(line: Floats) -> tuple[float, Floats]:
        log_odds, away = line @ design, line - prior
        value = weight @ (np.logaddexp(0, log_odds) - target * log_odds) + penalty @ away**2 / 2
        return float(value), design @ (weight * (sigmoid(log_odds) - target)) + penalty * away

    intercept, slope, bend = minimize(loss, prior, jac=True, method="L-BFGS-B").x.tolist()
    return intercept, slope, bend


def train_judge(
    describe: Describe, queries: Queries, outcomes: Outcomes, seed: int, boldness: float = 1
) -> Judge:
    """Learn from queries among which there is a hit. With `boldness`, each hit counts as that many."""
    random = np.random.default_rng(seed)
    target, counted = outcomes.target, outcomes.counted.mean(axis=1, dtype=np.float64)
    importance = outcomes.importance / np.average(outcomes.importance, weights=target)
    odds = logit(queries.score)
    calibration = calibrate(odds, target, counted * importance)
    base = calibrated(calibration, odds)

    kept_share = np.where(target > 0, 1, np.clip(sigmoid(base) / _ALWAYS_KEPT_CHANCE, _LEAST_KEPT_SHARE, 1))
    rows = np.flatnonzero((random.random(len(queries)) < kept_share) & (counted > 0))
    features, base, weight = describe(queries[rows]), base[rows], (importance / kept_share)[rows]
    hits, by_band = boldness * outcomes.hits, outcomes.counted[rows]
    band_targets = outcomes.hit[rows] / np.maximum(by_band, 1e-9)
    return Judge(
        calibration,
        train_network(features, base, band_targets, by_band * weight[:, None], hits, random),
        train_forest(features, base, target[rows], counted[rows] * weight, hits, seed),
        forest_share=0.5 * hits / (hits + _HITS_FOR_HALF_TRUST),
    )
