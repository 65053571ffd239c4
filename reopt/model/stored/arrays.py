"""A model's arrays, packed without loss."""

import math
import zlib
from typing import Any, get_args, get_type_hints

import numpy as np

from reopt.model.stored import schema

_DTYPES = get_args(get_type_hints(schema.Array)["dtype"])
_MOST_ENTRIES = 2**29
"""In all arrays together: 50 matrices of the most labels that can be fitted."""


class ArrayWriter:
    """Call it with an array to get its position in `arrays`."""

    def __init__(self) -> None:
        self._positions: dict[schema.Array, int] = {}

    @property
    def arrays(self) -> list[schema.Array]:
        """All that it was given."""
        return list(self._positions)

    def __call__(self, given: Any) -> int:
        return self._positions.setdefault(_packed(np.asarray(given)), len(self._positions))


def _packed(values: np.ndarray) -> schema.Array:
    kinds = [name for name in _DTYPES if (name[0] == "f") == (values.dtype.kind == "f")]
    with np.errstate(over="ignore"):
        dtype = next(name for name in kinds if np.array_equal(values.astype(name), values))
    symmetric = values.ndim == 2 and np.array_equal(values, values.T)
    stored = (np.triu(values) if symmetric else values).astype(f"<{dtype}")
    return schema.Array(dtype, values.shape, zlib.compress(stored.tobytes(), 3), symmetric)


class ArrayReader:
    """Call it with a position in `arrays` and the type wanted."""

    def __init__(self, arrays: list[schema.Array]) -> None:
        if sum(math.prod(each.shape) for each in arrays) > _MOST_ENTRIES:
            raise ValueError("its arrays are larger than any model's")
        self._arrays = arrays

    def __call__(self, position: int, kind: type = np.float64, dimensions: int = 1) -> np.ndarray:
        values: np.ndarray = _unpacked(self._arrays[position]).astype(kind)
        if values.ndim != dimensions or not np.isfinite(values).all():
            raise ValueError(
                f"array {position} is not a {('list', 'table')[dimensions - 1]} of finite numbers"
            )
        return values


def _unpacked(array: schema.Array) -> np.ndarray:
    dtype = np.dtype(f"<{array.dtype}")
    try:
        content = zlib.decompressobj().decompress(array.data, math.prod(array.shape) * dtype.itemsize + 1)
    except zlib.error as error:
        raise ValueError(str(error)) from None
    values = np.frombuffer(content, dtype).reshape(array.shape)
    return values + np.triu(values, 1).T if array.symmetric else values
