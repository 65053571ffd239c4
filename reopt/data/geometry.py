"""Converting between the ways to write a box. Each takes and gives rows × 4."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reopt.support.arrays import Floats


def from_corners(boxes: Floats) -> Floats:
    """Left, top, right and bottom as left, top, width and height."""
    return np.concatenate([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]], axis=1)


def to_corners(xywh: Floats) -> Floats:
    """The inverse of `from_corners`."""
    return np.concatenate([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]], axis=1)


def from_centres(boxes: Floats) -> Floats:
    """Centre and size as left, top, width and height."""
    return np.concatenate([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]], axis=1)


def to_centres(xywh: Floats) -> Floats:
    """The inverse of `from_centres`."""
    return np.concatenate([xywh[:, :2] + xywh[:, 2:] / 2, xywh[:, 2:]], axis=1)


@dataclass(frozen=True)
class Convention:
    """What the four numbers of a file's boxes mean."""

    name: str
    to_xywh: Callable[[Floats], Floats]
    from_xywh: Callable[[Floats], Floats]


TOP_LEFT = Convention("the top left corner and the size", np.asarray, np.asarray)
CORNERS = Convention("two corners", from_corners, to_corners)
CENTRE = Convention("the centre and the size", from_centres, to_centres)
