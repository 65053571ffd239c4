"""A drawing of the graph behind the hybrid matrix."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from reopt.data.similarity import Similarity
from reopt.report import drawing
from reopt.report.drawing import BLUE, FAINT, INK
from reopt.report.strengths import MOST_NAMED, SOME, between_labels, clustered

_BOLD_LINKS = 2


@dataclass(frozen=True)
class Graph:
    """The hybrid graph, ready for a page."""

    picture: Markup
    labels: int
    links: int
    names: list[str]
    """Those that are drawn, in the order of the circle."""
    ends: list[list[int]]
    """The two labels of each line in the picture, as places on its circle."""


def graph_part(graph: Similarity, strength: Similarity) -> Graph:
    """Labels on a circle, where none can hide another, joined by chords. Each one's strongest are bold."""
    linked = between_labels(graph.values) > 0
    weights = strength.select(graph.labels).values
    order = np.argsort(-linked.sum(axis=1), kind="stable")[: SOME if len(linked) > MOST_NAMED else None]
    order = order[clustered(weights[np.ix_(order, order)])]
    among = linked[np.ix_(order, order)]
    bold = np.zeros_like(among)
    best = np.argsort(-weights[np.ix_(order, order)] * among, axis=1, kind="stable")[:, :_BOLD_LINKS]
    np.put_along_axis(bold, best, True, axis=1)
    ends = np.argwhere(np.triu(among))
    strong = (bold | bold.T)[ends[:, 0], ends[:, 1]]
    ends, strong = ends[np.argsort(strong, kind="stable")], np.sort(strong)

    names = [drawing.short(graph.labels[label], 18) for label in order]
    radius = float(np.clip(3.3 * len(order), 175, 300))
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
    faintness = float(np.clip(6 / np.sqrt(len(ends) + 1), 0.14, 0.5))
    style = {
        "edgecolors": [(BLUE, 0.8) if each else (FAINT, faintness) for each in strong],
        "facecolors": "none",
    }
    axes.add_collection(PathCollection(chords, linewidths=np.where(strong, 1.4, 0.8), gid="links", **style))
    axes.scatter(
        spots[:, 0], spots[:, 1], s=18 + 60 * among.mean(axis=1), c=INK, edgecolors="white", zorder=3
    )
    for place, (name, angle, spot) in enumerate(zip(names, np.degrees(angles), spots, strict=True)):
        right = spot[0] >= 0
        turn = {"rotation": angle if right else angle + 180, "ha": "left" if right else "right"}
        x, y = spot * (1 + 11 / radius)
        axes.text(x, y, name, va="center_baseline", rotation_mode="anchor", gid=f"node-{place}", **turn)
    picture = drawing.inline(figure, "The hybrid graph")
    return Graph(
        picture, len(linked), int(linked.sum()) // 2, [graph.labels[at] for at in order], ends.tolist()
    )
