"""Which rows may be re-scored: the cuts, and the range of scores."""

import numpy as np

from reopt.data.detections import Detections
from reopt.data.ranking import ranks_in_image
from reopt.support.errors import InputError


def cut(detections: Detections, top: int | None = None, min_score: float | None = None) -> Detections:
    """Each image's `top` best rows among those that score `min_score` or more. Ties go to the earlier row."""
    if top is None and min_score is None:
        return detections
    kept = np.ones(len(detections), bool) if min_score is None else detections.score >= min_score
    if top is not None and np.diff(detections.offsets).max(initial=0) > top:
        kept &= ranks_in_image(detections, detections.score) < top
    return detections if kept.all() else detections.take_rows(kept)


def refuse_improbable(detections: Detections) -> None:
    """Raise unless every score and probability lies from 0 to 1."""
    for what, values in (("score", detections.score), ("probability", detections.probabilities)):
        if values is None or (values.min(initial=0) >= 0 and values.max(initial=0) <= 1):
            continue
        at = tuple(np.argwhere(~((values >= 0) & (values <= 1)))[0])
        raise InputError(
            detections.origin,
            f"the {what} is {values[at]:g}. Re-scoring treats scores as probabilities, from 0 to 1: "
            "divide percentages by 100, or pass logits through a sigmoid.",
            detections.where(at[0]),
        )
