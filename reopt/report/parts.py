"""The parts that a run's report shares with an evaluation's: classes, and how the scores moved."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from reopt.metrics import Matches, by_class, pr_curves
from reopt.metrics.movement import Movement, moved_rows
from reopt.report import charts


@dataclass(frozen=True)
class ClassRow:
    """One class with objects. Without a baseline, its gains are 0."""

    name: str
    curve: int
    """Its place among the curves, after their mean."""
    objects: int
    ap: float
    ap_gain: float
    recall: float
    recall_gain: float


@dataclass(frozen=True)
class Classes:
    """The table of classes, best gain first, and their curves."""

    rows: list[ClassRow]
    without_objects: int
    compared: bool
    curves: Markup


def classes_part(before: Matches | None, after: Matches) -> Classes | None:
    """None where there is no object at all."""
    present = np.flatnonzero(after.objects)
    if not len(present):
        return None
    was, now = by_class(before or after), by_class(after)
    figures = []
    for metric in ("AP", after.protocol.recall_name):
        figures += [now[metric], now[metric] - was[metric]]
    rows = [
        ClassRow(
            after.truth.labels.names[label], curve, after.objects[label], *(each[label] for each in figures)
        )
        for curve, label in enumerate(present, 1)
    ]
    rows.sort(key=lambda row: (-row.ap_gain, -row.ap))
    curves = charts.class_curves(pr_curves(before)[present] if before else None, pr_curves(after)[present])
    return Classes(rows, len(after.objects) - len(present), before is not None, curves)


@dataclass(frozen=True)
class Scores:
    """Nies's statistics, and two charts of the same rows."""

    statistics: Movement
    relabelled: int
    histogram: Markup
    scatter: Markup


def scores_part(before: Matches, after: Matches) -> Scores | None:
    """None where the two share no box."""
    old, new = moved_rows(before.detections, after.detections)
    if not len(new):
        return None
    was, now = before.detections.score[old], after.detections.score[new]
    counted = after.counted[new] & 1 > 0
    hit = (after.hit[new] & 1 > 0)[counted]
    return Scores(
        Movement.of(now - was),
        int((before.detections.label[old] != after.detections.label[new]).sum()),
        charts.change_histogram((now - was)[counted], hit),
        charts.before_against_after(was[counted], now[counted], hit),
    )
