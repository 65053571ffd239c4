"""How kernels are compiled and spread over cores.

Kernels release the GIL and run in plain threads. Numba's own `parallel=True` compiles several times
slower, and its default thread pool aborts when two threads of a program call it at once.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from reopt.support.arrays import Ints
from reopt.support.kernel_cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

CORES: int = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_SPANS_A_CORE = 4


def kernel(function: Function) -> Function:
    """Compile on first use and keep the result on disk. Floating-point rules stay strict."""
    # The folder is fixed when a function is decorated, so the program's other functions keep their own.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder := cache_folder())
    try:
        return cast(Function, numba.njit(function, cache=bool(folder), nogil=True, error_model="numpy"))
    finally:
        numba.config.CACHE_DIR = theirs


def subroutine(function: Function) -> Function:
    """For what only kernels call. It is compiled into them, which is quicker than compiling it alone."""
    return register_jitable(error_model="numpy")(function)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int = CORES) -> list[Result]:
    """`work` on each item, on all cores. An error or Ctrl-C cancels the items not yet begun."""
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def over_groups(work: Callable[[int, int], Result], offsets: Ints, min_rows: int = 2000) -> list[Result]:
    """Call `work(first, stop)` on spans of groups that hold about as many rows each."""
    groups, rows = len(offsets) - 1, int(offsets[-1])
    spans = min(CORES * _SPANS_A_CORE, rows // min_rows, groups)
    if spans < 2:
        return [work(0, groups)]
    inner = np.searchsorted(offsets, np.arange(1, spans) * (rows / spans)).tolist()
    return in_threads(lambda span: work(*span), pairwise(sorted({0, *inner, groups})))
