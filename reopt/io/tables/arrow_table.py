"""What CSV and Parquet share: columns held by Arrow."""

from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reopt.io.tables.table import Changes, NewValues, Table
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError


class ArrowTable(Table):
    """A table whose subclasses know their file."""

    def __init__(self, origin: str, table: pa.Table) -> None:
        self.origin, self.table, self.names = origin, table, table.column_names

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def where(self, row: int) -> str:
        return f"row {row + 1}"

    def is_blank(self, name: str) -> bool:
        if name not in self.names:
            return True
        # The first cell nearly always tells.
        return all(
            not len(self._filled(cells).drop_null()) for cells in (self.table[name][:1], self.table[name])
        )

    def numbers(self, name: str, width: int = 1, default: float | None = None) -> Floats:
        if name not in self.names:
            return np.full((len(self), width) if width > 1 else len(self), default, float)
        if width == 1 and not self.table[name].null_count:
            with suppress(pa.ArrowException):  # Anything less than plain numbers takes the long way.
                return np.array(self.table[name].cast(pa.float64(), safe=False).to_numpy())
        column = self._filled(self.table[name])
        try:
            empty = column.is_null().to_numpy(zero_copy_only=False)
            if default is None and empty.any():
                raise self.error(empty.argmax(), f"`{name}` is empty. Put a number there.")
            rows, column = np.flatnonzero(~empty), column.drop_null()
            if width > 1 and len(column):
                column = self._lists(column)
                if len(odd := np.flatnonzero(pc.list_value_length(column).to_numpy() != width)):
                    raise self.error(rows[odd[0]], f"`{name}` must be a list of {width} numbers.")
                column = column.flatten()
            numbers = np.full((len(self), width), default, float)
            if len(column):
                numbers[rows] = self._floats(column, name, np.repeat(rows, width)).reshape(-1, width)
        except pa.ArrowException:
            raise self.error(0, f"`{name}` holds {column.type}. It must hold numbers.") from None
        return numbers if width > 1 else numbers[:, 0]

    def keys(self, name: str) -> tuple[Ints, list[Any]]:
        if not len(self):
            return np.empty(0, np.int64), []
        try:
            encoded = pc.dictionary_encode(_plain(self.table[name]), null_encoding="encode")
            return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()
        except (pa.ArrowException, ValueError, OverflowError):
            raise self.error(0, f"`{name}` must hold whole numbers or text.") from None

    def columns(self) -> dict[str, list[Any]]:
        return dict(self.table.to_pydict())

    def changed(self, rows: Ints, changes: Changes) -> pa.Table:
        """These rows, with the changes."""
        table = self.table.take(rows)
        for name, change in changes.items():
            try:
                table = self._with_change(table, name, change) if change else table.drop_columns(name)
            except (pa.ArrowException, OverflowError) as error:
                problem = f"its column `{name}` cannot hold the new values ({error})."
                raise InputError(self.origin, f"{problem} End the output's name in .json.") from None
        return table

    def _with_change(self, table: pa.Table, name: str, change: NewValues) -> pa.Table:
        if name not in table.column_names:
            return table.append_column(name, self._cells(change.values, None))
        old, position = _plain(table[name]), table.column_names.index(name)
        column = self._cells(change.values, old.type)
        if not change.where.all():
            source = np.where(change.where, len(old) - 1 + np.cumsum(change.where), np.arange(len(old)))
            column = pa.concat_arrays([old.cast(column.type), column]).take(source)
        if pa.types.is_dictionary(table.field(position).type):
            column = column.dictionary_encode()
        return table.set_column(position, table.field(position).with_type(column.type), column)

    def _filled(self, cells: pa.ChunkedArray) -> pa.Array:
        """The cells, with null for an empty one."""
        return _plain(cells)

    def _lists(self, column: pa.Array) -> pa.Array:
        return column

    def _floats(self, column: pa.Array, name: str, rows: Ints) -> Floats:
        return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))

    def _cells(self, values: Any, kind: pa.DataType | None) -> pa.Array:
        """New values in the column's own type, if they fit it."""
        cells = pa.array(values.tolist() if getattr(values, "ndim", 1) > 1 else values)
        try:
            return cells.cast(kind or cells.type)
        except pa.ArrowException:
            return cells


def _plain(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return column.combine_chunks()


def as_json_text(value: Any) -> str | None:
    """A value for a column that can hold only text: JSON, unless it is text already."""
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
