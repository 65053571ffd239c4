"""Sixteen-lane vectors for Numba kernels.

The update's loops are a few vectors long, where automatic vectorisation spends more on setting up than
on the work. LLVM maps these onto whatever the processor has. Nothing is fused or reordered, so every
processor gives the same bits. The functions work only inside kernels, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

LANES = 16
_INDEX = ir.IntType(32)
intrinsic: Any = extending.intrinsic  # Callers do not pass the first argument, which mypy cannot know.


class Vector(types.Type):
    """Numba's type for `LANES` floats."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [at])
    return builder.bitcast(first, context.get_value_type(Vector(array_type.dtype)).as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INDEX, LANES), picks))


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """The vector that starts at flat position `at` of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write a vector at flat position `at` of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, Vector(array.dtype)), build


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """A float in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        blank = ir.Constant(context.get_value_type(signature.return_type), None)
        return _shuffle(builder, builder.insert_element(blank, values[0], _INDEX(0)), blank, [0] * LANES)

    return Vector(number)(number), build


@intrinsic
def where_less(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `left < right`, and `otherwise` in the rest."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return then(left, left, then, then), build


@intrinsic
def any_less(typing: Any, left: Any, right: Any) -> Any:
    """Whether `left < right` in some lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(left, left), build


@intrinsic
def transpose(typing: Any, array: Any, at: Any) -> Any:
    """Transpose, in place, the `LANES` × `LANES` tile that starts at flat position `at`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        tile, half = _address(context, builder, array, *values), LANES // 2
        places = [builder.gep(tile, [_INDEX(row)]) for row in range(LANES)]
        rows = [builder.load(place, align=4) for place in places]
        zips = [[start + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for start in (0, half)]
        for _ in range(half.bit_length()):  # Four perfect shuffles are a transposition.
            rows = [
                _shuffle(builder, rows[row], rows[row + half], picks) for row in range(half) for picks in zips
            ]
        for row, place in zip(rows, places, strict=True):
            builder.store(row, place, align=4)

    return types.void(array, types.intp), build


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def lane_by_lane(typing: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, values: getattr(builder, instruction)(
            *values
        )

    @overload(symbol)
    def for_vectors(left, right):  # type: ignore[no-untyped-def]  # Numba wants both signatures alike.
        return (lambda left, right: lane_by_lane(left, right)) if isinstance(left, Vector) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
