"""Reading ConceptNet's dump: one thread inflates it while another picks out the English rows."""

import io
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip
from numba import types
from pyarrow import csv

from kgstore.imports.facts import COLUMNS, Facts
from reopt.support.arrays import Ints
from reopt.support.compiled import kernel
from reopt.support.errors import InputError
from reopt.support.files import GZIP_ERRORS, AnyPath
from reopt.support.limits import refuse_over
from reopt.support.progress import progress

BLOCK_BYTES = 2**22
MAX_LINE_BYTES = 2**20
MAX_ENGLISH_ROWS = 50_000_000
"""Fifteen times as many as ConceptNet 5.7 has."""
_BLOCKS_AHEAD = 4
_AGAIN = "Download the dump again."

_TAB, _NEWLINE, _SPACE, _SLASH, _COMMA, _BRACE = b"\t\n /,}"
_RELATION, _ENGLISH, _WEIGHT = map(tuple, (b"/r/", b"/c/en/", b'"weight":'))

# The C library's search is vectorised, and a compiled loop is not.
_memchr: Any = types.ExternalFunction("memchr", types.uintp(types.uintp, types.intc, types.uintp))


@kernel
def _after(address: int, byte: int, at: int, stop: int) -> int:
    """The position after the next such byte of the text at `address`, or `stop`."""
    found = _memchr(address + at, byte, stop - at)
    return int(np.int64(found) - address + 1) if found else stop


@kernel
def _has(text: Ints, at: int, stop: int, word: tuple[int, ...]) -> bool:
    same = at + len(word) <= stop
    for offset, byte in enumerate(word):
        same = same and text[at + offset] == byte
    return same


@kernel
def _copy_until(text: Ints, at: int, one: int, other: int, out: Ints, size: int) -> int:
    """Copy a field up to either of two bytes, and end it with a tab."""
    while text[at] != one and text[at] != other:
        out[size] = text[at]
        size += 1
        at += 1
    out[size] = _TAB
    return size + 1


@kernel
def _pick(text: Ints, out: Ints) -> tuple[int, int, bool]:
    """Write the relation, start, end and weight of each English row.

    Returns the bytes written, the lines passed, and whether that was all of them.
    """
    address = int(np.int64(text.ctypes.data))
    size = lines = start = 0
    while start < len(text):
        stop = following = _after(address, _NEWLINE, start, len(text))
        while stop > start and text[stop - 1] <= _SPACE:
            stop -= 1
        if stop > start:
            relation = _after(address, _TAB, start, stop)
            head = _after(address, _TAB, relation, stop)
            tail = _after(address, _TAB, head, stop)
            details = _after(address, _TAB, tail, stop)
            if details == stop or text[stop - 1] != _BRACE or not _has(text, relation, stop, _RELATION):
                return size, lines, False
            if _has(text, head, stop, _ENGLISH) and _has(text, tail, stop, _ENGLISH):
                weight = stop
                while weight > details and not _has(text, weight, stop, _WEIGHT):
                    weight -= 1
                if weight == details:
                    return size, lines, False
                size = _copy_until(text, relation + len(_RELATION), _TAB, _TAB, out, size)
                size = _copy_until(text, head + len(_ENGLISH), _SLASH, _TAB, out, size)
                size = _copy_until(text, tail + len(_ENGLISH), _SLASH, _TAB, out, size)
                size = _copy_until(text, weight + len(_WEIGHT), _COMMA, _BRACE, out, size)
                out[size - 1] = _NEWLINE
        lines += 1
        start = following
    return size, lines, True


def _english_rows(block: Ints) -> tuple[pa.Table | None, int]:
    """A block's English rows and its number of lines; or None, and the lines before a bad one."""
    out = np.empty(len(block), np.uint8)
    size, lines, whole = _pick(block, out)
    if not whole:
        return None, lines
    if not size:
        return COLUMNS.empty_table(), lines
    rows = csv.read_csv(
        pa.BufferReader(out[:size]),
        csv.ReadOptions(column_names=COLUMNS.names, use_threads=False, block_size=size),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(column_types=COLUMNS, null_values=[]),
    )
    return rows, lines


def _blocks(path: Path) -> Iterator[Ints]:
    """The file's text in whole lines, each with its line end."""
    with path.open("rb") as file, progress("Reading the dump", path.stat().st_size) as advance:
        text: io.BufferedIOBase = igzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file
        position = 0
        while True:
            block = np.empty(BLOCK_BYTES + MAX_LINE_BYTES + 1, np.uint8)
            if not (size := text.readinto(block.data[:BLOCK_BYTES])):
                return
            rest = text.readline(MAX_LINE_BYTES).removesuffix(b"\n") + b"\n"
            block.data[size : size + len(rest)] = rest
            yield block[: size + len(rest)]
            if file.seekable():
                advance(-position + (position := file.tell()))


def _picked(path: Path) -> Iterator[tuple[pa.Table | None, int]]:
    pending: deque[Future[tuple[pa.Table | None, int]]] = deque()
    with ThreadPoolExecutor(1) as picker:
        for block in _blocks(path):
            pending.append(picker.submit(_english_rows, block))
            if len(pending) > _BLOCKS_AHEAD:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def read_dump(path: AnyPath) -> Facts:
    """The English facts of a file in the dump's five columns, plain or gzipped."""
    tables, line, english = [COLUMNS.empty_table()], 1, 0
    try:
        for rows, lines in _picked(Path(path)):
            line += lines
            if rows is None:
                problem = "is no whole row of ConceptNet (five columns between tabs, the last with a weight)."
                cure = "For a table of your own facts, use `kgstore import edges`." if line == 1 else ""
                raise InputError(path, f"{problem} {_AGAIN} {cure}".strip(), f"line {line:,}")
            tables.append(rows)
            english += len(rows)
            refuse_over(
                MAX_ENGLISH_ROWS, english, "English rows", path, "Import a part of it.", f"by line {line:,}"
            )
    except GZIP_ERRORS as error:
        raise InputError(path, f"is cut short or damaged ({error}). {_AGAIN}") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}. Check the path.") from None
    except pa.ArrowInvalid as error:
        raise InputError(
            path, f"has a bad term or weight ({error}). {_AGAIN}", f"after line {line:,}"
        ) from None
    rows = pa.concat_tables(tables)
    if pc.all(pc.is_finite(rows["weight"])).as_py() is False:
        raise InputError(path, f"has a weight that is not finite. {_AGAIN}")
    if not len(facts := Facts.kept_of(rows, path)):
        raise InputError(path, f"holds no fact between two English concepts. {_AGAIN}")
    return facts
