"""Batches whose class ids are all known to a model, but stand for other classes than in its fit."""

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.join import ROWS_TO_TELL
from reopt.data.labels import Labels
from reopt.data.names import normalise
from reopt.model.detector import Detector
from reopt.support.errors import InputError

_CLASSES_TO_TELL = 6
_ALIKE, _FAR_MORE_ALIKE = 0.7, 0.4
_USUAL_SHARE = 0.7


def refuse_shifted(detector: Detector, detections: Detections) -> None:
    """Raise if the id at one end is unused, and each class is about as common as its neighbour was.

    `detections` are under the detector's labels.
    """
    ids, fitted = np.array(detector.labels.ids), detector.habits.rows_by_label if detector.habits else ()
    if len(detections) < ROWS_TO_TELL or len(fitted) < _CLASSES_TO_TELL or ids.min() < 0:
        return
    order = np.argsort(ids)
    then, now = np.log1p(fitted)[order], np.log1p(np.bincount(detections.label, minlength=len(ids)))[order]
    for step, how in ((1, "high"), (-1, "low")):
        before, after = then[::step], now[::step]
        least = max(_ALIKE, _correlation(before[1:], after[1:]) + _FAR_MORE_ALIKE)
        if after[0] == 0 and _correlation(before[:-1], after[1:]) > least:
            raise InputError(
                detections.origin,
                f"by how common each class is, its ids are off by one from those of the fit, too {how}. "
                "Give the detector's --labels. If nothing but the scene has changed, give --no-check.",
            )


def refuse_translated(detector: Detector, detections: Detections, output: Labels) -> None:
    """Raise if a batch has only the ids of a model's `output`, where its detector also gave many others."""
    if len(detections) < ROWS_TO_TELL or not (detector.habits and detector.habits.rows_by_label):
        return
    own, given = detections.labels, dict(zip(output.ids, map(normalise, output.names), strict=True))
    used = {own.ids[at]: normalise(own.names[at]) for at in np.unique(detections.label).tolist()}
    if len(used) < 2 or min(used) < 0 or not used.keys() <= given.keys() or used.items() <= given.items():
        return
    rows = np.array(detector.habits.rows_by_label)
    if rows[np.isin(detector.labels.ids, output.ids)].sum() < _USUAL_SHARE * rows.sum():
        raise InputError(
            detections.origin,
            "has only the class ids that the model's map leads to, so it seems to be translated already. "
            "Give the detector's own output, which the model translates itself. If this is that, give "
            "--no-check.",
        )


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0
