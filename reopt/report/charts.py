"""Charts of results: precision against recall, the ε sweep, and how scores moved."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import StrMethodFormatter

from reopt.metrics.curves import RECALLS
from reopt.report import drawing
from reopt.report.drawing import BLUE, FAINT, INK, MUTED, ORANGE
from reopt.support.arrays import Bools, Floats

if TYPE_CHECKING:
    from reopt.fitting.result import Sweep

_DOTS = 4000
_NEAR_POINTS = 3


def class_curves(before: Floats | None, after: Floats) -> Markup:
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


def ap_against_recall(sweeps: Sequence["Sweep"], ap: float, recall: float, recall_name: str) -> Markup:
    """Each matrix's path as ε varies, around the detector's own figures."""
    figure, axes = drawing.chart(f"Recall ({recall_name})", "AP", math.ceil(len(sweeps) / 3))
    _series(axes, sweeps, [100 * np.array(sweep.recall) for sweep in sweeps])
    point = (100 * recall, 100 * ap)
    axes.plot(*point, "o", color=INK, markersize=8, markeredgecolor="white", zorder=5)
    axes.annotate("detector", point, (-8, 7), textcoords="offset points", ha="right", size=11)
    # The extremes of ε can lose tens of points, and would crowd the part that matters into a corner.
    spots = 100 * np.vstack([np.column_stack([sweep.recall, sweep.ap]) for sweep in sweeps])
    near = np.vstack([point, spots[spots[:, 1] >= min(point[1] - _NEAR_POINTS, np.median(spots[:, 1]))]])
    low, high = near.min(axis=0), near.max(axis=0)
    room = 0.12 * np.maximum(high - low, 0.1)
    if np.isfinite(room).all():
        axes.set(xlim=(low[0] - room[0], high[0] + room[0]), ylim=(low[1] - room[1], high[1] + room[1]))
    axes.locator_params(nbins=6)
    return drawing.inline(figure, "AP against recall as epsilon varies")


def ap_by_epsilon(sweeps: Sequence["Sweep"], ap: float) -> Markup:
    """AP as ε varies, with the detector's as a level line."""
    figure, axes = drawing.chart("ε  (1 leaves the scores as they are)", "AP", math.ceil(len(sweeps) / 3))
    _series(axes, sweeps, [sweep.epsilon for sweep in sweeps])
    axes.axhline(100 * ap, color=INK, linewidth=1, linestyle=(0, (4, 3)))
    axes.annotate("detector", (0, 100 * ap), (6, 6), textcoords="offset points", size=11)
    axes.set(xlim=(0, 2), xticks=[0, 0.5, 1, 1.5, 2])
    axes.margins(y=0.12)
    return drawing.inline(figure, "AP as epsilon varies")


def _series(axes: Axes, sweeps: Sequence["Sweep"], across: Sequence[Floats | list[float]]) -> None:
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


def _kinds(hit: Bools) -> list[tuple[str, Bools, str]]:
    return [("False positives", ~hit, ORANGE), ("True positives", hit, BLUE)]


def change_histogram(change: Floats, hit: Bools) -> Markup:
    """How far true and false positives moved."""
    figure, axes = drawing.chart("Change in score", "Boxes")
    reach = float(np.abs(change).max(initial=0.01))
    edges = np.linspace(-reach, reach, 42)
    tallest = 1
    for name, rows, colour in _kinds(hit):
        counts = np.histogram(change[rows], edges)[0]
        tallest = max(tallest, counts.max())
        axes.stairs(counts, edges, fill=True, color=colour, alpha=0.12, linewidth=0)
        axes.stairs(counts, edges, color=colour, linewidth=1.8, label=name)
    axes.set(yscale="log", ylim=(0.7, max(2 * tallest, 12)), xlim=(-reach, reach))
    axes.minorticks_off()
    axes.locator_params("x", nbins=6)
    axes.yaxis.set_major_formatter(lambda count, _: f"{count / 1000:g}k" if count >= 1000 else f"{count:g}")
    drawing.legend_above(axes)
    return drawing.inline(figure, "A histogram of the change in score")


def before_against_after(before: Floats, after: Floats, hit: Bools) -> Markup:
    """A sample of boxes, each as a dot."""
    figure, axes = drawing.chart("Score before", "Score after")
    random = np.random.default_rng(0)
    for name, rows, colour in _kinds(hit):
        some = random.permutation(np.flatnonzero(rows))[: _DOTS // 2]
        axes.plot(
            before[some], after[some], ".", markersize=3.5, mew=0, color=colour, alpha=0.5, rasterized=True
        )
        axes.plot([], [], "o", markersize=6, color=colour, label=name)
    axes.axline((0, 0), (1, 1), color=INK, linewidth=1, linestyle=(0, (4, 3)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    drawing.legend_above(axes)
    return drawing.inline(figure, "Each box's score after against its score before")
