"""Running the installed commands as a user does."""

import io
import logging
import os
import subprocess
import sys
import sysconfig
from contextlib import ExitStack, chdir
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest


def command_line(program, *arguments):
    return [str(Path(sysconfig.get_path("scripts")) / program), *map(str, arguments)]


def environment(**variables):
    """This process's environment, less whatever would point a command at the user's own store."""
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("KGSTORE_URI", "NEO4J_"))
    }
    return kept | {name: str(value) for name, value in variables.items()}


def run(program, *arguments, ok=True, cwd=None, **variables):
    """Run a command, and check that it succeeded, or with `ok=False` that it failed plainly."""
    done = subprocess.run(
        command_line(program, *arguments),
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        timeout=900,
    )
    return _checked(done, ok)


def call(program, *arguments, ok=True, cwd=None, **variables):
    """As `run`, but in this process, which spares a second or two of loading."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with ExitStack() as stack:
        for change in (
            mock.patch.dict(os.environ, environment(**variables), clear=True),
            mock.patch.multiple(sys, argv=command_line(program, *arguments), stdout=out, stderr=err),
            mock.patch("signal.signal"),
            mock.patch("kgstore_cli.terminal.show_progress_with"),
            chdir(cwd or "."),
        ):
            stack.enter_context(change)
        for logger in map(logging.getLogger, ("reopt", "kgstore")):
            stack.enter_context(mock.patch.multiple(logger, handlers=[], propagate=True))
            stack.callback(logger.setLevel, logger.level)
        with pytest.raises(SystemExit) as end:
            import_module(f"kgstore_cli.{program}_app").main()
    printed = (stream.buffer.getvalue().decode() for stream in (out, err))
    return _checked(subprocess.CompletedProcess(arguments, end.value.code, *printed), ok)


def _checked(done, ok):
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done
