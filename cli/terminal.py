"""What every command shares: results on standard output; messages, progress and errors on standard error."""

import gc
import logging
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from reopt.support.errors import UserError
from reopt.support.progress import Advance, show_progress_with

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LOG_LINES = 15
_NUMBER = re.compile(r"[-+−]?\d[\d,.e+-]*%?|-|")
_INTERVAL = re.compile(r"[-+][\d.]+ \([-+][\d.]+ to [-+][\d.]+\)")


def _show_version(context: typer.Context, wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"{context.info_name} {version('kgstore')}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
]


def new_app(description: str) -> typer.Typer:
    """A program: a group of commands that also answers `--version`."""
    app = new_group(description)

    @app.callback()
    def for_any_command(version: Version = False) -> None:
        pass

    return app


def new_group(description: str) -> typer.Typer:
    """A command group with plain help, which loads several times faster than Rich's."""
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def plain(text: str) -> str:
    """Text from a user's file, with the characters that would drive the terminal spelled out."""
    return _CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], text)


def show(text: str = "") -> None:
    """Print a result."""
    print(plain(text))


def show_prose(text: str) -> None:
    """Print sentences, broken between words on a terminal."""
    wrap = sys.stdout.isatty()
    show(textwrap.fill(text, shutil.get_terminal_size().columns, break_on_hyphens=False) if wrap else text)


def say(text: str) -> None:
    """Print a message, such as the next command to try."""
    sys.stdout.flush()
    print(plain(text), file=sys.stderr)


def command_line(*words: object) -> str:
    """A command as it would be typed in this system's shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a result table. Cells are never read as markup, and piped output is never wrapped or cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[plain(str(cell)) for cell in row] for row in rows]
    terminal = sys.stdout.isatty()
    table = Table(box=box.SIMPLE_HEAD if terminal else None, pad_edge=False, show_edge=False)
    for column, title in enumerate(header):
        numeric = all(_NUMBER.fullmatch(row[column]) for row in cells)
        intervals = any(_INTERVAL.fullmatch(row[column]) for row in cells)
        justify: Literal["right", "left"] = "right" if numeric else "left"
        table.add_column(Text(plain(title)), justify=justify, overflow="fold", no_wrap=intervals)
    for row in cells:
        table.add_row(*map(Text, row))
    Console(width=None if terminal else 100_000, force_terminal=terminal).print(table)


@cache
def _bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def _progress_bar(description: str, total: float | None) -> Iterator[Advance]:
    bars = _bars()
    task = bars.add_task(plain(description), total=total)
    bars.start()
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@contextmanager
def _progress_lines(description: str, total: float | None) -> Iterator[Advance]:
    started = last_line = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, last_line
        done += amount
        now = time.monotonic()
        if total and 0 < done < total and now - last_line > _SECONDS_BETWEEN_LOG_LINES:
            last_line = now
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            say(f"{description}: {done / total:.0%}, {left} left")

    yield advance


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def run(app: typer.Typer) -> None:
    """Run a command. A user's mistake ends it with a plain message and status 1."""
    gc.set_threshold(50_000)  # At Python's default, looking for cycles takes a fifth of a large import.
    for package in ("reopt", "kgstore"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [_Messages()], False
        logger.setLevel(logging.INFO)
    show_progress_with(_progress_bar if sys.stderr.isatty() else _progress_lines)
    # A polite kill or a closed terminal unwinds like Ctrl-C, so that drafts and projections are cleared away.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) == signal.SIG_DFL:  # Under nohup it stays ignored.
            signal.signal(ending, signal.default_int_handler)
    try:
        app(prog_name=Path(sys.argv[0]).stem)
    except UserError as error:
        say(f"Error: {error.for_command_line}")
        sys.exit(1)
    except SystemExit as end:
        if end.code == 128 + signal.SIGINT:
            say("Stopped.")
            # Clean-up has run by now, and compiled code in other threads cannot be interrupted.
            os._exit(128 + signal.SIGINT)
        raise
