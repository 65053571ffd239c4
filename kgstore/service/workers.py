"""Calls to the store run in processes of their own, so that a walk cannot hold up re-scoring."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import cache
from typing import Any

from starlette.exceptions import HTTPException

from kgstore.store import Store, connect
from kgstore.support.errors import ServerError

_SECONDS_TO_CLEAN_UP = 5

Work = Callable[..., bytes]
"""From a store and further arguments to JSON."""


class Line:
    """Counts the calls of one kind that are under way, and refuses one too many."""

    def __init__(self, what: str, most_waiting: int) -> None:
        self._what, self._most_waiting, self._calls = what, most_waiting, 0

    def __enter__(self) -> None:
        if self._calls > self._most_waiting:
            message = f"{self._most_waiting} {self._what} are waiting already. Try again later."
            raise HTTPException(429, message, {"Retry-After": "5"})
        self._calls += 1

    def __exit__(self, *error: object) -> None:
        self._calls -= 1


class Worker:
    """One process, started on first use, and again if it was killed."""

    def __init__(self, line: Line, uri: str | None) -> None:
        self._line, self._uri = line, uri
        self._running: tuple[ProcessPoolExecutor, Future[int]] | None = None

    async def run(self, work: Work, *arguments: Any) -> bytes:
        """`work(store, *arguments)`, in its turn."""
        with self._line:
            for _ in range(2):  # The process may have been killed while it was idle.
                running = self._running = self._running or _started()
                try:
                    return await asyncio.wrap_future(running[0].submit(_do, self._uri, work, *arguments))
                except BrokenProcessPool:
                    self._running = None if self._running is running else self._running
        raise HTTPException(503, "The process for this call was killed, perhaps for lack of memory.")

    def stop(self) -> None:
        """End the call under way, and drop those that wait."""
        if self._running:
            pool, process_id = self._running
            with suppress(BrokenProcessPool):
                for process in multiprocessing.active_children():
                    if process.pid == process_id.result():
                        process.terminate()
            pool.shutdown(cancel_futures=True)


def _started() -> tuple[ProcessPoolExecutor, Future[int]]:
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin)
    return pool, pool.submit(os.getpid)


def _begin() -> None:
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the service too, which then ends this.
    threading.Thread(target=_end_with_service, daemon=True).start()


def _end_with_service() -> None:
    if service := multiprocessing.parent_process():
        service.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_SECONDS_TO_CLEAN_UP)
        os._exit(1)


_store: Callable[[str | None], Store] = cache(connect)


def _do(uri: str | None, work: Work, *arguments: Any) -> bytes:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A walk unwinds, and drops its projection.
    try:
        store = _store(uri)
        try:
            return work(store, *arguments)
        except ServerError:
            if not store.server or store.server.process() or store.server.ran_out_of_memory():
                raise
        store.close()  # The managed server was killed. No call changes anything, so this one starts afresh.
        return work(store, *arguments)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
