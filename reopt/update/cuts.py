"""Dropping the weakest rows of each image."""

import numpy as np

from reopt.detections import Detections
from reopt.ranking import ranks_in_image


def cut(detections: Detections, top: int | None = None, min_score: float | None = None) -> Detections:
    """Each image's `top` best rows among those that score `min_score` or more. Ties go to the earlier row."""
    if top is None and min_score is None:
        return detections
    kept = np.ones(len(detections), bool) if min_score is None else detections.score >= min_score
    if top is not None and np.diff(detections.offsets).max(initial=0) > top:
        kept &= ranks_in_image(detections, detections.score) < top
    return detections if kept.all() else detections.take_rows(kept)
