"""A temporary home that is deleted, with its server, however its owner ends.

Run as a program, this file is the watchdog: when the owner dies, its input closes and it clears the home.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil


@contextlib.contextmanager
def temporary_home() -> Iterator[Path]:
    home = Path(tempfile.mkdtemp(prefix="kgstore-")).resolve()
    # In a session of its own, the watchdog survives the signals that the terminal sends to its owner.
    with subprocess.Popen(
        [sys.executable, "-P", __file__, home],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as watchdog:
        try:
            yield home
        finally:
            _clear(home)
            watchdog.kill()


def _clear(home: Path) -> None:
    """Kill the Java programs that were started for this home, and delete it."""
    mark = f"-Djava.io.tmpdir={home}{os.sep}"  # `java.launch` gives each this option.
    for process in psutil.process_iter(["cmdline"]):
        if any(argument.startswith(mark) for argument in process.info["cmdline"] or ()):
            with contextlib.suppress(psutil.Error):
                process.kill()
                process.wait(5)
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    _clear(Path(sys.argv[1]))
