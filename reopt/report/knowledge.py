"""Pictures of S: heat maps and strongest pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from reopt.data.similarity import Similarity
from reopt.report import drawing
from reopt.report.drawing import MUTED
from reopt.support.arrays import Floats, Ints

MOST_NAMED = 100
"""With more labels than this, a picture names only `SOME` of them."""
SOME = 60
_OVERVIEW_CELLS = 310
_PAIRS, _PARTNERS = 12, 6
_BLUES = ["#f3f6fa", "#a9cbe8", "#3d8bcb", "#0b4f96", "#0a1f44"]
_SHADES = LinearSegmentedColormap.from_list("shades", _BLUES, 64).with_extremes(bad="#fbfcfd")


@dataclass(frozen=True)
class Matrix:
    """One S, ready for a page."""

    name: str
    labels: int
    heat_map: Markup
    overview: Markup | None
    """All labels, unnamed, where the heat map cannot hold them."""
    pairs: list[tuple[str, str, float]]
    lookup: dict[str, Any]
    """For the page's script: each label's strongest partners, and the heat map's cells."""


def matrix_part(s: Similarity) -> Matrix:
    """Draw one S for a page."""
    between = between_labels(s.values)
    partners = np.argsort(-between, axis=1, kind="stable")[:, :_PARTNERS]
    lookup = [
        [(other, float(f"{row[other]:.3g}")) for other in best if row[other] > 0]
        for row, best in zip(between, partners.tolist(), strict=True)
    ]
    order = _named(s.values)
    cells = [[float(f"{value:.3g}") for value in row] for row in s.values[np.ix_(order, order)].tolist()]
    return Matrix(
        s.name,
        len(s.labels),
        drawing.inline(heat_map(s, order), f"A heat map of {s.name}"),
        drawing.inline(overview(s), f"All of {s.name}") if len(s.labels) > MOST_NAMED else None,
        strongest_pairs(s),
        {"labels": s.labels, "partners": lookup, "order": order.tolist(), "cells": cells},
    )


def strongest_pairs(s: Similarity) -> list[tuple[str, str, float]]:
    """The different labels that go together best."""
    upper = np.triu(between_labels(s.values))
    rows, columns = np.nonzero(upper)
    best = np.argsort(-upper[rows, columns], kind="stable")[:_PAIRS]
    return [
        (s.labels[a], s.labels[b], float(upper[a, b])) for a, b in zip(rows[best], columns[best], strict=True)
    ]


def between_labels(values: Floats) -> Floats:
    """How strongly each two different labels are linked, in either direction."""
    between = np.maximum(values, values.T)
    np.fill_diagonal(between, 0)
    return between


def _scale(values: Floats) -> Normalize:
    """Colours span the entries between different labels: on its own, the diagonal would hide them all."""
    between = between_labels(values)
    positive = between[between > 0]
    if not len(positive):
        return Normalize(0, values.max(initial=0) or 1)
    if positive.max() > 30 * np.median(positive):
        return LogNorm(float(np.quantile(positive, 0.1)), positive.max())
    return Normalize(0, positive.max())


def clustered(values: Floats) -> Ints:
    """An order that puts labels which go together side by side."""
    if len(values) < 3:
        return np.arange(len(values))
    closeness = np.ma.filled(_scale(values)(between_labels(values)), 0).clip(0, 1)
    distances = squareform(1 - closeness, checks=False)
    return hierarchy.leaves_list(
        hierarchy.linkage(distances, "average", optimal_ordering=len(values) <= MOST_NAMED)
    )


def _named(values: Floats) -> Ints:
    """The labels that a picture names, in its order: all of them, or those most strongly linked."""
    chosen = np.arange(len(values))
    if len(values) > MOST_NAMED:
        chosen = np.argsort(-between_labels(values).sum(axis=1), kind="stable")[:SOME]
    return chosen[clustered(values[np.ix_(chosen, chosen)])]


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
    axes = _cells(figure, (margin, 46, side), s.values[np.ix_(order, order)], _scale(s.values))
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
    _cells(figure, (20, 46, 310), _pooled(s), _scale(s.values))
    return figure


def poster(s: Similarity) -> Figure:
    """The heat map with a title, and the strongest pairs beside it. They overhang, so save it "tight"."""
    figure = heat_map(s, _named(s.values))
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
        write(78, 6 + 20 * place, f"{drawing.short(one)} + {drawing.short(other)}")
    if large:
        write(8, 300, "All labels", weight="bold")
        _cells(figure, (width + 8, 46, top * height - 46 - 322), _pooled(s), _scale(s.values))
    return figure
