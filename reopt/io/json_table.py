"""A run of JSON objects as a table: a list, or JSON Lines."""

import codecs
import json
import re
from functools import cached_property
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from reopt.io import json_scan
from reopt.io.table import Change, Table, distinct, distinct_ids
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import CORES, in_threads
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, as_text, read_bytes
from reopt.support.limits import MAX_NESTING, too_deep

_SPACE = re.compile(rb"[ \t\r\n]*")
_NEXT_OBJECT = re.compile(rb"\}\s*,?\s*(?=\{)")
_BYTES_A_THREAD = 2**20
_BLOCK_ROWS = 2**18

Block = tuple[Floats, Ints]


def read_json(path: AnyPath) -> bytes:
    """A JSON file's bytes, known to be UTF-8."""
    text = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    if not text.isascii() or b"\0" in text[:4]:
        as_text(text, path)
    return text


def after_space(text: bytes, at: int = 0) -> int:
    """Where the next token starts."""
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def as_list(values: memoryview) -> bytes:
    """JSON values with commas between them, in brackets."""
    return b"".join([b"[", values, b"]"])


def _bytes(text: bytes) -> Ints:
    """A view that takes in the NUL which CPython keeps after every `bytes` object."""
    return np.lib.stride_tricks.as_strided(np.frombuffer(text or b"\0", np.uint8), (len(text) + 1,), (1,))


class JsonTable(Table):
    """The objects of the list that opens at `start`, or else those that follow each other from there."""

    def __init__(self, origin: str, text: bytes, start: int, stop: int | None = None, noun: str = "record"):
        self.origin, self.text, self.noun = origin, text, noun
        self.listed = text[start : start + 1] == b"["
        self.start, self.stop = start, len(text) if stop is None else stop
        self._first = after_space(text, start + self.listed)
        self.empty = text[self._first : self._first + 1] == (b"]" if self.listed else b"")

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        """The keys of the first object."""
        if self.empty:
            return []
        self._set_fields({})
        (start, stop), *_ = self._scan(self._first, self._first + 1)[0][0][1][0].tolist()
        return list(self._decode(self.text[start:stop]))

    def __len__(self) -> int:
        return len(self._spans)

    def where(self, row: int) -> str:
        return f"{self.noun} {row + 1}" if self.listed else self._line(self._spans[row, -1, 0])

    def prepare(self, widths: dict[str, int]) -> None:
        self._set_fields(widths)
        blocks, end = ([self._new_block(0)], self._first + self.listed) if self.empty else self._scan_all()
        if (end := after_space(self.text, end)) < self.stop:
            raise self._broken(end)
        self._numbers = [numbers for numbers, _ in blocks]
        self._span_blocks = [spans for _, spans in blocks]

    @cached_property
    def _spans(self) -> Ints:
        return np.concatenate(self._span_blocks)

    def span(self, row: int, name: str) -> tuple[int, int]:
        """Where a value lies in the text; (0, 0) if the object lacks it."""
        start, stop = self._spans[row, self._fields[name]].tolist()
        return start, stop

    def numbers(self, name: str, width: int = 1, default: float | None = None) -> Floats:
        numbers = self._scanned(name)
        if (unread := np.isnan(numbers)).any():
            rows = np.flatnonzero(unread.any(axis=1))
            if default is not None:
                numbers[rows] = default
                rows = rows[self._spans[rows, self._fields[name], 1] > 0]
            for row, value in zip(rows.tolist(), self._values(name, rows), strict=True):
                if value is not None or default is None:
                    numbers[row] = self._as_numbers(row, name, value, width)
        return numbers if width > 1 else numbers[:, 0]

    def keys(self, name: str) -> tuple[Ints, list[Any]]:
        numbers = self._scanned(name)[:, 0]
        if len(numbers) and -(2**53) < numbers.min() <= numbers.max() < 2**53:
            ids = numbers.astype(np.int64)
            if (ids == numbers).all():
                return distinct_ids(ids)
        values = self._values(name, np.arange(len(self)))
        try:
            return distinct(values)
        except TypeError:
            row = next(row for row, value in enumerate(values) if isinstance(value, list | dict))
            raise self.error(row, f"`{name}` must be a whole number or text.") from None

    def columns(self) -> dict[str, list[Any]]:
        records = self._decode(as_list(self.joined(np.arange(len(self)), {}, b",")))
        names = dict.fromkeys(name for record in records for name in record)
        return {name: [record.get(name) for record in records] for name in names}

    def rewritten(self, rows: Ints, changes: dict[str, Change]) -> bytes:
        if not len(self):
            return self.text
        starts, stops = self._spans[:, -1].T
        between = self.text[stops[0] : starts[1]] if len(self) > 1 else b"," if self.listed else b"\n"
        return b"".join([self.text[: starts[0]], self.joined(rows, changes, between), self.text[stops[-1] :]])

    def joined(self, rows: Ints, changes: dict[str, Change], between: bytes) -> memoryview:
        """These objects, byte for byte but for the changes."""
        spans = self._spans.take(rows, axis=0)
        holes = spans[:, [self._fields[name] for name in changes]].astype(np.int64, order="C")
        fills = np.zeros(holes.shape, np.int64)
        filling = b""
        for k, change in enumerate(changes.values()):
            values = change.values.tolist() if isinstance(change.values, np.ndarray) else change.values
            lines = msgspec.json.Encoder().encode_lines(values)
            stops = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
            fills[change.where, k, 0] = np.concatenate([[0], stops + 1])[:-1] + len(filling)
            fills[change.where, k, 1] = stops + len(filling)
            filling += lines
        return self._splice(spans[:, -1], holes, filling, fills, between)

    def _splice(self, pieces: Ints, holes: Ints, filling: bytes, fills: Ints, between: bytes) -> memoryview:
        pieces = pieces.astype(np.int64, order="C")
        new, old = fills[..., 1] - fills[..., 0], holes[..., 1] - holes[..., 0]
        size = (pieces[:, 1] - pieces[:, 0]).sum() + (new - old * (new > 0)).sum()
        out = np.empty(size + len(between) * max(len(pieces) - 1, 0), np.uint8)
        json_scan.splice(_bytes(self.text), pieces, holes, _bytes(filling), fills, _bytes(between)[:-1], out)
        return out.data

    def _values(self, name: str, rows: Ints) -> list[Any]:
        """The values of these rows, by a general parser; None where there is none."""
        spans = self._spans[rows, self._fields[name]]
        present = spans[:, 1] > 0
        if not present.any():
            return [None] * len(rows)
        nothing = np.empty((present.sum(), 0, 2), np.int64)
        values = self._decode(as_list(self._splice(spans[present], nothing, b"", nothing, b",")))
        if present.all():
            return list(values)
        remaining = iter(values)
        return [next(remaining) if found else None for found in present.tolist()]

    def _as_numbers(self, row: int, name: str, value: Any, width: int) -> list[float]:
        items = value if width > 1 else [value]
        try:
            if isinstance(items, list) and len(items) == width:
                return [float(item) for item in items]
        except (TypeError, ValueError, OverflowError):
            pass
        wanted = f"a list of {width} numbers" if width > 1 else "a number"
        found = "is missing" if value is None else f"is {json.dumps(value)[:60]}"
        raise self.error(row, f"`{name}` {found}. It must be {wanted}.")

    def _decode(self, text: bytes) -> Any:
        try:
            values = json.loads(text)
            if b"\\u" in text:
                json.dumps(values, ensure_ascii=False).encode()  # Half a surrogate pair cannot be written.
        except ValueError as error:
            raise InputError(self.origin, f"is not valid JSON ({error}). Save it again.") from None
        return values

    def _scanned(self, name: str) -> Floats:
        first, stop = self._slots[self._fields[name] :][:2]
        return np.concatenate([block[:, first:stop] for block in self._numbers])

    def _set_fields(self, widths: dict[str, int]) -> None:
        self._fields = {name: position for position, name in enumerate(widths)}
        self._slots = np.cumsum([0, *widths.values()], dtype=np.int64)
        spelled = [json.dumps(name, ensure_ascii=False).encode() for name in widths]
        self._keys = np.zeros((len(widths), 1 + max(map(len, spelled), default=0)), np.int32)
        for key, name in zip(self._keys, spelled, strict=True):
            key[: 1 + len(name)] = [len(name), *name]

    def _new_block(self, rows: int) -> Block:
        return np.empty((rows, self._slots[-1])), np.empty((rows, len(self._keys) + 1, 2), np.uint32)

    def _scan_all(self) -> tuple[list[Block], int]:
        """Scan in threads, from guessed starts. A guess counts only if the part before it ends just there."""
        size = self.stop - self._first
        parts = max(1, min(CORES, size // _BYTES_A_THREAD))
        guesses = (
            _NEXT_OBJECT.search(self.text, self._first + size * i // parts, self.stop)
            for i in range(1, parts)
        )
        bounds = sorted({self._first, *(guess.end() for guess in guesses if guess), len(self.text) + 1})

        def attempt(part: tuple[int, int]) -> tuple[list[Block], int, bool] | None:
            try:
                return self._scan(*part)
            except InputError:
                return None

        attempts = in_threads(attempt, pairwise(bounds)) if len(bounds) > 2 else [None]
        blocks, at = [], self._first
        for (start, stop), guessed in zip(pairwise(bounds), attempts, strict=True):
            more, at, ended = guessed if guessed and start == at else self._scan(at, stop)
            blocks += more
            if ended:
                break
        return blocks, at

    def _scan(self, at: int, stop: int) -> tuple[list[Block], int, bool]:
        text, blocks = _bytes(self.text), []
        while True:
            numbers, spans = self._new_block(min(_BLOCK_ROWS, max(stop - at, 0) // 16 + 2))
            count, at, found = json_scan.scan(
                text, at, stop, self.listed, MAX_NESTING, self._keys, self._slots, numbers, spans
            )
            blocks.append((numbers[:count], spans[:count]))
            if found == json_scan.TOO_DEEP:
                raise too_deep(self.origin)
            if found in (json_scan.BROKEN, json_scan.NOT_OBJECT):
                raise self._broken(at, found == json_scan.NOT_OBJECT)
            if found == json_scan.END or count < len(spans):
                return blocks, at, found == json_scan.END

    def _line(self, at: int) -> str:
        return f"line {self.text.count(10, 0, at) + 1}"

    def _broken(self, at: int, wants_object: bool = False) -> InputError:
        seen = self.text[at : at + 20].decode(errors="replace")
        if not seen:
            return InputError(self.origin, "the JSON is cut short. Copy or save it again.")
        problem = f"each {self.noun} must be a JSON object" if wants_object else "this is not valid JSON"
        where = f"{self._line(at)}, column {at - self.text.rfind(10, 0, at)}"
        return InputError(
            self.origin, f"{problem}, at {seen!r}. Check that it is whole, and the right file.", where
        )
