"""How much boxes overlap. The same functions serve kernels, for one pair, and NumPy, for many."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from reopt.data.boxes import Boxes
from reopt.support.arrays import Floats, Ints, rows_of

Box = tuple[Any, Any, Any, Any, Any]
"""Left, top, right, bottom and area: numbers, or arrays of them."""

_inlined = register_jitable(error_model="numpy", forceinline=True)


@_inlined
def box_at(xywh: Floats, row: Any) -> Box:
    """The box of one row. Outside kernels, `row` may be an array of rows."""
    left, top, width, height = xywh[row, 0], xywh[row, 1], xywh[row, 2], xywh[row, 3]
    return left, top, left + width, top + height, width * height


@_inlined
def intersection(one: Box, other: Box) -> Any:
    """The area that two boxes share. It is 0 for a box of negative size."""
    across = np.minimum(one[2], other[2]) - np.maximum(one[0], other[0])
    down = np.minimum(one[3], other[3]) - np.maximum(one[1], other[1])
    return np.maximum(across, 0.0) * np.maximum(down, 0.0)


@_inlined
def iou(one: Box, other: Box) -> Any:
    """Intersection over union, with the arithmetic of pycocotools. Empty boxes give 0."""
    shared = intersection(one, other)
    return shared / np.maximum(one[4] + other[4] - shared, 1e-300)


def paired_iou(one: Floats, other: Floats) -> Floats:
    """The IoU of each row of `one` with the same row of `other`. Both are left, top, width and height.

    >>> boxes = np.array([[0.0, 0, 2, 2], [0, 0, 0, 0]])
    >>> paired_iou(boxes, boxes + [1, 0, 0, 0]).round(2)
    array([0.33, 0.  ])
    """
    return np.asarray(iou(box_at(one, slice(None)), box_at(other, slice(None))))


def pairs_in_images(one: Boxes, other: Boxes) -> tuple[Ints, Ints]:
    """Each row of `one` beside each row of `other` on the same image. The two must share their images."""
    others, offsets = rows_of(other.offsets, one.image)
    return np.repeat(np.arange(len(one)), np.diff(offsets)), others
