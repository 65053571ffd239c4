"""Precision against recall at IoU 0.5: at one score threshold, and as a curve for each class."""

import math
from dataclasses import dataclass

import numpy as np

from reopt.metrics.matching import Matches
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.errors import SettingError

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


def resampled_at(matches: Matches, threshold: float, weights: Ints) -> dict[str, Floats]:
    """`precision` and `recall` under each column of `weights`, as `resampled` gives the other metrics."""
    found, kept = matches.detections, matches.detections.score >= threshold
    of_images = [found.image[kept & (mask & 1 > 0)] for mask in (matches.hit, matches.counted)]
    of_images.append(matches.truth.image[matches.counts[:, 0]])
    counts = np.array([np.bincount(each, minlength=len(weights)) for each in of_images])
    hits, boxes, objects = np.einsum("ki,ij->kj", counts, weights)  # `@` would widen all the weights at once.
    with np.errstate(invalid="ignore"):
        return {"precision": hits / boxes, "recall": hits / objects}


def best_threshold(matches: Matches) -> float:
    """The score with the best F1 over all classes, rounded down to a few digits. Without a hit, it is 0."""
    counted = matches.counted & 1 > 0
    scores, tie = np.unique(-matches.detections.score[counted], return_inverse=True)
    hits, boxes = (np.cumsum(np.bincount(tie, each)) for each in (matches.hit[counted] & 1, None))
    if not hits.any() or not (best := -float(scores[np.argmax(hits / (boxes + matches.objects.sum()))])):
        return 0.0
    digits = 3 if 0.9 < best < 1 else 1 - math.floor(math.log10(abs(best)))
    nearest = round(best, digits)
    return nearest if nearest <= best else round(nearest - 10.0**-digits, digits)


def refuse_unusable_threshold(threshold: float | None) -> None:
    """Raise unless it is a number. Scores may lie outside 0 to 1, and so may a threshold."""
    if threshold is not None and not math.isfinite(threshold):
        raise SettingError(f"--threshold is {threshold}. It must be a score, such as 0.5.")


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
