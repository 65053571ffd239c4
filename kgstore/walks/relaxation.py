"""The block engine's solver for large graphs: Gauss-Seidel sweeps, with errors bounded by the residuals.

Undirected: with N the symmetric form of M, take any x(l) and its residual r(l) = e(l) − (I − N) x(l). Then

    H(l,m) = x(l)[m] + x(m)·r(l) + r(m)·H r(l),

and the last term is at most |r(l)| |r(m)| / α. So half the digits are enough, and x can come from a few
over-relaxed sweeps in float32.

Directed: with r(m) = e(m) − (I − M) x(m), H(l,m) is within |r(m)| / α of x(m)[l], since no row of H sums to
more than 1 / α. That takes all the digits, in float64.
"""

import math
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from scipy import sparse
from threadpoolctl import threadpool_limits

from kgstore.walks.reduction import System, scaled
from kgstore.walks.series import THREADS
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import in_threads, kernel
from reopt.support.progress import progress
from reopt.support.wording import counted

# Labels in a block: three cache lines a node. Narrower loops are unrolled instead of vectorised.
WIDTH = 48
HELD_BYTES = 2**29
_MAX_SWEEPS = 500
_CACHE_LINE = 64
_EDGES_AHEAD = 12
_FLOAT32_FLOOR, _FLOAT64_FLOOR = 3e-7, 1e-14
_ROWS_A_PRODUCT = 4096
# What float32 can lose in such a product, as a share of |x| |r|.
_PRODUCT_ROUNDING = 1e-5


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    """Ask the processor to load this address. Sweeps wait on memory, and this halves their time."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.PointerType(ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        read, keep, is_data = map(number, (0, 3, 1))
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), read, keep, is_data])

    return numba.void(numba.int64), generate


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
    address, row_bytes = np.int64(x.ctypes.data), WIDTH * x.itemsize
    for node in range(len(offsets) - 1):
        for column in range(WIDTH):
            residual[column] = -x[node * WIDTH + column]
        if first <= node < stop:
            residual[node - first] += 1
        for edge in range(offsets[node], offsets[node + 1]):
            soon = address + np.int64(ends[min(edge + _EDGES_AHEAD, len(ends) - 1)]) * row_bytes
            for offset in range(0, row_bytes, _CACHE_LINE):
                _prefetch(soon + offset)  # type: ignore[call-arg, unused-ignore]
            end, weight = np.int64(ends[edge]) * WIDTH, weights[edge]
            for column in range(WIDTH):
                residual[column] += weight * x[end + column]
        for column in range(WIDTH):
            out[node * WIDTH + column] += factor * residual[column]
            squares[column] += residual[column] * residual[column]
    return squares


class _Sweeps:
    """Solves (I − matrix) x = e(l) for a block of labels l, until each |r| is about its `goal`."""

    def __init__(self, matrix: sparse.csr_array, goal: Floats, precision: type, factor: float) -> None:
        self.pattern = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
        self.exact, self.rounded = matrix.data, matrix.data.astype(precision, copy=False)
        self.goal, self.factor = goal, np.float32(factor)

    def solve(self, block: range) -> tuple[Floats, Floats, Floats]:
        """x and r as nodes × the block's labels, and each |r|."""
        x, r = self._zeros(), self._zeros()
        for _ in range(_MAX_SWEEPS):
            squares = _add_residual(*self.pattern, self.rounded, x, block.start, block.stop, self.factor, x)
            # That is the residual before the sweep, which took off more than half of it.
            if (np.sqrt(squares[: len(block)]) < 2 * self.goal[block]).all():
                break
        squares = _add_residual(*self.pattern, self.exact, x, block.start, block.stop, np.float32(1), r)
        used = slice(len(block))
        return x.reshape(-1, WIDTH)[:, used], r.reshape(-1, WIDTH)[:, used], np.sqrt(squares[used])

    def _zeros(self) -> Floats:
        """A block whose rows start on cache lines."""
        size = (len(self.pattern[0]) - 1) * WIDTH
        padded = np.zeros(size + _CACHE_LINE, self.rounded.dtype)
        return padded[-padded.ctypes.data % _CACHE_LINE // padded.itemsize :][:size]


def relax(system: System, allowed: Floats) -> tuple[Floats, Floats]:
    """H at the labels and a bound on each entry's error, aiming at `allowed` for each label with itself."""
    blocks = [range(first, min(first + WIDTH, system.labels)) for first in range(0, system.labels, WIDTH)]
    # On a busy machine, BLAS's own threads wait on each other for longer than they work.
    with threadpool_limits(1, "blas"):
        return (_undirected if system.symmetric else _directed)(system, allowed * (1 - system.beta), blocks)


def _directed(system: System, goal: Floats, blocks: list[range]) -> tuple[Floats, Floats]:
    sweeps = _Sweeps(system.transitions(), np.maximum(goal, _FLOAT64_FLOOR), np.float64, 1)
    value, error = np.zeros((2, system.labels, system.labels))

    def solve(block: range) -> None:
        x, _, norms = sweeps.solve(block)
        value[:, block], error[:, block] = x[: system.labels], (norms + _FLOAT64_FLOOR) / (1 - system.beta)
        advance(1)

    with progress(f"Walking from {counted(system.labels, 'label')}", len(blocks)) as advance:
        in_threads(solve, blocks, THREADS)
    return value, error


def _undirected(system: System, goal: Floats, blocks: list[range]) -> tuple[Floats, Floats]:
    root = 1 / np.sqrt(system.diagonal)
    # Young's optimal factor for a Jacobi radius of β.
    factor = 2 / (1 + math.sqrt(1 - system.beta**2))
    sweeps = _Sweeps(
        scaled(system.coupling, root, root), np.maximum(np.sqrt(goal), _FLOAT32_FLOOR), np.float32, factor
    )
    value, error = np.zeros((2, system.labels, system.labels))
    # Each pair of blocks must meet. Where memory cannot hold them all, later ones are solved again.
    room = max(1, HELD_BYTES // (4 * WIDTH * system.nodes))
    passes = [blocks[first:] for first in range(0, len(blocks), room)]
    with progress(f"Walking from {counted(system.labels, 'label')}", sum(map(len, passes))) as advance:
        for ahead in passes:
            held: list[tuple[range, Floats, Floats]] = []
            for first in range(0, len(ahead), THREADS):
                wave = ahead[first : first + THREADS]
                for block, (x, r, norms) in zip(wave, in_threads(sweeps.solve, wave), strict=True):
                    if len(held) < room:
                        held.append((block, x, norms))
                    products = in_threads(partial(_products, r=r), [each for _, each, _ in held], THREADS)
                    for (other, _, other_norms), product in zip(held, products, strict=True):
                        pair, mirror = np.ix_(other, block), np.ix_(block, other)
                        value[pair] = x[other] + product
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
