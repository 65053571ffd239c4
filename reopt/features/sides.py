"""Which way each side of a box should go: what its neighbours vote for, and how near the picture ends.

Shifts count outwards, as shares of the box's width or height.
"""

import math

import numpy as np

from reopt.data.overlap import iou
from reopt.features.block import Block, Context
from reopt.features.queries import Queries, Rows, outline_at
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel

STEP = "moved boxes"
SIDES = ("left", "top", "right", "bottom")
OUTWARDS = np.array([-1.0, -1.0, 1.0, 1.0])

_VOTERS = ("weaker", "stronger", "other labels", "tight", "loose", "loose other labels")
_VOTE_NAMES = [f"votes: {voters}, {what}" for voters in _VOTERS for what in (*SIDES, "weight")]
_GAPS = ("overhang", "small gap", "touches", "gap", "pixel")
_EDGE_NAMES = [*(f"edges: {gap}, {side}" for gap in _GAPS for side in SIDES), "edges: centre"]


def _votes(queries: Queries, context: Context) -> Floats:
    out = np.zeros((len(queries), len(_VOTERS), len(SIDES) + 1), np.float32)
    _count_votes(queries.rows, queries.row, out)
    return out.reshape(len(queries), len(_VOTE_NAMES))


@kernel
def _count_votes(rows: Rows, query_rows: Ints, out: Floats) -> None:
    offsets, images, outlines, labels, scores = rows
    for query in range(len(query_rows)):
        own = query_rows[query]
        box = outline_at(outlines, own)
        for row in range(offsets[images[own]], offsets[images[own] + 1]):
            overlap = iou(box, outline_at(outlines, row))
            if not 0.2 < overlap < 0.9999:
                continue
            same, share = labels[row] == labels[own], scores[row] / (scores[row] + scores[own] + 1e-9)
            root, square = math.sqrt(share), overlap * overlap
            weights = (
                share * square * (same and share <= 0.5),
                share * square * (same and share > 0.5),
                share * square * square * (not same),
                root * square**4,
                0.2 * root * overlap * same,
                0.2 * root * square * (not same),
            )
            for side in range(4):
                extent = outlines[own, 2 + side % 2] - outlines[own, side % 2]
                shift = (outlines[row, side] - outlines[own, side]) * OUTWARDS[side] / extent
                for voters in range(len(weights)):
                    out[query, voters, side] += weights[voters] * min(max(shift, -0.5), 0.5)
            for voters in range(len(weights)):
                out[query, voters, 4] += weights[voters]
        for voters in range(out.shape[1]):
            for side in range(4):
                out[query, voters, side] /= out[query, voters, 4] + 0.05
            out[query, voters, 4] = math.log(out[query, voters, 4] + 0.01)


def _edges(queries: Queries, context: Context) -> Floats:
    corners, frame, size = queries.outlines[queries.row, :4], queries.frame, queries.xywh[queries.row, 2:]
    size = np.maximum(np.concatenate([size, size], axis=1), 1)
    pixels = np.concatenate([corners[:, :2], frame - corners[:, 2:]], axis=1)
    gap = np.maximum(pixels, 0)
    share = gap / size
    columns = [
        np.maximum((pixels - gap) / size, -0.2),
        np.minimum(share, 0.1) * np.exp(-20 * share),
        np.exp(-50 * share),
        np.log(gap / np.concatenate([frame, frame], axis=1) + 0.005),
        np.minimum(1 / size, 0.2),
        (corners[:, :1] + corners[:, 2:3]) / frame[:, :1],
    ]
    return np.concatenate(columns, axis=1)


VOTES = Block(STEP, lambda context: _VOTE_NAMES, _votes)
EDGES = Block(STEP, lambda context: _EDGE_NAMES, _edges, "sizes")
