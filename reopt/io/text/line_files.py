"""What YOLO text and VOC results share: a folder of files with a box a line."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress, takewhile
from pathlib import Path, PureWindowsPath

import numpy as np

from reopt.data.images import Images
from reopt.data.joining.images import PICTURE, picture_stem
from reopt.io.output import Edits
from reopt.io.parsed import Records
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.errors import InputError
from reopt.support.files import read_text
from reopt.support.limits import MAX_ANNOTATION_BYTES
from reopt.support.progress import progress

_LINES_AT_ONCE = 500
_SEPARATORS = str.maketrans(';,"', "   ")


class LineFiles(Records):
    """The lines of some files that are not empty, each with a word and then numbers.

    Where every line has `width` numbers, the word is whatever comes before them, and may hold spaces.
    """

    def __init__(
        self, folder: Path, names: list[str], width: int = -1, limit: int = MAX_ANNOTATION_BYTES
    ) -> None:
        self.folder, self.names, self._width, self._limit = folder, names, width, limit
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
        text = read_text(self.folder / name, self._limit)
        if len(text) > 2**20 and text.count("\n") > len(text) / 5:
            raise InputError(
                self.folder / name, "most of its lines are too short to hold a box. Check the file."
            )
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
            rows = [line.rsplit(None, self._width) for line in self.lines[first : first + _LINES_AT_ONCE]]
            words += [row.pop(0).lstrip() for row in rows]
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

    def set_cells(
        self, lines: list[str], where: Bools, first: int | Ints, cells: Iterable[Sequence[object]]
    ) -> None:
        """In some of these lines, replace the cells from `first` on: one position, or one for each line."""
        rows, firsts = np.flatnonzero(where).tolist(), np.broadcast_to(first, where.shape)[where].tolist()
        for row, at, new in zip(rows, firsts, cells, strict=True):
            line = lines[row].rsplit(None, self._width)
            line[at : at + len(new)] = map(str, new)
            lines[row] = " ".join(line)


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


def image_stems(images: Images) -> list[str]:
    """What text files call each image: its stem, within its folders where stems repeat."""
    names = [name or str(key) for key, name in zip(images.ids, images.file_names, strict=True)]
    if images.folder and images.ids == images.file_names:  # The stems repeat among a split's pictures.
        return [PICTURE.sub("", name) for name in names]
    if len({*(stems := list(map(picture_stem, names)))}) == len(stems):
        return stems
    paths = [PICTURE.sub("", name).replace("\\", "/").split("/") for name in names]
    levels = zip(*(path[:-1] for path in paths), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return ["/".join(path[shared:]) for path in paths]


def own_stems(edits: Edits) -> list[str]:
    """`image_stems` of the output, but exactly as the input had them for its own images."""
    own = edits.parsed.images
    pairs = zip(edits.own_image.tolist(), image_stems(edits.output.images), strict=True)
    return [stem if at < 0 else own.file_names[at] or str(own.ids[at]) for at, stem in pairs]
