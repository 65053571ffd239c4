"""Large writes, as many small transactions."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from reopt.support.progress import progress

Result = TypeVar("Result")

# Larger transactions outlive the JVM's young collections, which then take most of the time.
ROWS = 5000
_WRITERS = 2


def in_batches(description: str, rows: int, write: Callable[[slice], Result]) -> list[Result]:
    """Call `write` on each slice of so many rows, two at a time."""
    batches, results = [slice(first, min(first + ROWS, rows)) for first in range(0, rows, ROWS)], []
    pool = ThreadPoolExecutor(_WRITERS)
    try:
        with progress(description, rows) as advance:
            for batch, result in zip(batches, pool.map(write, batches), strict=True):
                results.append(result)
                advance(batch.stop - batch.start)
    finally:
        # No batch may commit after its import has let go of the writers' lock.
        pool.shutdown(cancel_futures=True)
    return results
