"""Parquet with a row a box."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from reopt.data.images import Images
from reopt.io.output import Output
from reopt.io.parsed import Parsed
from reopt.io.tables.arrow_table import ArrowTable, as_json_text
from reopt.io.tables.box_table import parse_table
from reopt.io.tables.records import rewrite as rewrite
from reopt.io.tables.table import Changes
from reopt.support.arrays import Ints
from reopt.support.errors import InputError
from reopt.support.files import MAX_FILE_BYTES, read_bytes
from reopt.support.limits import refuse_over

_BYTES_A_VALUE = 8


class _ParquetTable(ArrowTable):
    def __init__(self, path: Path) -> None:
        try:
            file = pq.ParquetFile(pa.BufferReader(read_bytes(path)))
            groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
            # A repeated value takes next to no room in the file, but its full room in memory.
            parts = (group.column(i) for group in groups for i in range(group.num_columns))
            size = sum(max(part.total_uncompressed_size, part.num_values * _BYTES_A_VALUE) for part in parts)
            refuse_over(MAX_FILE_BYTES, size, "bytes of values", path, "Split it into shards.")
            super().__init__(str(path), file.read())
            self.table.validate(full=True)
        except (pa.ArrowException, OSError, ValueError) as error:
            problem = " ".join(str(error).split())[:200]
            raise InputError(
                path, f"is not a whole Parquet file ({problem}). Copy or save it again."
            ) from None

    def rewritten(self, rows: Ints, changes: Changes) -> bytes:
        return _packed(self.changed(rows, changes))


def _packed(table: pa.Table) -> bytes:
    content = pa.BufferOutputStream()
    pq.write_table(table, content)
    return bytes(content.getvalue())


def _column(values: list[Any]) -> pa.Array:
    """Values of mixed kinds, such as COCO's two kinds of mask, become JSON text."""
    try:
        column = pa.array(values)
        if "struct<>" not in str(column.type):  # Parquet has no form for an empty object.
            return column
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array(list(map(as_json_text, values)))


def read_truth(path: Path, images: Images | None) -> Parsed:
    return parse_table(_ParquetTable(path), truth=True)


def read_detections(path: Path, images: Images | None) -> Parsed:
    return parse_table(_ParquetTable(path), truth=False)


def write(output: Output) -> bytes:
    return _packed(pa.table({name: _column(values) for name, values in output.columns().items()}))
