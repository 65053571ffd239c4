"""Pictures of S: heat maps, strongest pairs, and the graph behind the hybrid matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import offset_copy
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from reopt.arrays import Floats, Ints
from reopt.report import drawing
from reopt.report.drawing import BLUE, FAINT, INK, MUTED
from reopt.similarity import Similarity

MOST_NAMED = 100
"""With more labels than this, a picture names only `SOME` of them."""
SOME = 60
_OVERVIEW_CELLS = 420
_PAIRS, _PARTNERS, _BOLD_LINKS = 12, 6, 2
_SHADES = LinearSegmentedColormap.from_list(
    "shades", ["#f3f6fa", "#a9cbe8", "#3d8bcb", "#0b4f96", "#0a1f44"], 64
)
_SHADES = _SHADES.with_extremes(bad="#f8fafc")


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
    """Each label's strongest partners, for the page's search box."""


def matrix_part(s: Similarity) -> Matrix:
    """Draw one S for a page."""
    between = _between(s.values)
    partners = np.argsort(-between, axis=1, kind="stable")[:, :_PARTNERS]
    lookup = [
        [(other, float(f"{row[other]:.3g}")) for other in best if row[other] > 0]
        for row, best in zip(between, partners.tolist(), strict=True)
    ]
    whole = overview(s) if len(s.labels) > MOST_NAMED else None
    return Matrix(
        s.name,
        len(s.labels),
        drawing.inline(heat_map(s), f"A heat map of {s.name}"),
        whole and drawing.inline(whole, f"A heat map of all labels in {s.name}"),
        strongest_pairs(s),
        {"labels": s.labels, "partners": lookup},
    )


def strongest_pairs(s: Similarity) -> list[tuple[str, str, float]]:
    """The different labels that go together best."""
    upper = np.triu(_between(s.values))
    rows, columns = np.nonzero(upper)
    best = np.argsort(-upper[rows, columns], kind="stable")[:_PAIRS]
    return [
        (s.labels[a], s.labels[b], float(upper[a, b])) for a, b in zip(rows[best], columns[best], strict=True)
    ]


def _between(values: Floats) -> Floats:
    """How strongly each two different labels are linked, in either direction."""
    between = np.maximum(values, values.T)
    np.fill_diagonal(between, 0)
    return between


def _scale(values: Floats) -> Normalize:
    """Colours span the entries between different labels: on its own, the diagonal would hide them all."""
    between = _between(values)
    positive = between[between > 0]
    if not len(positive):
        return Normalize(0, values.max(initial=0) or 1)
    if positive.max() > 30 * np.median(positive):
        return LogNorm(np.quantile(positive, 0.1), positive.max())
    return Normalize(0, positive.max())


def _clustered(values: Floats) -> Ints:
    """An order that puts labels which go together side by side."""
    if len(values) < 3:
        return np.arange(len(values))
    closeness = np.ma.filled(_scale(values)(_between(values)), 0).clip(0, 1)
    distances = squareform(1 - closeness, checks=False)
    return hierarchy.leaves_list(
        hierarchy.linkage(distances, "average", optimal_ordering=len(values) <= MOST_NAMED)
    )


def _named(values: Floats) -> Ints:
    """The labels that a picture names, in its order: all of them, or those of the strongest pairs."""
    chosen = np.arange(len(values))
    if len(values) > MOST_NAMED:
        chosen = np.argsort(-_between(values).max(axis=1), kind="stable")[:SOME]
    return chosen[_clustered(values[np.ix_(chosen, chosen)])]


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


def heat_map(s: Similarity) -> Figure:
    """S with its labels named, up to `MOST_NAMED` of them."""
    order = _named(s.values)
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
    order = _clustered(s.values)
    starts = np.arange(0, len(order), -(-len(order) // _OVERVIEW_CELLS))
    cells = _between(s.values)[np.ix_(order, order)]
    for axis in (0, 1):
        cells = np.maximum.reduceat(cells, starts, axis)
    return cells


def overview(s: Similarity) -> Figure:
    """A large S as a whole, without names."""
    figure = drawing.canvas(460, 470)
    _cells(figure, (20, 46, 420), _pooled(s), _scale(s.values))
    return figure


def poster(s: Similarity) -> Figure:
    """The heat map with a title, and the strongest pairs beside it. They overhang, so save it "tight"."""
    figure = heat_map(s)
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


@dataclass(frozen=True)
class Graph:
    """The hybrid graph, ready for a page."""

    picture: Markup
    labels: int
    links: int
    shown: int
    ends: list[list[int]]
    """The two labels of each line in the picture, as places on its circle."""


def graph_part(graph: Similarity, strength: Similarity) -> Graph:
    """Labels on a circle, where none can hide another, joined by chords. Each one's strongest are bold."""
    linked = _between(graph.values) > 0
    weights = strength.select(graph.labels).values
    order = np.argsort(-linked.sum(axis=1), kind="stable")[: SOME if len(linked) > MOST_NAMED else None]
    order = order[_clustered(weights[np.ix_(order, order)])]
    among = linked[np.ix_(order, order)]
    bold = np.zeros_like(among)
    best = np.argsort(-weights[np.ix_(order, order)] * among, axis=1, kind="stable")[:, :_BOLD_LINKS]
    np.put_along_axis(bold, best, True, axis=1)
    ends = np.argwhere(np.triu(among))
    strong = (bold | bold.T)[ends[:, 0], ends[:, 1]]
    ends, strong = ends[np.argsort(strong, kind="stable")], np.sort(strong)

    names = [drawing.short(graph.labels[label], 18) for label in order]
    radius = float(np.clip(3.3 * len(order), 130, 290))
    reach = radius + 20 + 7.2 * max(map(len, names))
    figure = drawing.canvas(2 * reach, 2 * reach)
    axes = drawing.place(figure, 0, 0, 2 * reach, 2 * reach)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    axes.set_axis_off()
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(order)) + 0.5) / len(order)
    spots = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    chords = []
    for one, other in spots[ends]:
        bend = (one + other) / 2 * 0.85 * (1 - np.hypot(*(one - other)) / (2 * radius))
        chords.append(Path([one, bend, other], [Path.MOVETO, Path.CURVE3, Path.CURVE3]))
    faintness = float(np.clip(12 / np.sqrt(len(ends) + 1) / 2, 0.14, 0.5))
    style = {
        "edgecolors": [(BLUE, 0.8) if each else (FAINT, faintness) for each in strong],
        "facecolors": "none",
    }
    axes.add_collection(PathCollection(chords, linewidths=np.where(strong, 1.4, 0.8), gid="links", **style))
    axes.scatter(*spots.T, 18 + 60 * among.mean(axis=1), INK, edgecolors="white", zorder=3)
    for place, (name, angle, spot) in enumerate(zip(names, np.degrees(angles), spots, strict=True)):
        right = spot[0] >= 0
        turn = {"rotation": angle if right else angle + 180, "ha": "left" if right else "right"}
        x, y = spot * (1 + 11 / radius)
        axes.text(x, y, name, va="center_baseline", rotation_mode="anchor", gid=f"node-{place}", **turn)
    picture = drawing.inline(figure, "The hybrid graph")
    return Graph(picture, len(linked), int(linked.sum()) // 2, len(order), ends.tolist())
