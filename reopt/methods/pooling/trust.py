"""How far each detector's word, and each label that a map brings in, can be trusted."""

from dataclasses import dataclass

import numpy as np

from reopt.data.nearest import nearest_objects
from reopt.methods.learners.calibration import calibrated, fit_line, fit_offsets
from reopt.methods.pooling.sources import COLUMN, Sources
from reopt.methods.training_set import TrainingSet
from reopt.support.arrays import Floats, Ints
from reopt.support.odds import logit, sigmoid

_ROUNDS = 2
_LEAST_SLOPE = 0.05
_CHANNEL_SHRINKAGE, _LABEL_SHRINKAGE, _SOURCE_SHRINKAGE = 0.1, 3.0, 0.7


@dataclass(frozen=True, eq=False)
class Trust:
    """A calibration for each detector, and an offset in log-odds for each source."""

    lines: Floats
    """Detectors × 3."""
    offsets: Floats

    def chance(self, sources: Sources, source: Ints, score: Floats) -> Floats:
        """Each row's chance of lying well on an object of its label."""
        return sigmoid(
            calibrated(self.lines[sources.detector[source]].T, logit(score)) + self.offsets[source]
        )


def fit_trust(training: TrainingSet, sources: Sources) -> Trust:
    """Learn from gathered rows. Two rows on one object are both right: merging settles that later."""
    found, matches = training.detections, training.match(training.detections)
    overlap = nearest_objects(found, training.objects, same_label=True)[1]
    target = np.searchsorted(matches.protocol.ious, overlap, "right") / len(matches.protocol.ious)
    weight = (matches.counted > 0) * training.independence[found.image]
    source, log_odds = found.extra[COLUMN], logit(found.score)
    detector, channels = sources.detector[source], sources.channel.max() + 1
    # A map's word with few rows leans on the other words for its label, and those on their channel.
    # Group 0 is for the sources that a level leaves alone.
    levels = [
        (1 + sources.channel, _CHANNEL_SHRINKAGE),
        (sources.by_map * (1 + sources.label * channels + sources.channel), _LABEL_SHRINKAGE),
        (sources.by_map * (1 + np.arange(len(sources))), _SOURCE_SHRINKAGE),
    ]
    lines, offsets = np.zeros((sources.detector.max() + 1, 3)), np.zeros(len(sources))
    for _ in range(_ROUNDS):
        for at in range(len(lines)):
            its = detector == at
            intercept, slope, bend = fit_line(log_odds[its], target[its], weight[its], offsets[source[its]])
            slope = max(slope, _LEAST_SLOPE)  # A higher score never counts for less.
            lines[at] = intercept, slope, max(bend, _LEAST_SLOPE - slope)
        base, offsets = calibrated(lines[detector].T, log_odds), np.zeros(len(sources))
        for group, shrinkage in levels:
            its = group[source]
            offsets += fit_offsets(
                base + offsets[source], target, weight * (its > 0), its, group.max() + 1, shrinkage
            )[group]
    return Trust(lines.astype(np.float32).astype(float), offsets.astype(np.float16).astype(float))
