"""The papers' update as ε varies."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from reopt.fitting.result import FitResult, Sweep
from reopt.report import drawing
from reopt.report.drawing import FAINT, INK
from reopt.support.arrays import Floats

_NEAR_POINTS = 3


def sweep_charts(result: FitResult) -> list[Markup]:
    """Two charts, or none if the fit made no sweep."""
    if not result.sweeps:
        return []
    ap, recall = (result.detector.metrics[name] for name in ("AP", result.recall_name))
    return [
        _ap_against_recall(result.sweeps, ap, recall, result.recall_name),
        _ap_by_epsilon(result.sweeps, ap),
    ]


def _ap_against_recall(sweeps: Sequence[Sweep], ap: float, recall: float, recall_name: str) -> Markup:
    """Each matrix's path as ε varies, around the detector's own figures."""
    figure, axes = drawing.chart(f"Recall ({recall_name})", "AP", math.ceil(len(sweeps) / 3))
    _series(axes, sweeps, [100 * np.array(sweep.recall) for sweep in sweeps])
    point = (100 * recall, 100 * ap)
    axes.plot(*point, "o", color=INK, markersize=8, markeredgecolor="white", zorder=5)
    axes.annotate("detector", point, (-8, 7), textcoords="offset points", ha="right", size=12)
    # The extremes of ε can lose tens of points, and would crowd the part that matters into a corner.
    spots = 100 * np.vstack([np.column_stack([sweep.recall, sweep.ap]) for sweep in sweeps])
    near = np.vstack([point, spots[spots[:, 1] >= min(point[1] - _NEAR_POINTS, np.median(spots[:, 1]))]])
    low, high = near.min(axis=0), near.max(axis=0)
    room = 0.12 * np.maximum(high - low, 0.1)
    if np.isfinite(room).all():
        axes.set(xlim=(low[0] - room[0], high[0] + room[0]), ylim=(low[1] - room[1], high[1] + room[1]))
    axes.locator_params(nbins=6)
    return drawing.inline(figure, "AP against recall as epsilon varies")


def _ap_by_epsilon(sweeps: Sequence[Sweep], ap: float) -> Markup:
    """AP as ε varies, with the detector's as a level line."""
    figure, axes = drawing.chart("ε  (1 leaves the scores as they are)", "AP", math.ceil(len(sweeps) / 3))
    _series(axes, sweeps, [sweep.epsilon for sweep in sweeps])
    axes.axhline(100 * ap, color=INK, linewidth=1, linestyle=(0, (4, 3)))
    axes.annotate("detector", (0, 100 * ap), (6, 6), textcoords="offset points", size=12)
    axes.set(xlim=(0, 2), xticks=[0, 0.5, 1, 1.5, 2])
    axes.margins(y=0.12)
    return drawing.inline(figure, "AP as epsilon varies")


def _series(axes: Axes, sweeps: Sequence[Sweep], across: Sequence[Floats | list[float]]) -> None:
    for number, (sweep, x) in enumerate(zip(sweeps, across, strict=True)):
        style = number % len(drawing.SERIES)
        colour = FAINT if sweep.name == "identity" else drawing.SERIES[style]
        look: dict[str, Any] = {
            "color": colour,
            "marker": drawing.MARKERS[style],
            "markersize": 5,
            "linewidth": 1.5,
        }
        spots, epsilon = np.array([x, 100 * np.array(sweep.ap)]), np.array(sweep.epsilon)
        name = " " + drawing.short(sweep.name, 12)  # Matplotlib hides a label that starts with "_".
        axes.plot(*spots[:, epsilon <= 1], label=name, **look)
        axes.plot(*spots[:, epsilon >= 1], linestyle=(0, (3, 2)), markerfacecolor="white", **look)
    drawing.legend_above(axes, 2 if len(sweeps) == 4 else 3)
