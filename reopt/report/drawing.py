"""The look that all charts share, and how a chart becomes part of a page."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Blue against orange, and lightness, stay distinct under every common kind of colour blindness.
INK, MUTED, FAINT, GRID = "#1c2530", "#5b6675", "#9aa4b1", "#e6e9ee"
BLUE, ORANGE = "#0b63b6", "#c8560a"
SERIES = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
MARKERS = "os^Dv<"
POINTS_AN_INCH = 72
"""Sizes are given in points, which the page shows as pixels."""

_STYLE = {
    "font.size": 12,
    "text.color": INK,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "reopt",
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.labelsize": 12,
    "ytick.labelsize": 12,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "legend.handlelength": 1.5,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 0.9,
    "lines.linewidth": 2,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this. It sets the user's own matplotlib settings aside."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        # Browsers draw the text, with fonts of their own.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def canvas(width: float, height: float) -> Figure:
    """An empty figure, measured in points."""
    return Figure((width / POINTS_AN_INCH, height / POINTS_AN_INCH))


def place(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a position in points. Fixed margins are much quicker than a layout engine."""
    across, down = figure.get_size_inches() * POINTS_AN_INCH
    return figure.add_axes((left / across, bottom / down, width / across, height / down))


def chart(xlabel: str, ylabel: str, legend_rows: int = 1) -> tuple[Figure, Axes]:
    """A chart that fits a phone, with room for a legend above."""
    figure = canvas(380, 286 + 20 * legend_rows)
    axes = place(figure, 56, 46, 312, 228)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    return figure, axes


def legend_above(axes: Axes, columns: int = 3) -> None:
    """Name the series in a row above the chart."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.02), ncols=columns, borderaxespad=0, borderpad=0)


def short(label: str, most: int = 24) -> str:
    """A label that fits beside a chart, without characters that XML forbids."""
    text = "".join(character if character.isprintable() else " " for character in label)
    return text if len(text) <= most else text[: most - 1] + "…"


def inline(figure: Figure, description: str) -> Markup:
    """The figure as an SVG element. Matplotlib has escaped the text in it."""
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", dpi=144, transparent=True)
    drawing = buffer.getvalue()
    body = drawing[drawing.index("</metadata>") + len("</metadata>") :]
    body = re.sub(r'<g id="[\w.]+_\d+"', "<g", body)  # These ids would repeat from chart to chart.
    body = re.sub(r"<style.*?</style>", "", body, count=1, flags=re.DOTALL)
    width, height = figure.get_size_inches() * POINTS_AN_INCH
    opening = (
        '<svg class="chart" role="img" aria-label="{0}" viewBox="0 0 {1:g} {2:g}" style="--width:{1:g}px">'
    )
    return Markup(opening).format(description, width, height) + Markup(body)
