"""Windows that slide over the rows of a large shard, so that memory need not grow with it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

from isal import igzip

from reopt.io.registry import recognise
from reopt.support.errors import InputError
from reopt.support.files import GZIP_ERRORS

PIECE_ROWS = 500_000
_WHOLE_BYTES = 2**26
"""JSON Lines up to this size are read whole."""


class LineWindow:
    """Some rows of a JSON Lines file."""

    suffix = ".jsonl"

    def __init__(self, file: Any, packed: bool) -> None:
        self._rest, self._lines, self._packed = filter(bytes.strip, file), list[bytes](), packed

    def advance(self, rows: int) -> bool:
        """Drop the first rows and fill up. Returns whether more rows may follow."""
        del self._lines[:rows]
        self._lines += islice(self._rest, PIECE_ROWS - len(self._lines))
        return len(self._lines) == PIECE_ROWS

    def save(self, path: Path) -> None:
        """Write the window's rows as a file of their own."""
        with path.open("wb") as file:
            file.writelines(self._lines)

    def join(self, pieces: list[Path], path: Path) -> None:
        """Write such files as one."""
        with (
            path.open("wb") as file,
            igzip.IGzipFile("", "wb", fileobj=file, mtime=0) if self._packed else nullcontext(file) as whole,
        ):
            for piece in pieces:
                with piece.open("rb") as part:
                    shutil.copyfileobj(part, whole)


class ParquetWindow:
    """The same for Parquet."""

    suffix = ".parquet"

    def __init__(self, file: Any) -> None:
        self._rest, self._table = file.iter_batches(PIECE_ROWS // 10), file.schema_arrow.empty_table()

    def advance(self, rows: int) -> bool:
        import pyarrow as pa

        self._table = self._table.slice(rows)
        while len(self._table) < PIECE_ROWS and (batch := next(self._rest, None)) is not None:
            self._table = pa.concat_tables([self._table, pa.table(batch)])
        return len(self._table) >= PIECE_ROWS

    def save(self, path: Path) -> None:
        import pyarrow.parquet as pq

        pq.write_table(self._table, path, compression="none")

    def join(self, pieces: list[Path], path: Path) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        schema = pa.unify_schemas(list(map(pq.read_schema, pieces)), promote_options="permissive")
        with pq.ParquetWriter(path, schema) as writer:
            for piece in pieces:
                writer.write_table(pq.read_table(piece).cast(schema))


@contextmanager
def window_on(shard: Path) -> Iterator[LineWindow | ParquetWindow | None]:
    """A window before the shard's first row, or None if the shard is small enough to read whole."""
    packed, damage = shard.suffix.lower() == ".gz", GZIP_ERRORS
    try:
        if recognise(shard).name == "json_lines":
            with (igzip.open if packed else open)(shard, "rb") as file:
                yield (
                    LineWindow(file, packed)
                    if shard.stat().st_size * (10 if packed else 1) > _WHOLE_BYTES
                    else None
                )
        elif packed:
            yield None
        else:
            import pyarrow as pa
            import pyarrow.parquet as pq

            damage = (pa.ArrowException, OSError)
            with pq.ParquetFile(shard, pre_buffer=False) as file:
                yield ParquetWindow(file) if file.metadata.num_rows > PIECE_ROWS else None
    except damage as error:
        raise InputError(shard, f"is not a whole file ({error}). Copy or save it again.") from None
