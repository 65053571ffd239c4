"""Running the installed commands as a user does."""

import os
import subprocess
import sysconfig
from pathlib import Path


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
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done
