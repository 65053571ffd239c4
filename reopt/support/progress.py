"""Progress of long work. The library stays silent until a program installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]


@contextmanager
def _silent(description: str, total: float | None) -> Iterator[Advance]:
    yield lambda amount: None


_display: Display = _silent


def show_progress_with(display: Display) -> None:
    """Send all later progress to `display`."""
    global _display
    _display = display


def progress(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Report a task of `total` units: `with progress("Walking", 80) as advance: advance(1)`."""
    return _display(description, total)
