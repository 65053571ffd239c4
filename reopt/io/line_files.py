"""What YOLO text and VOC results share: a folder of files with a box a line."""

from collections.abc import Iterable
from itertools import chain, compress
from pathlib import Path, PureWindowsPath

import numpy as np

from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError
from reopt.support.files import read_text
from reopt.support.progress import progress

_LINES_AT_ONCE = 500
_SEPARATORS = str.maketrans(';,"', "   ")


class LineFiles:
    """The lines of some files that are not empty, each with a word and then numbers."""

    def __init__(self, folder: Path, names: list[str]) -> None:
        self.folder, self.names = folder, names
        self.lines: list[str] = []
        counts = []
        with progress("Reading text files", len(names)) as advance:
            for name in names:
                before = len(self.lines)
                self.lines += filter(str.strip, self._lines_of(name))
                counts.append(len(self.lines) - before)
                advance(1)
        self.file: Ints = np.repeat(np.arange(len(names)), counts)

    def _lines_of(self, name: str) -> list[str]:
        """With spaces between the cells and points in the numbers, whatever a spreadsheet made of them."""
        text = read_text(self.folder / name)
        if "," in text or ";" in text or '"' in text:
            first = text.lstrip().partition("\n")[0]
            if "." not in text and (";" in text or (len(first.split()) > 1 and ", " not in first)):
                text = text.replace(",", ".")
            text = text.translate(_SEPARATORS)
        return text.splitlines()

    def where(self, row: int) -> str:
        name, nth = self.names[self.file[row]], row - np.searchsorted(self.file, self.file[row])
        lines = self._lines_of(name)
        return f"{name}, line {list(compress(range(len(lines)), map(str.strip, lines)))[nth] + 1}"

    def error(self, row: int, problem: str) -> InputError:
        """An error that names the file and the line."""
        return InputError(self.folder, problem, self.where(int(row)))

    def cells(self) -> tuple[list[str], Floats, Ints]:
        """Each line's first word, all the numbers that follow, and where each line's numbers start."""
        words: list[str] = []
        numbers, counts = [np.empty(0)], [0]
        for first in range(0, len(self.lines), _LINES_AT_ONCE):
            rows = list(map(str.split, self.lines[first : first + _LINES_AT_ONCE]))
            words += [row.pop(0) for row in rows]
            counts += map(len, rows)
            try:
                numbers.append(np.fromiter(map(float, chain.from_iterable(rows)), float))
            except ValueError:
                row, cell = next(
                    (i, cell) for i, cells in enumerate(rows) for cell in cells if not _is_number(cell)
                )
                raise self.error(
                    first + row, f"{cell[:40]!r} is not a number. Keep only lines of boxes."
                ) from None
        return words, np.concatenate(numbers), np.cumsum(counts)


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def as_files(names: list[str], file: Ints, lines: Iterable[str], folder: Path) -> dict[str, bytes]:
    """Each file's content, from lines and the position of each one's file."""
    for name in names:
        if (parts := PureWindowsPath(name)).anchor or ".." in parts.parts or "\0" in name:
            raise InputError(folder, f"cannot hold a file called {name!r}. Write another format.")
    if len(set(names)) < len(names):
        raise InputError(folder, "two of its files would have one name. Write another format.")
    grouped: list[list[str]] = [[] for _ in names]
    for position, line in zip(file.tolist(), lines, strict=True):
        grouped[position].append(line)
    return {name: "\n".join([*group, ""]).encode() for name, group in zip(names, grouped, strict=True)}
