"""CSV-like text, as people and spreadsheets save it."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from reopt.support.errors import InputError
from reopt.support.files import AnyPath, as_text, read_bytes

IsHeader = Callable[[list[str]], bool]

_SEPARATORS = ",;\t"
_ROWS_SEARCHED = 50
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r?$', re.IGNORECASE | re.MULTILINE)
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def safe_cell(text: str) -> str:
    """Text that a spreadsheet will not run.

    >>> safe_cell("=1+1"), safe_cell("'=1+1"), safe_cell("o'clock")
    ("'=1+1", "''=1+1", "o'clock")
    """
    return f"'{text}" if _FORMULA.match(text) else text


def plain_cell(text: str) -> str:
    """The inverse of `safe_cell`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def column_key(title: str) -> str:
    """The form in which column titles are compared.

    >>> column_key(" Image-ID ")
    'imageid'
    """
    return re.sub(r"[\s_.-]+", "", title).lower()


def to_csv(rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    """Rows as CSV. Text is made safe for spreadsheets, and numbers keep every digit."""
    # The csv module quotes a line break only if it is part of the terminator, so both must be.
    lines = csv.writer(_Echo(), delimiter=separator, lineterminator="\r\n")
    safe = ([safe_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return "".join(f"{lines.writerow(row)[:-2]}\n" for row in safe)


class _Echo:
    def write(self, line: str) -> str:
        return line


@dataclass(frozen=True)
class Sheet:
    """A file's cells. Empty rows, and titles above the header, are left out."""

    origin: str
    text: str
    separator: str
    header: list[str]
    """As spelled, less spaces around each title. Empty if no row was accepted as the header."""
    lines_above: int
    """How many lines come before the first row of data."""
    mark: str
    """The byte-order mark, if the file has one."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and its cells, stripped. Under a header, all rows have its width."""
        width = len(self.header)
        try:
            for line, cells in _rows(self.text, self.separator, self.lines_above):
                if width and any(cells[width:]):
                    raise InputError(
                        self.origin,
                        f"has {len(cells)} cells under a header of {width}. "
                        f"Put quotes around a cell that holds {self.separator!r}.",
                        f"line {line}",
                    )
                yield line, (cells + [""] * width)[:width] if width and len(cells) != width else cells
        except csv.Error as error:
            raise InputError(self.origin, f"is not a whole table ({error}). Check its quotes.") from None

    def column(self, *titles: str) -> int | None:
        """The position of the first of these titles that the header has, in any case or spacing."""
        keys = [column_key(title) for title in self.header]
        return next((keys.index(key) for key in map(column_key, titles) if key in keys), None)

    def numbers(self, cells: Sequence[str], where: Callable[[int], str]) -> list[float]:
        """Cells that belong together as numbers, with a decimal point or comma. `where(i)` names cell i."""
        commas = [position for position, cell in enumerate(cells) if "," in cell]
        if commas and (
            any("." in cell for cell in cells)
            or (self.separator != ";" and all(_GROUPED_THOUSANDS.fullmatch(cells[i]) for i in commas))
        ):
            raise InputError(
                self.origin,
                f"the comma in {cells[commas[0]]!r} may mark decimals or thousands. "
                "Save numbers with one kind of decimal mark and no thousands separator.",
                where(commas[0]),
            )
        numbers: list[float] = []
        try:
            for cell in cells:
                numbers.append(float(cell.replace(",", ".")))
        except ValueError:
            problem = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
            raise InputError(self.origin, f"{problem}. Put a number there.", where(len(numbers))) from None
        return numbers


def read_sheet(path: AnyPath, is_header: IsHeader = lambda cells: False) -> Sheet:
    """Read a table whose header is the first row that `is_header` accepts, under any separator.

    Without such a row, `header` is empty, and the separator is the one that splits the most rows.
    """
    content = read_bytes(path)
    text, mark = as_text(content, path), "\ufeff" * content.startswith(codecs.BOM_UTF8)
    stated = _SEPARATOR_LINE.match(text)
    skip = 1 if stated else 0
    splits = {}
    for separator in stated[1] if stated else _SEPARATORS:
        splits[separator] = 0
        try:
            for line, cells in islice(_rows(text, separator, skip), _ROWS_SEARCHED):
                while not cells[-1]:
                    cells.pop()
                if is_header(cells):
                    return Sheet(str(path), text, separator, cells, line, mark)
                splits[separator] += len(cells) > 1
        except csv.Error:
            continue  # Quotes make sense only under the file's own separator.
    # Decimal commas split as many rows as the true separator does, so commas lose a tie.
    best = max(reversed(splits), key=splits.__getitem__) if any(splits.values()) else next(iter(splits))
    return Sheet(str(path), text, best, [], skip, mark)


def _rows(text: str, separator: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    lines = islice(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num + skip, cells
