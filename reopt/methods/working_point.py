"""What a user ships: scores that are the chance of a hit, or only the boxes that reach a precision."""

from dataclasses import dataclass

import numpy as np

from reopt.data.detections import Detections
from reopt.methods.learners.calibration import fit_offsets
from reopt.methods.scale import Scale
from reopt.support.arrays import Floats, Ints
from reopt.support.odds import sigmoid

_CLASS_SHRINKAGE = 5.0


@dataclass(frozen=True, eq=False)
class HitChance:
    """From a score to the chance of a hit at IoU 0.5. Within a class it rises strictly, so AP stays."""

    curve: Scale
    offsets: Floats
    """For each class, in log-odds. A rare class stays near 0."""

    @classmethod
    def fit(cls, score: Floats, label: Ints, labels: int, hit: Floats) -> "HitChance":
        """Fit it by centred isotonic regression (Oron and Flournoy, 2017), on at least one row."""
        from scipy.optimize import isotonic_regression

        values, tie, count = np.unique(score, return_inverse=True, return_counts=True)
        starts = isotonic_regression(np.bincount(tie, hit) / count, weights=count).blocks[:-1]
        rows, hits, total = (
            np.add.reduceat(each, starts) for each in (count, np.bincount(tie, hit), values * count)
        )
        # Half a hit and half a miss more keep the ends off 0 and 1.
        chance = isotonic_regression((hits + 0.5) / (rows + 1), weights=rows).x
        chance *= np.linspace(1 - 1e-3, 1, len(chance))
        knots = np.clip(total / rows, 1e-12, 1 - 1e-12)
        curve = Scale(np.array([0, *knots, 1]), np.array([chance[0] / 2, *chance, (1 + chance[-1]) / 2]))
        return cls(
            curve,
            fit_offsets(_log_odds(curve(score)), hit, np.ones(len(hit)), label, labels, _CLASS_SHRINKAGE),
        )

    def __call__(self, score: Floats, label: Ints) -> Floats:
        return sigmoid(_log_odds(self.curve(score)) + self.offsets[label])

    def scores_at(self, chance: float) -> Floats:
        """For each class, the score that has this chance; 2 where none has."""
        wanted = sigmoid(_log_odds(np.array(chance)) - self.offsets)
        return np.interp(wanted, self.curve.score, self.curve.raw, right=2)


def _log_odds(chance: Floats) -> Floats:
    chance = np.clip(chance, 1e-12, 1 - 1e-12)
    return np.log(chance / (1 - chance))


@dataclass(frozen=True, eq=False)
class WorkingPoint:
    """The last step of a model. Either part may be absent."""

    calibration: HitChance | None = None
    thresholds: Floats | None = None
    """For each class, the lowest score that is kept, after any calibration."""

    def calibrated(self, detections: Detections) -> Detections:
        """The first part."""
        if not self.calibration:
            return detections
        return detections.with_scores(self.calibration(detections.score, detections.label))

    def cut(self, detections: Detections) -> Detections:
        """The second."""
        if self.thresholds is None:
            return detections
        return detections[detections.score >= self.thresholds[detections.label]]
