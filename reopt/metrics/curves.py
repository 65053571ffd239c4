"""Precision against recall at IoU 0.5: at one score threshold, and as a curve for each class."""

from dataclasses import dataclass

import numpy as np

from reopt.metrics.matching import Matches
from reopt.support.arrays import Bools, Floats

RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class OperatingPoint:
    """What a user who keeps the boxes at or above `threshold` gets, over all classes. NaN is undefined."""

    threshold: float
    boxes: int
    precision: float
    recall: float


def at_threshold(matches: Matches, threshold: float, among: Bools | None = None) -> OperatingPoint:
    """Precision and recall at IoU 0.5 of the rows that score `threshold` or more, on the marked images."""
    kept, wanted = matches.detections.score >= threshold, matches.counts[:, 0]
    if among is not None:
        kept, wanted = kept & among[matches.detections.image], wanted & among[matches.truth.image]
    hits, counted = (np.count_nonzero(mask[kept] & 1) for mask in (matches.hit, matches.counted))
    precision, recall = (float(hits / total) if total else np.nan for total in (counted, wanted.sum()))
    return OperatingPoint(threshold, int(kept.sum()), precision, recall)


def pr_curves(matches: Matches) -> Floats:
    """Interpolated precision at IoU 0.5, as classes × `RECALLS`. A class without objects has NaN."""
    curves = np.full((len(matches.objects), len(RECALLS)), np.nan)
    for label in np.flatnonzero(matches.objects):
        rows = matches.order[matches.class_offsets[label] : matches.class_offsets[label + 1]]
        places = np.flatnonzero(matches.hit[rows[matches.counted[rows] & 1 > 0]] & 1) + 1
        found = np.arange(1, len(places) + 1)
        envelope = np.maximum.accumulate(np.append(found / places, 0)[::-1])[::-1]
        curves[label] = envelope[np.searchsorted(found / matches.objects[label], RECALLS)]
    return curves
