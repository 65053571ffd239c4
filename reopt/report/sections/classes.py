"""Each class: its figures, its errors, and its curve of precision against recall."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.collections import LineCollection

from reopt.diagnosis.advice import CAUSES
from reopt.diagnosis.diagnosis import Diagnosis
from reopt.metrics import by_class, points, pr_curves
from reopt.metrics.curves import RECALLS
from reopt.report import drawing
from reopt.report.drawing import BLUE, MUTED
from reopt.support.arrays import Floats
from reopt.support.wording import some

_NAMED = 4


@dataclass(frozen=True)
class ClassRow:
    """One class with objects. Without a baseline, its gains are 0."""

    name: str
    curve: int
    """Its place among the curves, after their mean."""
    objects: int
    remarks: str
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


def classes_part(diagnosis: Diagnosis, thresholds: Floats | None = None) -> Classes | None:
    """None where there is no object at all. `thresholds` are a model's, for the truth's first classes."""
    after, before = diagnosis.matches, diagnosis.before.matches if diagnosis.before else None
    present = np.flatnonzero(after.objects)
    if not len(present):
        return None
    was, now = by_class(before or after), by_class(after)
    figures = []
    for metric in ("AP", after.protocol.recall_name):
        figures += [now[metric], now[metric] - was[metric]]
    names, remarks = after.truth.labels.names, _remarks(diagnosis, thresholds)
    rows = [
        ClassRow(
            names[label],
            curve,
            after.objects[label],
            " ".join(remarks[names[label]]),
            *(each[label] for each in figures),
        )
        for curve, label in enumerate(present, 1)
    ]
    rows.sort(key=lambda row: (-row.ap_gain, -row.ap))
    curves = _curves(pr_curves(before)[present] if before else None, pr_curves(after)[present])
    return Classes(rows, len(after.objects) - len(present), before is not None, curves)


def _remarks(diagnosis: Diagnosis, thresholds: Floats | None) -> dict[str, list[str]]:
    """Sentences on each class: its costliest error, what it is taken for, and where a model cuts it."""
    names, by_kind = diagnosis.matches.truth.labels.names, diagnosis.errors.lost_by_class
    remarks, taken_for = defaultdict(list), defaultdict(list)
    for name, lost in zip(names, np.nan_to_num(np.column_stack(list(by_kind.values()))), strict=True):
        if lost.max() > 0:
            cause = CAUSES[list(by_kind)[lost.argmax()]].capitalize()
            remarks[name].append(f"{cause} cost it most: {points(lost.max())} AP50.")
    for name, other, count in diagnosis.confusions:
        taken_for[name].append(f"{other} ({count:,})")
    for name, others in taken_for.items():
        remarks[name].append(f"It is taken for {some(others, _NAMED)}.")
    for name, least in zip(names, () if thresholds is None else thresholds, strict=False):
        remarks[name].append(
            f"The model keeps {f'its boxes from {least:.3g} up' if least <= 1 else 'none of its boxes'}."
        )
    return remarks


def _curves(before: Floats | None, after: Floats) -> Markup:
    """Every class's curve on one pair of axes. The page shows one at a time, starting with their mean."""
    figure, axes = drawing.chart("Recall", "Precision at IoU 0.5")
    for name, curves, colour, dashes in (("Before", before, MUTED, (0, (3, 2))), ("After", after, BLUE, "-")):
        if curves is None:
            continue
        lines = [_corners(curve) for curve in (curves.mean(axis=0), *curves)]
        label = name if before is not None else "Detector"
        style: dict[str, Any] = {"colors": colour, "linestyles": dashes, "zorder": 3 + (name == "Before")}
        axes.add_collection(LineCollection(lines, label=label, gid=f"curves-{name.lower()}", **style))
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    drawing.legend_above(axes)
    return drawing.inline(figure, "Precision against recall for the chosen class")


def _corners(curve: Floats) -> Floats:
    """The curve without the points inside its flat stretches."""
    kept = np.concatenate([[True], curve[:-2] != curve[2:], [True]])
    return np.column_stack([RECALLS, curve])[kept]
