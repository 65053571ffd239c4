"""How the scores moved."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import StrMethodFormatter

from reopt.metrics.movement import Movement, moved_rows
from reopt.report import drawing
from reopt.report.drawing import BLUE, INK, ORANGE
from reopt.report.paired import Paired
from reopt.support.arrays import Bools, Floats

_DOTS = 4000


@dataclass(frozen=True)
class Scores:
    """Nies's statistics, and two charts of the same rows."""

    statistics: Movement
    relabelled: int
    histogram: Markup
    scatter: Markup


def scores_part(paired: Paired) -> Scores | None:
    """None where no boxes pair up."""
    before, after = paired.before, paired.after
    old, new = moved_rows(after.detections, paired.partner)
    if not len(new):
        return None
    was, now = before.detections.score[old], after.detections.score[new]
    counted = after.counted[new] & 1 > 0
    hit = (after.hit[new] & 1 > 0)[counted]
    return Scores(
        Movement.of(now - was),
        int((before.detections.label[old] != after.detections.label[new]).sum()),
        _change_histogram((now - was)[counted], hit),
        _before_against_after(was[counted], now[counted], hit),
    )


def _kinds(hit: Bools) -> list[tuple[str, Bools, str]]:
    return [("False positives", ~hit, ORANGE), ("True positives", hit, BLUE)]


def _change_histogram(change: Floats, hit: Bools) -> Markup:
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


def _before_against_after(before: Floats, after: Floats, hit: Bools) -> Markup:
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
