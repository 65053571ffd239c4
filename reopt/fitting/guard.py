"""Whether the evidence is enough to change anyone's detections."""

from dataclasses import dataclass, replace

import numpy as np

from reopt.data.detections import Detections
from reopt.data.nearest import nearest_objects
from reopt.data.overlap import paired_iou
from reopt.data.ranking import best_first
from reopt.fitting.experiment import Experiment
from reopt.methods.learners.calibration import calibrated, fit_line
from reopt.methods.learners.outcomes import class_weights
from reopt.metrics import Change, Protocol
from reopt.support.arrays import Floats, Ints
from reopt.support.odds import logit, sigmoid

FEWEST_SCENES = 30
_AMPLE_SCENES = 100
"""On a few dozen scenes a bootstrap interval is too narrow, so a gain must clear twice its margin."""
_SURE_Z = 2.0
"""Chance alone gets this far once in forty times."""


@dataclass(frozen=True)
class Evidence:
    """What held-out images say about the whole procedure."""

    images: int
    scenes: int
    rows: int
    change: Change
    ranking_z: float
    """By how many standard errors hits rose within their classes; 0 where that was not measured."""
    fault: str = ""
    """What is wrong with the truth, if anything."""

    @property
    def certain(self) -> bool:
        """Whether the whole interval is above zero."""
        least = 0 if self.scenes >= _AMPLE_SCENES else max(self.change.value / 2, 0)
        return self.scenes >= FEWEST_SCENES and not self.fault and self.change.low > least

    @property
    def enough(self) -> bool:
        """On a few hundred scenes AP's interval is too wide to show a gain, so `ranking_z` counts too."""
        ranked_better = self.scenes >= _AMPLE_SCENES and not self.fault and self.ranking_z > _SURE_Z
        return self.certain or (ranked_better and self.change.value > 0)


def ranking_z(experiment: Experiment, rescored: Detections) -> float:
    """A steadier test than AP's that the baseline's rows are ranked better within their classes.

    Each class keeps its set of calibrated scores, and hands them out again in the new order. This is the
    score test that rows which rose are hits more often than their old score said, and those that fell less
    often. It counts as 0 unless the squared error fell too. No rare class swings it, as one does AP.
    """
    old = experiment.detections
    position = np.argsort(rescored.row, kind="stable")[np.argsort(np.argsort(old.row, kind="stable"))]
    before, after = experiment.match(old), experiment.match(replace(old, score=rescored.score[position]))
    log_odds, target = logit(old.score), before.hit_share / np.maximum(before.counted_share, 1e-9)
    old_chance = sigmoid(calibrated(fit_line(log_odds, target, before.counted_share), log_odds))
    new_chance = np.empty(len(old))
    new_chance[after.order] = old_chance[best_first(old.label, old_chance)]

    middle = (old_chance + new_chance) / 2
    hit_before, hit_after = (each.hit_share + (1 - each.counted_share) * middle for each in (before, after))
    weight, shift = class_weights(before.objects)[old.label], new_chance - old_chance
    fall_in_error = hit_after * new_chance - hit_before * old_chance - middle * shift
    if weight @ fall_in_error <= 0:
        return 0.0
    return _z(experiment, old.image, weight * (fall_in_error + shift**2 / 2))


def moving_helps(experiment: Experiment, still: Detections, moved: Detections) -> bool:
    """Whether AP rose, and the objects' best boxes pass more IoU thresholds, beyond chance."""
    truth = experiment.truth[~experiment.truth.crowd]
    if experiment.scenes < FEWEST_SCENES or not np.array_equal(still.row, moved.row):
        return False
    nearest, overlap = nearest_objects(still, truth, same_label=True)
    rows = np.flatnonzero(overlap >= 0.4)
    rows = rows[best_first(nearest[rows], still.score[rows])]
    rows = rows[np.unique(nearest[rows], return_index=True)[1]]
    ious = Protocol.for_truth(truth, experiment.settings.protocol).ious
    after = paired_iou(moved.xywh[rows], truth.xywh[nearest[rows]])
    passed = np.searchsorted(ious, after, "right") - np.searchsorted(ious, overlap[rows], "right")
    weight = class_weights(np.bincount(truth.label, minlength=len(truth.labels)))[still.label[rows]]
    return _z(experiment, still.image[rows], weight * passed) > _SURE_Z and experiment.ap(
        moved
    ) > experiment.ap(still)


def _z(experiment: Experiment, image: Ints, gains: Floats) -> float:
    """The mean gain of a scene, in its standard errors."""
    by_scene = np.bincount(experiment.groups[image], gains, experiment.scenes)
    return float(by_scene.mean() / (by_scene.std() / np.sqrt(len(by_scene)) + 1e-12))
