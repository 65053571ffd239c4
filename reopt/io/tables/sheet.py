"""CSV-like text, as people and spreadsheets save it."""

import codecs
import csv
import heapq
import io
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from reopt.support.arrays import Ints
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, as_text, read_bytes, within_memory

if TYPE_CHECKING:
    import pyarrow as pa

IsHeader = Callable[[list[str]], bool]

_SEPARATORS = ",;\t"
_LINES_SEARCHED = 100
_ROWS_AT_ONCE = 500
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r?$', re.IGNORECASE | re.MULTILINE)
_LINE = r"[^\r\n]*+(?:\r\n?|\n|\Z)"
_LONGEST_ROW = 2**22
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

    @property
    def above(self) -> str:
        """The text before the first row of data."""
        return _first_lines(self.text, self.lines_above)

    def parts(self) -> list[tuple[Ints, "pa.Table"]]:
        """The rows of each width, as their numbers and their cells. Those of the header's come first."""
        body = self.text[len(self.above) :]
        width = len(self.header) or 1 + _first_lines(body, 1).count(self.separator)
        with within_memory(self.origin):
            return _parts(body, self.separator, width, self.origin)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and its cells, stripped. Under a header, all rows have its width."""
        width = len(self.header)
        for line, cells in _rows(self.parts(), self.lines_above):
            if width and any(cells[width:]):
                raise InputError(
                    self.origin,
                    f"has {len(cells)} cells under a header of {width}. "
                    f"Put quotes around a cell that holds {self.separator!r}.",
                    f"line {line}",
                )
            yield line, (cells + [""] * width)[:width] if width and len(cells) != width else cells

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
    start = _first_lines(text, _LINES_SEARCHED)[len(_first_lines(text, skip)) :]
    splits = {}
    for separator in stated[1] if stated else _SEPARATORS:
        splits[separator] = 0
        # Quotes make sense only under the file's own separator, and in whole rows.
        with suppress(InputError):
            for line, cells in _rows(_parts(start, separator, 1, str(path), whole=False), skip):
                while not cells[-1]:
                    cells.pop()
                if is_header(cells):
                    return Sheet(str(path), text, separator, cells, line, mark)
                splits[separator] += len(cells) > 1
    # Decimal commas split as many rows as the true separator does, so commas lose a tie.
    best = max(reversed(splits), key=splits.__getitem__) if any(splits.values()) else next(iter(splits))
    return Sheet(str(path), text, best, [], skip, mark)


def _first_lines(text: str, lines: int) -> str:
    return re.match(f"(?:{_LINE}){{{lines}}}", text)[0]  # type: ignore[index]


def _parts(
    text: str, separator: str, width: int, origin: str, *, whole: bool = True
) -> list[tuple[Ints, "pa.Table"]]:
    """Arrow reads rows of one width at a time, and hands the others back."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    def parse(text: str, width: int, on_other_width: Any = None) -> pa.Table:
        kinds = {str(position): pa.string() for position in range(width)}
        if not text:
            return pa.schema(kinds).empty_table()
        return arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(
                column_names=list(kinds), block_size=_LONGEST_ROW, use_threads=not on_other_width
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values='"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            arrow_csv.ConvertOptions(column_types=kinds),
        )

    others: defaultdict[int, tuple[array[int], io.StringIO]] = defaultdict(
        lambda: (array("q"), io.StringIO(newline=""))
    )

    def put_aside(row: Any) -> str:
        numbers, texts = others[row.actual_columns]
        numbers.append(row.number)
        texts.write(f"{row.text}\n")
        return "skip"

    if '"' in text:
        text = _with_plain_quotes(text, separator, origin if whole else None)
    if (text.count("\n") or text.count("\r")) * width > 2 * len(text) + 10**6:
        raise InputError(
            origin, f"most rows are far shorter than its header of {width:,} cells. Check the file."
        )
    with suppress(pa.ArrowInvalid):
        table = parse(text, width)
        return [(np.arange(1, len(table) + 1), table)]
    try:
        table = parse(text, width, put_aside)
        rest = [
            (np.array(numbers), parse(texts.getvalue(), cells)) for cells, (numbers, texts) in others.items()
        ]
    except pa.ArrowInvalid as error:
        raise InputError(origin, f"is not a whole table ({str(error)[:100]}). Check its quotes.") from None
    plain = np.ones(1 + len(table) + sum(len(numbers) for numbers, _ in rest), bool)
    plain[np.concatenate([[0], *(numbers for numbers, _ in rest)])] = False
    return [(np.flatnonzero(plain), table), *rest]


def _with_plain_quotes(text: str, separator: str, origin: str | None) -> str:
    """Arrow takes no space before a quote, and lets one that is never closed take in all later rows."""
    if ' "' not in text and text.count('"') % 2 == 0:
        return text

    def cell(found: re.Match[str]) -> str:
        if origin and not found[2]:
            line = f"the line that holds {text[found.start() :][:30].splitlines()[0]!r}"
            raise InputError(origin, "a quote opens and never closes. Close it, or remove it.", line)
        return found[1]

    return re.sub(rf'(?<![^{re.escape(separator)}\r\n]) *+("(?:[^"]++|"")*+("?))', cell, text)


def _rows(parts: list[tuple[Ints, "pa.Table"]], line: int) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, in order, each with the line that it ends on."""

    def cells_of(table: "pa.Table") -> Iterator[tuple[str, ...]]:
        for batch in table.to_batches(_ROWS_AT_ONCE):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    for _, row in heapq.merge(*(zip(numbers, cells_of(table), strict=False) for numbers, table in parts)):
        text = "".join(row)
        line += 1 + (len(re.findall(r"\r\n?|\n", text)) if not text.isprintable() else 0)
        if text.strip():
            yield line, [cell.strip() for cell in row]
