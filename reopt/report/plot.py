"""One S as a picture or a page."""

import io
from pathlib import Path

from reopt.data.similarity import Similarity
from reopt.support.errors import SettingError
from reopt.support.files import AnyPath, write_bytes

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".html")


def refuse_unplottable(path: AnyPath) -> None:
    """Raise unless the name's ending is a kind of file that `plot_similarity` writes."""
    if Path(path).suffix.lower() not in PLOT_SUFFIXES:
        raise SettingError(f"Cannot plot to {path}. Its name must end in one of: {', '.join(PLOT_SUFFIXES)}.")


def plot_similarity(s: Similarity, path: AnyPath) -> None:
    """Write a heat map of S with its strongest pairs, as .png, .svg, .pdf or .html."""
    refuse_unplottable(path)
    from reopt.report import drawing, heat_map, html
    from reopt.report.sections.matrices import matrix_part

    kind = Path(path).suffix.lower()[1:]
    with drawing.house_style():
        if kind == "html":
            html.write_page("similarity.html", path, matrix=matrix_part(s))
            return
        buffer = io.BytesIO()
        heat_map.poster(s).savefig(buffer, format=kind, dpi=144, bbox_inches="tight", pad_inches=0.25)
    write_bytes(path, buffer.getvalue())
