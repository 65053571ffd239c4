"""Fitting a working point on held-out scores, and measuring it on folds that had no say in it."""

import numpy as np

from reopt.data.detections import Detections
from reopt.fitting.experiment import Experiment
from reopt.fitting.folds import NO_FOLD
from reopt.fitting.result import Shipped
from reopt.methods.working_point import HitChance, WorkingPoint
from reopt.metrics import Change
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.errors import SettingError

_BINS = np.linspace(0.1, 1, 10)[:-1]


class _Rows:
    """Those that count at IoU 0.5."""

    def __init__(self, experiment: Experiment, detections: Detections) -> None:
        matches = experiment.match(detections)
        counted = matches.counted & 1 > 0
        self.score, self.label = detections.score[counted], detections.label[counted]
        self.image = detections.image[counted]
        self.hit, self.objects = (matches.hit[counted] & 1).astype(float), int(matches.objects.sum())
        self.fold: Ints = experiment.folds.of_image[self.image, 0]


def fit_working_point(
    experiment: Experiment, held_out: Detections, calibrated: bool
) -> tuple[WorkingPoint, Shipped] | None:
    """For the held-out scores of a model, or the baseline's own. None if too few of their rows count."""
    rows, labels, precision = _Rows(experiment, held_out), len(held_out.labels), experiment.settings.precision
    if len(np.unique(rows.fold)) < 2:
        return None

    def hit_chance(chosen: Bools | slice) -> HitChance:
        return HitChance.fit(rows.score[chosen], rows.label[chosen], labels, rows.hit[chosen])

    chance, final = np.empty(len(rows.hit)), hit_chance(slice(None))
    for fold in experiment.folds.others(NO_FOLD):
        its = rows.fold == fold
        chance[its] = hit_chance(~its)(rows.score[its], rows.label[its])
    error = calibration_error(chance, rows.hit) if calibrated else None
    if precision is None:
        return WorkingPoint(final), Shipped(calibration_error=error)

    if np.isinf(least := _least_reaching(chance, rows.hit, precision)):
        raise SettingError(
            f"No threshold can be shown to reach --precision {precision:g} on these images. "
            "Ask for less, or label more images."
        )
    thresholds = np.full(labels, least) if calibrated else final.scores_at(least)
    kept, plain = _kept(rows, chance, precision), _Rows(experiment, experiment.detections)
    plain_kept = _kept(plain, plain.score, precision)
    hits, boxes = (
        np.bincount(rows.image[kept], each, len(experiment.groups)) @ experiment.draws
        for each in (rows.hit[kept], None)
    )
    with np.errstate(invalid="ignore"):
        reached = Change.between(np.zeros(len(hits)), hits / boxes)
    lost = np.setdiff1d(rows.label[rows.hit > 0], rows.label[final(rows.score, rows.label) >= least])
    found, found_plainly = int(rows.hit[kept].sum()), int(plain.hit[plain_kept].sum())
    shipped = Shipped(
        error, reached, found, found_plainly, rows.objects, held_out.labels.take(lost.tolist()).names
    )
    return WorkingPoint(final if calibrated else None, thresholds), shipped


def calibration_error(chance: Floats, hit: Floats) -> float:
    """The expected calibration error, in bins of 0.1 from 0.1 up."""
    bins = np.digitize(chance, _BINS)
    return float(np.abs(np.bincount(bins, hit - chance, 2))[1:].sum() / max(np.count_nonzero(bins), 1))


def _least_reaching(value: Floats, hit: Floats, precision: float) -> float:
    """The lowest threshold on `value` whose rows have this precision; infinite if there is none."""
    values, tie = np.unique(-value, return_inverse=True)
    rows = np.cumsum(np.bincount(tie))
    # Fewer rows than would hold one miss show nothing.
    reached = (np.cumsum(np.bincount(tie, hit)) >= precision * rows) & (rows * (1 - precision) >= 1 - 1e-9)
    return float(-values[reached][-1]) if reached.any() else np.inf


def _kept(rows: _Rows, value: Floats, precision: float) -> Bools:
    """The rows of each fold that pass the threshold which the other folds set."""
    kept = np.zeros(len(value), bool)
    for its in (rows.fold == fold for fold in np.unique(rows.fold)):
        kept[its] = value[its] >= _least_reaching(value[~its], rows.hit[~its], precision)
    return kept
