"""CSV with a row a box."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reopt.data.images import Images
from reopt.io.output import Output
from reopt.io.parsed import Parsed
from reopt.io.registry import suffix_of
from reopt.io.tables.arrow_table import ArrowTable, as_json_text
from reopt.io.tables.box_table import parse_table
from reopt.io.tables.open_images import in_own_units
from reopt.io.tables.records import rewrite as rewrite
from reopt.io.tables.sheet import plain_cell, read_sheet, safe_cell, to_csv
from reopt.io.tables.table import Changes, merged
from reopt.io.tables.titles import is_header
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError

_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})")
_SAVED_AS_DECIMAL = re.compile(_WHOLE_NUMBER.pattern + r"[.,]0+")
_FLAGS = {"true": "1", "false": "0"}


class _CsvTable(ArrowTable):
    """Every cell is held as text, so that it goes back as it came."""

    def __init__(self, path: Path) -> None:
        self.sheet = sheet = read_sheet(path, is_header)
        if not sheet.header:
            raise InputError(
                path,
                "has no header that names its columns, such as: image_id, label, x, y, width, height, score. "
                "For YOLO text, give the folder.",
            )
        self.decimal_comma, self._numeric = False, list[str]()
        parts = sheet.parts()
        table = pa.concat_tables(self._of_the_headers_width(cells) for _, cells in parts)
        if len(parts) > 1:
            table = table.take(np.argsort(np.concatenate([numbers for numbers, _ in parts])))
        if pc.any(_blank(table[0])).as_py():
            table = table.filter(pc.invert(_blank(pc.binary_join_element_wise(*table.columns, ""))))
        super().__init__(str(path), table)

    def _of_the_headers_width(self, cells: pa.Table) -> pa.Table:
        header = self.sheet.header
        if not all(pc.all(_blank(column)).as_py() for column in cells.columns[len(header) :]):
            for _ in self.sheet.rows():  # It raises at the row that has too many cells.
                pass
        empty = (
            [pa.repeat("", len(cells))] * (len(header) - cells.num_columns)
            if cells.num_columns < len(header)
            else []
        )
        return pa.table([*cells.columns[: len(header)], *empty], names=header)

    def where(self, row: int) -> str:
        return next((f"line {line}" for line, _ in islice(self.sheet.rows(), row, None)), "")

    def numbers(self, name: str, width: int = 1, default: float | None = None) -> Floats:
        numbers = super().numbers(name, width, default)
        self._numeric += [name] * (name in self.names and width == 1)
        while self.decimal_comma and self._numeric:
            other = self._numeric.pop()
            if (row := pc.index(pc.match_substring(self.table[other], "."), True).as_py()) >= 0:
                problem = f"beside decimal commas, the point in `{other}` may mark thousands"
                raise self.error(row, f"{problem}. Save numbers with one kind of decimal mark.")
        return numbers

    def keys(self, name: str) -> tuple[Ints, list[Any]]:
        codes, cells = super().keys(name)
        cells = [cell.strip() for cell in cells]
        decimals = all(not cell or _SAVED_AS_DECIMAL.fullmatch(cell) for cell in cells)
        number = _SAVED_AS_DECIMAL if decimals else _WHOLE_NUMBER

        def key(cell: str) -> Any:
            return int(whole[1]) if (whole := number.fullmatch(cell)) else plain_cell(cell)

        return merged(codes, cells, key)

    def columns(self) -> dict[str, list[Any]]:
        return {name: column.to_pylist() for name, column in zip(self.names, self.table.columns, strict=True)}

    def rewritten(self, rows: Ints, changes: Changes) -> bytes:
        sheet, table = self.sheet, self.changed(rows, changes)
        *titles, header = re.split(r"(\r\n?|\n)", above := sheet.above.rstrip("\r\n"))
        line_end = sheet.above[len(above) :] or "\n"
        if table.column_names != self.names:
            header = to_csv([table.column_names], sheet.separator).removesuffix("\n")
        cells = [_quoted(column, sheet.separator) for column in table.columns]
        lines = pc.binary_join_element_wise(*cells, sheet.separator).to_pylist()
        return line_end.join(["".join([sheet.mark, *titles, header]), *lines, ""]).encode()

    def _filled(self, cells: pa.ChunkedArray) -> pa.Array:
        cells = pc.utf8_trim_whitespace(super()._filled(cells))
        return pc.if_else(pc.equal(cells, ""), None, cells)

    def _lists(self, column: pa.Array) -> pa.Array:
        return pc.split_pattern_regex(pc.utf8_trim(column, "[]() "), r"\s*[,;]\s*|\s+")

    def _floats(self, column: pa.Array, name: str, rows: Ints) -> Floats:
        try:
            return super()._floats(column, name, rows)
        except pa.ArrowInvalid:
            cells = [_FLAGS.get(cell.lower(), cell) for cell in column.to_pylist()]
            self.decimal_comma |= any("," in cell for cell in cells)
            return np.array(self.sheet.numbers(cells, lambda i: f"{self.where(rows[i])}, column `{name}`"))

    def _cells(self, values: Any, kind: pa.DataType | None) -> pa.Array:
        if getattr(values, "ndim", 0) != 1:
            return pa.array(
                map(self._cell, values if isinstance(values, list) else values.tolist()), pa.string()
            )
        cells = pa.array(values).cast(pa.string())
        return pc.replace_substring(cells, ".", ",") if self.decimal_comma else cells

    def _cell(self, value: Any) -> str:
        if isinstance(value, float) and self.decimal_comma:
            return str(value).replace(".", ",")
        return safe_cell(value) if isinstance(value, str) else as_json_text(value) or ""


def _blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.equal(pc.binary_length(cells), 0), pc.utf8_is_space(cells))


def _quoted(cells: pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    needed = pc.match_substring_regex(cells, f'["\r\n\\x{{{ord(separator):x}}}]')
    if not pc.any(needed).as_py():
        return cells
    return pc.if_else(
        needed, pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', ""), cells
    )


def read_truth(path: Path, images: Images | None) -> Parsed:
    return in_own_units(parse_table(table := _CsvTable(path), truth=True), table)


def read_detections(path: Path, images: Images | None) -> Parsed:
    return in_own_units(parse_table(table := _CsvTable(path), truth=False), table)


def write(output: Output) -> bytes:
    columns = output.columns(flat=True)
    cells = (
        [as_json_text(cell) if isinstance(cell, list | dict) else cell for cell in column]
        for column in columns.values()
    )
    return to_csv(
        [columns, *zip(*cells, strict=True)], "," if suffix_of(output.path) == ".csv" else "\t"
    ).encode()
