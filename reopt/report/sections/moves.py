"""How far, and which way, the boxes moved."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reopt.data.overlap import paired_iou
from reopt.report.paired import Paired

_SIDES = ("Left", "Top", "Right", "Bottom")
_STILL = 0.001
"""A side that moves by less than this share of its box has only been rounded."""


class Side(NamedTuple):
    """How far a side moved outward, as shares of the box's width or height."""

    name: str
    value: float
    low: float
    high: float
    """The median, and the two ends of the middle 80%."""
    outward: float
    inward: float
    """The shares of boxes."""


@dataclass(frozen=True)
class Moves:
    """Of the boxes that found an object at IoU 0.5, before or after."""

    boxes: int
    pixels: float
    """The median, over the boxes, of the furthest that a side moved."""
    iou_before: float
    iou_after: float
    better: float
    worse: float
    sides: list[Side]


def moves_part(paired: Paired) -> Moves | None:
    """None where most of those boxes stayed."""
    before, after, partner = paired
    found = [np.full(len(each.detections) + 1, -1) for each in (before, after)]
    for its_objects, matches in zip(found, (before, after), strict=True):
        # Objects that no row found land past the end.
        its_objects[matches.found_by] = np.arange(len(matches.truth))
    objects = np.where(found[1][:-1] >= 0, found[1][:-1], found[0][partner])
    new = np.flatnonzero((partner >= 0) & (objects >= 0))
    was, now = before.detections[partner[new]], after.detections[new]
    pixels = (now.xyxy - was.xyxy) * [-1, -1, 1, 1]
    shares = pixels / np.maximum(np.tile(was.xywh[:, 2:], 2), 1e-9)
    if not len(new) or np.median(np.abs(shares).max(axis=1)) < _STILL:
        return None
    iou_before, iou_after = (paired_iou(each.xywh, after.truth.xywh[objects[new]]) for each in (was, now))
    middle, low, high = np.quantile(shares, [0.5, 0.1, 0.9], axis=0)
    outward, inward = np.mean(shares > _STILL, axis=0), np.mean(shares < -_STILL, axis=0)
    return Moves(
        boxes=len(new),
        pixels=float(np.median(np.abs(pixels).max(axis=1))),
        iou_before=float(iou_before.mean()),
        iou_after=float(iou_after.mean()),
        better=float(np.mean(iou_after > iou_before)),
        worse=float(np.mean(iou_after < iou_before)),
        sides=list(map(Side, _SIDES, middle, low, high, outward, inward)),
    )
