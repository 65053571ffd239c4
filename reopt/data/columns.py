"""Checking the arrays that detections and truth are made of."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError
from reopt.support.limits import MAX_COORDINATE

Array = TypeVar("Array", bound=np.ndarray)


def frozen(array: Array) -> Array:
    """Make a new array read-only, which spares `as_column` a copy."""
    array.flags.writeable = False
    return array


def as_column(given: Any, kind: type | None, shape: tuple[int, ...], name: str, origin: str) -> np.ndarray:
    """A read-only, contiguous array of this type and shape, which its caller can no longer change."""
    if type(given) is np.ndarray and given.dtype == (kind or given.dtype) and given.shape == shape:
        flags = given.flags
        settled = not flags.writeable and flags.owndata and flags.c_contiguous
        return given if settled else frozen(given.copy())
    try:
        values = np.asarray(given)
        with np.errstate(invalid="ignore", over="ignore"):
            column = values.astype(kind or values.dtype, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(origin, f"`{name}` must be an array of numbers, of shape {shape}.") from None
    if column.size == 0 and 0 in shape:
        return frozen(np.empty(shape, column.dtype))
    if column.shape != shape:
        raise InputError(origin, f"`{name}` has the shape {column.shape}, and must have {shape}.")
    if kind is np.int64 and len(odd := np.flatnonzero(column != values)):
        raise InputError(origin, f"`{name}` is {values[odd[0]]}. It must be a whole number.", _row(odd[0]))
    return frozen(column)


def as_positions(chosen: Any, count: int, what: str, origin: str) -> Ints:
    """Positions among `count` things, from a mask, a slice, or positions as NumPy takes them.

    >>> as_positions([True, False, True], 3, "rows", "").tolist(), as_positions(-1, 3, "rows", "").tolist()
    ([0, 2], [2])
    """
    if isinstance(chosen, slice):
        return np.arange(count)[chosen]
    chosen = np.atleast_1d(chosen)
    if chosen.dtype == bool and chosen.shape == (count,):
        return np.flatnonzero(chosen)
    if chosen.size == 0 and chosen.dtype != bool:
        return np.empty(0, np.int64)
    if chosen.ndim == 1 and chosen.dtype.kind in "iu" and -count <= chosen.min() <= chosen.max() < count:
        chosen = chosen.astype(np.int64, copy=False)
        return chosen if chosen.min() >= 0 else chosen % count
    raise InputError(
        origin, f"has {count:,} {what}. Choose among them by a mask of that length, or by positions below it."
    )


def refuse_outside(positions: Ints, count: int, name: str, origin: str) -> None:
    """Raise unless every entry is a position in a list of `count`."""
    unsigned = positions.view(np.uint64)  # A negative number then counts as a huge one.
    if len(positions) and unsigned.max() >= count:
        row = int(np.argmax(unsigned >= count))
        problem = f"`{name}` is {positions[row]}. It must be a position from 0 to {count - 1:,}, not an id."
        raise InputError(origin, problem, _row(row))


def _row(row: int) -> str:
    return f"row {row}"


def refuse_unusable(values: Floats, what: str, origin: str, where: Callable[[int], str] = _row) -> None:
    """Raise for a value that is NaN, infinite or absurdly large."""
    if values.size and not -MAX_COORDINATE <= values.min() <= values.max() <= MAX_COORDINATE:
        row = int(np.argwhere(~(np.abs(values) <= MAX_COORDINATE))[0, 0])
        raise InputError(
            origin,
            f"the {what} is {values[row].tolist()}, and must be finite, within ±{MAX_COORDINATE:.0e}. "
            "Correct or remove that record.",
            where(row),
        )
