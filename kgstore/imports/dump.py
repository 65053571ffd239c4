"""ConceptNet's dump: fetching the official one, and reading the English facts of any."""

import io
import logging
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip
from pyarrow import csv

from kgstore.db.spelling import is_negative
from kgstore.imports.facts import COLUMNS, Facts
from kgstore.support.downloads import cache_folder, download
from reopt.support.errors import InputError
from reopt.support.files import GZIP_ERRORS, AnyPath
from reopt.support.limits import refuse_over
from reopt.support.progress import progress

log = logging.getLogger(__name__)

URL = "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz"
BYTES = 497_963_447
SHA256 = "accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e"
CREDIT = (
    "ConceptNet 5 is the work of the Commonsense Computing Initiative and its contributors (conceptnet.io), "
    "under the licence CC BY-SA 4.0."
)

BLOCK_BYTES = 2**24
MAX_LINE_BYTES = 2**18
"""Also what pyarrow parses at a time, which then stays in the processor's cache."""
MAX_ENGLISH_ROWS = 50_000_000
"""Fifteen times as many as ConceptNet 5.7 has."""
_BLOCKS_AHEAD = 4
_FIELDS = ("uri", "relation", "start", "end", "details")
_AGAIN = "Download the dump again."


def official_dump() -> Path:
    """The dump in the cache folder, downloaded unless it is already there with the right sum."""
    path = cache_folder() / URL.rpartition("/")[2]
    log.info("The dump (%d MB) comes from %s and is kept as %s.", round(BYTES / 1e6), URL, path)
    cure = "Try again, or fetch it another way and run `kgstore import conceptnet FILE`."
    with progress("Downloading ConceptNet", BYTES) as advance:
        download(URL, SHA256, path, lambda why: InputError(URL, f"cannot be fetched: {why}. {cure}"), advance)
    return path


def read_dump(path: AnyPath) -> Facts:
    """The positive English facts of a file in the dump's five columns, plain or gzipped."""
    tables, line, english = [COLUMNS.empty_table()], 1, 0
    try:
        for block, parsed in _parsed(Path(path)):
            try:
                rows, lines = parsed.result()
            except pa.ArrowInvalid:
                raise _bad_line(path, block, line) from None
            tables.append(rows)
            line, english = line + lines, english + len(rows)
            refuse_over(MAX_ENGLISH_ROWS, english, "English rows", path, "Import a part of it.")
    except GZIP_ERRORS as error:
        raise InputError(path, f"is cut short or damaged ({error}). {_AGAIN}") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}. Check the path.") from None
    rows = pa.concat_tables(tables)
    negative = pa.array(filter(is_negative, pc.unique(rows["relation"]).to_pylist()), pa.string())
    if not len(facts := Facts.kept_of(rows.filter(pc.invert(pc.is_in(rows["relation"], negative))), path)):
        raise InputError(path, f"holds no fact between two English concepts. {_AGAIN}")
    return facts


def _parsed(path: Path) -> Iterator[tuple[memoryview, Future[tuple[pa.Table, int]]]]:
    """Each block with its English rows, which other threads pick out while this one inflates."""
    pending: deque[tuple[memoryview, Future[tuple[pa.Table, int]]]] = deque()
    with ThreadPoolExecutor(_BLOCKS_AHEAD) as parsers:
        for block in _blocks(path):
            pending.append((block, parsers.submit(_english_rows, block)))
            if len(pending) > _BLOCKS_AHEAD:
                yield pending.popleft()
        yield from pending


def _blocks(path: Path) -> Iterator[memoryview]:
    """The file's text, in whole lines."""
    with path.open("rb") as file, progress("Reading the dump", path.stat().st_size) as advance:
        text: io.BufferedIOBase = igzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file
        position = 0
        while True:
            block = np.empty(BLOCK_BYTES + MAX_LINE_BYTES, np.uint8).data
            if not (size := text.readinto(block[:BLOCK_BYTES])):
                return
            rest = text.readline(MAX_LINE_BYTES)
            block[size : size + len(rest)] = rest
            yield block[: size + len(rest)]
            if file.seekable():
                advance(-position + (position := file.tell()))


def _english_rows(block: memoryview) -> tuple[pa.Table, int]:
    """The block's English rows as `COLUMNS`, and its number of lines. Raises ArrowInvalid."""
    rows = csv.read_csv(
        pa.BufferReader(block),
        csv.ReadOptions(column_names=_FIELDS, use_threads=False, block_size=MAX_LINE_BYTES),
        csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=dict.fromkeys(_FIELDS, pa.binary()), include_columns=_FIELDS[1:]),
    )
    whole = pc.and_(pc.starts_with(rows["relation"], "/r/"), pc.ends_with(rows["details"], "}"))
    whole = pc.or_(whole, pc.equal(rows["relation"], b""))  # An empty line.
    kept = rows.filter(pc.and_(*(pc.starts_with(rows[side], "/c/en/") for side in ("start", "end"))))
    kept = kept.combine_chunks()
    start, end = (
        pc.list_element(pc.split_pattern(kept[side], "/", max_splits=4), 3) for side in ("start", "end")
    )
    relation = pc.binary_replace_slice(kept["relation"], 0, len("/r/"), "")
    weight = pc.struct_field(pc.extract_regex(kept["details"], r'"weight": *(?P<weight>[^,} ]+)'), 0)
    english = pa.table([start, relation, end, weight], COLUMNS.names).cast(COLUMNS)
    if not all(
        pc.all(each, skip_nulls=False, min_count=0).as_py()
        for each in (whole, pc.is_finite(english["weight"]))
    ):
        raise pa.ArrowInvalid
    return english, len(rows)


def _bad_line(path: AnyPath, block: memoryview, first_line: int) -> InputError:
    """The error for the first line of the block that cannot be read."""
    ends = list(accumulate(map(len, io.BytesIO(block))))

    def fails(last: int) -> bool:
        try:
            _english_rows(block[: ends[last]])
        except pa.ArrowInvalid:
            return True
        return False

    line = first_line + bisect_left(range(len(ends)), True, key=fails)
    problem = (
        "is no whole row of ConceptNet: five columns of UTF-8 between tabs, the last with a finite weight."
    )
    cure = " For a table of your own facts, use `kgstore import edges`." if line == 1 else ""
    return InputError(path, f"{problem} {_AGAIN}{cure}", f"line {line:,}")
