"""Whether the evidence is enough to change anyone's scores."""

from dataclasses import dataclass, replace

import numpy as np

from reopt.data.detections import Detections
from reopt.data.ranking import best_first
from reopt.data.truth import Truth
from reopt.fitting.experiment import Experiment
from reopt.methods.learn.judge import calibrate, calibrated
from reopt.methods.learn.queries import logit, rarity, sigmoid
from reopt.metrics import Change, Matches, match

FEWEST_IMAGES = 30
_AMPLE_IMAGES = 100
"""On a few dozen images a bootstrap interval is too narrow, so a gain must clear twice its margin."""
_SURE_Z = 1.645
"""Chance alone gets this far once in twenty times."""
_GAIN_WORTH_FINDING = 0.005


@dataclass(frozen=True)
class Evidence:
    """What held-out images say about the whole procedure."""

    images: int
    rows: int
    change: Change
    ranking_z: float
    """By how many standard errors hits rose within their classes; 0 where that was not measured."""
    mismatch: str = ""

    @property
    def certain(self) -> bool:
        """Whether the whole interval is above zero."""
        least = 0 if self.images >= _AMPLE_IMAGES else max(self.change.value / 2, 0)
        return self.images >= FEWEST_IMAGES and not self.mismatch and self.change.low > least

    @property
    def enough(self) -> bool:
        """On a few hundred images AP's interval is too wide to show a real gain, so the ranking may vouch."""
        vouched = self.images >= _AMPLE_IMAGES and not self.mismatch and self.ranking_z > _SURE_Z
        return self.certain or (vouched and self.change.value > 0)

    @property
    def more_images(self) -> int:
        """Roughly how many more would show the gain seen, or else half a point; 0 if that is ruled out."""
        half_width = (self.change.high - self.change.low) / 2
        if self.images < FEWEST_IMAGES or not half_width >= 0:
            return 300
        seen = self.change.value > _GAIN_WORTH_FINDING / 5
        if not seen and self.change.high <= _GAIN_WORTH_FINDING * (self.images >= 1000):
            return 0
        needed = self.images * (half_width / (self.change.value if seen else _GAIN_WORTH_FINDING)) ** 2
        more = max(needed - self.images, self.images / 2, 100)
        return int(float(f"{more:.1g}"))


def ranking_z(experiment: Experiment, rescored: Detections) -> float:
    """A steadier witness than AP that the same rows are ranked better within their classes.

    Each class keeps its set of calibrated scores, and hands them out again in the new order. The fall in
    squared error is a sum over images, so it has a plain standard error, and no rare class swings it.
    """
    before, after = experiment.match(experiment.detections), experiment.match(rescored)
    old, odds = experiment.detections, logit(experiment.detections.score)
    target = before.hit_share / np.maximum(before.counted_share, 1e-9)
    old_chance = sigmoid(calibrated(calibrate(odds, target, before.counted_share), odds))
    new_chance = np.empty(len(old))
    new_chance[after.order] = old_chance[best_first(old.label, old_chance)]

    def merit(matches: Matches, chance: np.ndarray) -> np.ndarray:
        hit = matches.hit_share + (1 - matches.counted_share) * (old_chance + new_chance) / 2
        return hit * chance - chance**2 / 2

    weight = rarity(before.objects)[old.label]
    by_image = np.bincount(
        old.image, weight * (merit(after, new_chance) - merit(before, old_chance)), len(old.images)
    )
    return float(by_image.mean() / (by_image.std() / np.sqrt(len(by_image)) + 1e-12))


def mismatch(experiment: Experiment) -> str:
    """How the truth fails to describe these detections' images, if it does.

    Against the wrong truth a model does raise AP, by learning where boxes happen to be. That helps nobody.
    """
    labels, truth = len(experiment.detections.labels), experiment.truth
    truth = truth.take_rows((truth.label < labels) & ~truth.crowd)
    detections = experiment.in_truth_labels(experiment.detections)
    best = detections.take_rows(np.sort(np.argsort(-detections.score, kind="stable")[: len(truth)]))
    random = np.random.default_rng(experiment.settings.seed)

    def hits(truth: Truth, found: Detections = best) -> int:
        return int(np.count_nonzero(match(truth, found, "voc07", areas=False).hit))

    real, on_other_images = hits(truth), hits(truth.take_images(random.permutation(len(truth.images))))
    if real <= 2 * on_other_images + 3 and real < 0.3 * len(best):
        return "The best ones find its objects hardly more often than they find those of other images."
    any_label = hits(replace(truth, label=0 * truth.label), replace(best, label=0 * best.label))
    by_chance = hits(replace(truth, label=random.permutation(truth.label)))
    if real < 0.8 * any_label and real - by_chance < 0.2 * (any_label - by_chance):
        return "The best ones find its objects, but agree with their labels hardly more often than chance."
    return ""
