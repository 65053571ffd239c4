"""Where a box lies in its picture, and how much of it the box fills."""

from collections.abc import Mapping

import numpy as np

from reopt.features.block import Block, Context, as_matrix
from reopt.features.own_box import STEP
from reopt.features.profile import HEIGHT_IN_FRAME
from reopt.features.queries import Queries
from reopt.support.arrays import Floats

_NAMES = (
    *("size: share of width", "size: share of height", "size: share of area"),
    *("place: off centre", "place: top", "place: middle", "place: bottom"),
    *("place: side margin", "place: top margin", "place: bottom margin"),
    *("frame: aspect", "frame: area", "place: middle for its label", "place: unusual middle"),
)
_AT_EDGE = 0.01


def _compute(queries: Queries, context: Context) -> Floats:
    frame, xywh = queries.frame, queries.xywh[queries.row]
    (left, top), (width, height) = (xywh[:, :2] / frame).T, (xywh[:, 2:] / frame).T
    middle = top + height / 2
    margins = np.log(np.maximum([np.minimum(left, 1 - left - width), top, 1 - top - height], 0) + 0.005)
    deviation = context.profile.deviation(HEIGHT_IN_FRAME, middle, queries)
    size = [width, height, np.log(width * height)]
    place = [np.abs(left + width / 2 - 0.5), top, middle, top + height, *margins]
    of_frame = [np.log(frame[:, 0] / frame[:, 1]), np.log(frame[:, 0] * frame[:, 1])]
    return as_matrix([*size, *place, *of_frame, deviation, np.abs(deviation)])


def _place(query: Queries, context: Context, features: Mapping[str, float]) -> str:
    left, top, right, bottom = query.outlines[query.row[0], :4] / np.tile(query.frame[0], 2)
    gaps = {"left": left, "top": top, "right": 1 - right, "bottom": 1 - bottom}
    touched = [edge for edge, gap in gaps.items() if gap < _AT_EDGE]
    if len(touched) > 2:
        return "fills the picture to its edges"
    if touched:
        return f"touches the picture's {' and '.join(touched)} edge{'s' * (len(touched) > 1)}"
    height = ("high up", "at middle height", "low down")[int(np.clip(3 * features["place: middle"], 0, 2))]
    return f"lies {height}, clear of the picture's edges"


PLACE = Block(STEP, lambda context: _NAMES, _compute, "sizes", {"place": _place})
