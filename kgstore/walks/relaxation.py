"""The block engine's short cut on large undirected graphs: rough solutions, made precise by their residuals.

With N the symmetric form of M, take any x(l) and its residual r(l) = e(l) − (I − N) x(l). Then

    H(l,m) = x(l)[m] + x(m)·r(l) + r(m)·H r(l),

and the last term is at most |r(l)| |r(m)| / α. So half the digits are enough, and x can come from a few
over-relaxed Gauss-Seidel sweeps in float32.
"""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from kgstore.walks.reduction import System, scaled
from kgstore.walks.series import THREADS
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import in_threads, kernel
from reopt.support.progress import progress

# Labels in a block: three cache lines a node. Narrower loops are unrolled instead of vectorised.
WIDTH = 48
HELD_BYTES = 2**29
_MAX_SWEEPS = 500
_CACHE_LINE = 64
_EDGES_AHEAD = 12
_FLOAT32_FLOOR = 3e-7
_ROWS_A_PRODUCT = 4096
# What float32 can lose in such a product, as a share of |x| |r|.
_PRODUCT_ROUNDING = 1e-5


@intrinsic
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to load `array[index]`. Sweeps wait on memory, and this halves their time."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        read, keep, is_data = map(cgutils.int32_t, (0, 3, 1))
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, read, keep, is_data])

    return numba.void(array, numba.int64), generate


@kernel
def _add_residual(
    offsets: Ints,
    ends: Ints,
    weights: Floats,
    x: Floats,
    first: int,
    stop: int,
    factor: np.float32,
    out: Floats,
) -> Floats:
    """Add `factor` times the residual to `out`, node by node; with `out = x` that is a sweep.

    The block's labels run from `first` to `stop`. Returns their squared residuals, as precise as `weights`.
    """
    squares, residual = np.zeros(WIDTH, weights.dtype), np.zeros(WIDTH, weights.dtype)
    for node in range(len(offsets) - 1):
        for column in range(WIDTH):
            residual[column] = -x[node * WIDTH + column]
        if first <= node < stop:
            residual[node - first] += 1
        for edge in range(offsets[node], offsets[node + 1]):
            soon = np.int64(ends[min(edge + _EDGES_AHEAD, len(ends) - 1)]) * WIDTH
            for column in range(0, WIDTH, _CACHE_LINE // 4):
                _prefetch(x, soon + column)  # type: ignore[call-arg]
            end, weight = np.int64(ends[edge]) * WIDTH, weights[edge]
            for column in range(WIDTH):
                residual[column] += weight * x[end + column]
        for column in range(WIDTH):
            out[node * WIDTH + column] += factor * residual[column]
            squares[column] += residual[column] * residual[column]
    return squares


class _Solver:
    def __init__(self, system: System, allowed: Floats) -> None:
        root = 1 / np.sqrt(system.diagonal)
        matrix = scaled(system.coupling, root, root)
        self.system = system
        self.shape = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
        self.exact, self.rounded = matrix.data, matrix.data.astype(np.float32)
        self.goal = np.maximum(np.sqrt(allowed * (1 - system.beta)), _FLOAT32_FLOOR)
        # Young's optimal factor for a Jacobi radius of β.
        self.over = np.float32(2 / (1 + math.sqrt(1 - system.beta**2)))

    def solve(self, block: range) -> tuple[Floats, Floats, Floats]:
        """x and r as nodes × the block's labels, and each |r|."""
        x, r = self._zeros(), self._zeros()
        for _ in range(_MAX_SWEEPS):
            squares = _add_residual(*self.shape, self.rounded, x, block.start, block.stop, self.over, x)
            # That is the residual before the sweep, which took off more than half of it.
            if (np.sqrt(squares[: len(block)]) < 2 * self.goal[block]).all():
                break
        squares = _add_residual(*self.shape, self.exact, x, block.start, block.stop, np.float32(1), r)
        used = slice(len(block))
        return x.reshape(-1, WIDTH)[:, used], r.reshape(-1, WIDTH)[:, used], np.sqrt(squares[used])

    def _zeros(self) -> Floats:
        """A block whose rows start on cache lines."""
        size = self.system.nodes * WIDTH
        padded = np.zeros(size + _CACHE_LINE, np.float32)
        return padded[-padded.ctypes.data % _CACHE_LINE // 4 :][:size]


def relax(system: System, allowed: Floats) -> tuple[Floats, Floats]:
    """H at the labels and a bound on each entry's error, aiming at `allowed` for each label with itself."""
    solver, labels = _Solver(system, allowed), system.labels
    value, error = np.zeros((labels, labels)), np.zeros((labels, labels))
    blocks = [range(first, min(first + WIDTH, labels)) for first in range(0, labels, WIDTH)]
    # Each pair of blocks must meet. Where memory cannot hold them all, later ones are solved again.
    room = max(1, HELD_BYTES // (4 * WIDTH * system.nodes))
    passes = [blocks[first:] for first in range(0, len(blocks), room)]
    with progress(f"Walking from {labels:,} labels", sum(map(len, passes))) as advance:
        for ahead in passes:
            held: list[tuple[range, Floats, Floats]] = []
            for first in range(0, len(ahead), THREADS):
                wave = ahead[first : first + THREADS]
                for block, (x, r, norms) in zip(wave, in_threads(solver.solve, wave), strict=True):
                    if len(held) < room:
                        held.append((block, x, norms))
                    for other, other_x, other_norms in held:
                        pair, mirror = np.ix_(other, block), np.ix_(block, other)
                        value[pair] = x[other] + _products(other_x, r)
                        error[pair] = np.outer(other_norms + _PRODUCT_ROUNDING, norms) / (1 - system.beta)
                        value[mirror], error[mirror] = value[pair].T, error[pair].T
                    advance(1)
    return value, error


def _products(x: Floats, r: Floats) -> Floats:
    """xᵀ r, summed in float64 over short float32 products."""
    total = np.zeros((x.shape[1], r.shape[1]))
    for first in range(0, len(x), _ROWS_A_PRODUCT):
        rows = slice(first, first + _ROWS_A_PRODUCT)
        total += x[rows].T @ r[rows]
    return total
