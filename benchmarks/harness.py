"""What every benchmark shares: a row of the table, and clocks."""

import contextlib
import os
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

Result = TypeVar("Result")


@dataclass(frozen=True)
class Row:
    """One measurement. A benchmark yields it only after checking the answer."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Finished:
    """A whole command's run."""

    seconds: float
    peak_bytes: int
    stdout: str


def timed(work: Callable[[], Result], repeats: int = 3) -> tuple[float, Result]:
    """The shortest of several runs, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - started)
    return best, result


def command(
    program: str, *arguments: object, others: Callable[[], list[psutil.Process]] = list, **variables: object
) -> Finished:
    """Run an installed command. Its memory is sampled together with its children's and that of `others()`."""
    line = [str(Path(sysconfig.get_path("scripts")) / program), *map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    peak = 0
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        started = time.perf_counter()
        process = psutil.Popen(line, stdout=stdout, stderr=stderr, env=environment)
        while True:
            with contextlib.suppress(psutil.NoSuchProcess):
                members = {process, *process.children(recursive=True), *others()}
                peak = max(peak, sum(member.memory_info().rss for member in members))
            with contextlib.suppress(psutil.TimeoutExpired):
                status = process.wait(0.02 if time.perf_counter() - started < 3 else 0.2)
                break
        seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        if status:
            raise subprocess.SubprocessError(f"{line} failed: {stderr.read().decode()}")
        return Finished(seconds, peak, stdout.read().decode())
