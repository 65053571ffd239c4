"""Pictures of S."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from reopt.data.similarity import Similarity
from reopt.report import drawing
from reopt.report.drawing import MUTED
from reopt.report.strengths import (
    MOST_NAMED,
    SOME,
    between_labels,
    clustered,
    colour_scale,
    joiner,
    named_labels,
    strongest_pairs,
)
from reopt.support.arrays import Floats, Ints

_OVERVIEW_CELLS = 310
_BLUES = ["#f3f6fa", "#a9cbe8", "#3d8bcb", "#0b4f96", "#0a1f44"]
_SHADES = LinearSegmentedColormap.from_list("shades", _BLUES, 64).with_extremes(bad="#fbfcfd")


def _cells(figure: Figure, box: tuple[float, float, float], cells: Floats, scale: Normalize) -> Any:
    """Square cells at (left, bottom, side), with their colour bar below."""
    left, bottom, side = box
    axes = drawing.place(figure, left, bottom, side, side)
    picture = axes.imshow(cells, _SHADES, scale, interpolation="none")
    axes.set_axis_off()
    width, logarithmic = min(side, 220), isinstance(scale, LogNorm)
    bar = figure.colorbar(picture, drawing.place(figure, left, bottom - 22, width, 8), location="bottom")
    ends = [scale.vmin or 0, scale.vmax or 1]
    bar.set_ticks(ends, labels=[f"{end:.2g}" for end in ends])
    bar.minorticks_off()
    bar.ax.spines[:].set_visible(False)
    if logarithmic:
        bar.ax.text(
            0.5, -0.9, "log scale", transform=bar.ax.transAxes, ha="center", va="top", size=11, color=MUTED
        )
    return axes


def heat_map(s: Similarity, order: Ints) -> Figure:
    """These labels of S, with their names."""
    names = [drawing.short(s.labels[label]) for label in order]
    cell = float(np.clip(480 / max(len(order), 1), 11, 56))
    size, side = min(12, cell - 1), cell * max(len(order), 1)
    margin = 12 + 0.62 * size * max(map(len, names), default=0)
    figure = drawing.canvas(margin + side + 24, 46 + side + margin)
    axes = _cells(figure, (margin, 46, side), s.values[np.ix_(order, order)], colour_scale(s.values))
    leftward, upward = (offset_copy(axes.transData, figure, *shift, "points") for shift in ((-5, 0), (0, 5)))
    style = {"size": size, "va": "center_baseline", "rotation_mode": "anchor"}
    for place, name in enumerate(names):
        axes.text(-0.5, place, name, ha="right", transform=leftward, **style)
        axes.text(place, -0.5, name, rotation=90, transform=upward, **style)
    return figure


def _pooled(s: Similarity) -> Floats:
    """All of a large S. A cell stands for a few labels, and holds their strongest entry."""
    order = clustered(s.values)
    starts = np.arange(0, len(order), -(-len(order) // _OVERVIEW_CELLS))
    cells = between_labels(s.values)[np.ix_(order, order)]
    for axis in (0, 1):
        cells = np.maximum.reduceat(cells, starts, axis)
    return cells


def overview(s: Similarity) -> Figure:
    """A large S as a whole, without names."""
    figure = drawing.canvas(330, 356)
    _cells(figure, (20, 46, 310), _pooled(s), colour_scale(s.values))
    return figure


def poster(s: Similarity) -> Figure:
    """The heat map with a title, and the strongest pairs beside it. They overhang, so save it "tight"."""
    figure = heat_map(s, named_labels(s.values))
    width, height = figure.get_size_inches() * drawing.POINTS_AN_INCH
    top, large = figure.axes[0].get_position().y1, len(s.labels) > MOST_NAMED

    def write(x: float, down: float, text: str, **style: Any) -> None:
        figure.text(1 + x / width, top - down / height, text, va="top", **style)

    which = f"the {SOME} most strongly linked of " * large
    figure.text(
        0.01, 1 + 8 / height, f"{drawing.short(s.name, 60)}: {which}{len(s.labels):,} labels", size=16
    )
    write(8, 0, "Strongest pairs", weight="bold")
    for place, (one, other, value) in enumerate(strongest_pairs(s), 1):
        write(8, 6 + 20 * place, f"{value:.3g}", color=MUTED)
        write(78, 6 + 20 * place, f"{drawing.short(one)} {joiner(s)} {drawing.short(other)}")
    if large:
        write(8, 300, "All labels", weight="bold")
        _cells(figure, (width + 8, 46, top * height - 46 - 322), _pooled(s), colour_scale(s.values))
    return figure
