"""A detector as a model knows it, and the refusal of input on which the model could do harm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reopt.data.detections import Detections
from reopt.data.labels import Labels
from reopt.model.habits import Habits
from reopt.support.arrays import Floats
from reopt.support.errors import InputError
from reopt.support.odds import logit

IMAGES_TO_TELL = 30
_RARE_CHANCE = 1e-6
_PERCENTS = np.linspace(0, 1, 101)
_SCORE_BINS = np.arange(-7.0, 9.0, 0.75)
"""In log-odds."""


@dataclass(frozen=True, eq=False)
class Detector:
    """Its classes, with the ids that its files use, and what its output was like in the fit."""

    name: str
    labels: Labels
    scores: Floats
    """Percentiles of all scores."""
    image_lows: Floats
    """Percentiles of each image's lowest score."""
    habits: Habits | None = None

    def __post_init__(self) -> None:
        if not self.scores.shape == self.image_lows.shape == _PERCENTS.shape:
            raise ValueError("the percentiles of the fitted scores are incomplete")
        if self.habits and len(self.habits.rows_by_label) not in (0, len(self.labels)):
            raise ValueError("its counts are of other labels")

    @classmethod
    def of(cls, name: str, detections: Detections) -> "Detector":
        """The detector that gave these rows."""
        if not len(detections):
            return cls(name, detections.labels, 0 * _PERCENTS, 0 * _PERCENTS)
        lows = np.minimum.reduceat(detections.score, np.unique(detections.offsets)[:-1])
        scores, image_lows = (np.quantile(each, _PERCENTS) for each in (detections.score, lows))
        return cls(name, detections.labels, scores, image_lows, Habits.of(detections))

    @cached_property
    def floor(self) -> float:
        """Rows below this are of a kind that the model never saw, so they sway no other."""
        return 0.8 * float(self.scores[0])

    @property
    def scored(self) -> bool:
        """False if all its boxes had the same score."""
        return bool(self.scores[0] < self.scores[-1])

    def check(self, detections: Detections) -> None:
        """Raise if a batch is plainly not this detector's, or not cut as in the fit."""
        self._refuse_unscored(detections)
        if np.count_nonzero(np.diff(detections.offsets)) < IMAGES_TO_TELL:
            return
        familiar = detections[detections.score >= self.floor]
        habits = Habits.of(familiar if len(familiar) else detections)
        # A higher cut changes the other habits too, and has a cure of its own.
        if habits.scored:
            self._refuse_high_cut(detections)
        if self.habits and (differences := list(habits.differences(self.habits))):
            raise InputError(
                detections.origin,
                f"this is another kind of output than {self.name}, on which the model was fitted: "
                f"{'; '.join(differences)}. Run the detector as it ran for the fit, or fit a model on output "
                "of this kind. If nothing but the scene has changed, give --no-check.",
            )

    def likelihood(self, detections: Detections) -> float:
        """How well the scores suit this detector: each image's mean log-probability, summed."""
        log_chance = self._log_histogram[np.digitize(logit(detections.score), _SCORE_BINS)]
        return float(log_chance @ (1 / np.diff(detections.offsets)[detections.image]))

    @cached_property
    def _log_histogram(self) -> Floats:
        counts = (
            np.bincount(np.digitize(logit(self.scores), _SCORE_BINS), minlength=len(_SCORE_BINS) + 1) + 0.1
        )
        return np.log(counts / counts.sum())

    def _refuse_unscored(self, detections: Detections) -> None:
        """Rows without scores are read as 1, and a few of those are enough to tell."""
        by_chance = max(float(np.mean(self.scores == 1)), 0.02) ** len(detections) > _RARE_CHANCE
        if self.scored and not by_chance and detections.score.min() == 1:
            raise InputError(
                detections.origin,
                f"this is another kind of output than {self.name}, on which the model was fitted: it has no "
                "scores, or all are 1. Save the detector's scores too, or fit on output without them.",
            )

    def _refuse_high_cut(self, detections: Detections) -> None:
        lowest, fitted = float(detections.score.min()), self.scores[0]
        images = np.count_nonzero(np.diff(detections.offsets))
        rows_lost, images_lower = np.mean(self.scores < lowest), np.mean(self.image_lows < lowest)
        much_higher = lowest > max(1.5 * fitted, fitted + 0.03) and rows_lost > 0.15
        by_chance = (1 - images_lower) ** images > _RARE_CHANCE
        if much_higher and not by_chance:
            cut = np.floor(lowest * 100) / 100
            raise InputError(
                detections.origin,
                f"its lowest score over {images:,} images is {lowest:.3g}, but the model was fitted on "
                f"scores down to {fitted:.2g} and relies on the weak boxes. Run the detector with that "
                f"threshold, or make a model for this one with `reopt fit --min-score {cut:g}`.",
            )
