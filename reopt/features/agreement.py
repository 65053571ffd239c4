"""Where a box was pooled from several rows: what each channel saw there, and how far they agree.

A channel is a detector. With a map, a detector has a second one for the labels that the map brings in.
"""

from collections.abc import Mapping

import numpy as np

from reopt.data.overlap import iou
from reopt.features.block import Block, Context
from reopt.features.queries import Queries, outline_at
from reopt.features.sides import OUTWARDS, SIDES
from reopt.support.arrays import Floats
from reopt.support.odds import logit

COLUMN = "members"
"""The extra column that pooling leaves: rows × channels × the fields below."""
SCORE, RAW_SCORE, MASS, NEARBY, OTHER_LABEL, BOX = range(6)
"""Of the channel's best member, its calibrated and its given score; the sum of its members' scores; its best
score × IoU among other rows of this label, and of other labels; the best member's outline."""
FIELDS = BOX + 5

_MEASURES = ("found", "log-odds", "given log-odds", "mass", "nearby", "other label", "IoU", *SIDES)


def _names(context: Context) -> list[str]:
    return [f"agreement: {at + 1}, {measure}" for at in range(len(context.channels)) for measure in _MEASURES]


def _compute(queries: Queries, context: Context) -> Floats:
    members = queries.detections.extra[COLUMN][queries.row].astype(np.float64)
    channels = members.shape[1]
    own = np.repeat(queries.outlines[queries.row], channels, axis=0)
    members = members.reshape(len(own), FIELDS)
    found, its = members[:, SCORE : SCORE + 1] > 0, members[:, BOX:]
    size = own[:, 2:4] - own[:, :2]
    shifts = (its[:, :4] - own[:, :4]) * OUTWARDS / np.concatenate([size, size], axis=1)
    overlap = iou(outline_at(own, slice(None)), outline_at(its, slice(None)))[:, None]
    columns = [
        found,
        logit(np.maximum(members[:, SCORE : RAW_SCORE + 1], 0.001)),
        np.log(members[:, MASS:BOX] + 0.003),
        np.where(found, np.log(1.03 - np.minimum(overlap, 1)), -1),
        np.minimum(np.maximum(shifts, -0.3), 0.3) * found,
    ]
    return np.concatenate(columns, axis=1).reshape(len(queries), channels * len(_MEASURES))


def _finders(query: Queries, context: Context, features: Mapping[str, float]) -> str:
    members = query.detections.extra[COLUMN][query.row[0]]
    found = [
        (name, its[RAW_SCORE]) for name, its in zip(context.channels, members, strict=True) if its[SCORE]
    ]
    listed = " and ".join(f"{name} ({score:.2f})" for name, score in found)
    return f"is found {'only ' * (len(found) == 1)}by {listed}" if found else ""


AGREEMENT = Block("agreement", _names, _compute, "pooling", {"agreement": _finders})
