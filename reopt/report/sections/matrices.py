"""One S: its heat map, its strongest pairs, and what the page needs to look entries up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from reopt.data.similarity import Similarity
from reopt.report import drawing
from reopt.report.heat_map import heat_map, overview
from reopt.report.strengths import MOST_NAMED, joiner, named_labels, strongest_pairs

_PARTNERS = 6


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
    """For the page's script: the strongest entries of each label's row, and the heat map's cells."""


def matrix_part(s: Similarity) -> Matrix:
    """Draw one S for a page."""
    to_others = s.values * (1 - np.eye(len(s.labels)))
    strongest = np.argsort(-to_others, axis=1, kind="stable")[:, :_PARTNERS]
    partners = [
        [(other, float(f"{row[other]:.3g}")) for other in best if row[other] > 0]
        for row, best in zip(to_others, strongest.tolist(), strict=True)
    ]
    order = named_labels(s.values)
    cells = [[float(f"{value:.3g}") for value in row] for row in s.values[np.ix_(order, order)].tolist()]
    return Matrix(
        s.name,
        len(s.labels),
        drawing.inline(heat_map(s, order), f"A heat map of {s.name}"),
        drawing.inline(overview(s), f"All of {s.name}") if len(s.labels) > MOST_NAMED else None,
        strongest_pairs(s),
        {
            "labels": s.labels,
            "joiner": joiner(s),
            "partners": partners,
            "order": order.tolist(),
            "cells": cells,
        },
    )
