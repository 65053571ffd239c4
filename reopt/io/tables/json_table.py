"""JSON objects as a table: a list of them, or JSON Lines."""

import json
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, compress, islice
from operator import iadd
from typing import Any

import msgspec
import numpy as np

from reopt.io.tables.json_text import STAND_INS, JsonText
from reopt.io.tables.table import Changes, Table, distinct, distinct_ids
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError

Fields = dict[str, msgspec.Raw]
"""An object whose values are left as their text."""


class JsonTable(Table):
    """Columns are read by `prepare`. The first object's keys stand for the titles."""

    def __init__(self, text: JsonText, noun: str = "record") -> None:
        self.origin, self.text, self.noun = text.origin, text, noun
        self._keys: dict[str, list[Any]] = {}
        self._numbers: dict[str, Floats] = {}
        self._widths: Mapping[str, int] = {}
        self._count = 0
        first = next(self._records(Fields, size=1))
        self.names, self.empty = list(first[0]) if first else [], not first

    def __len__(self) -> int:
        return self._count

    def where(self, row: int) -> str:
        if self.text.opening == b"[":
            return f"{self.noun} {row + 1}"
        start = next(islice(re.finditer(rb"(?m)^[ \t]*\S", self.text.content), row, None), None)
        return f"line {self.text.content.count(10, 0, start.start()) + 1}" if start else f"record {row + 1}"

    def prepare(self, keys: Sequence[str], widths: Mapping[str, int]) -> None:
        kinds: dict[str, tuple[Any, ...]] = dict.fromkeys(keys, (Any, None))
        kinds[keys[0]] = (int | float | str | None,)
        for name, width in widths.items():
            number = (float | bool | None, np.nan)
            kinds[name] = (tuple[float, float, float, float] | None, None) if width > 1 else number
        field = {name: f"field{at}" for at, name in enumerate(kinds)}
        titles = {attribute: name for name, attribute in field.items()}
        fields: list[Any] = [(field[name], *kind) for name, kind in kinds.items()]
        parts: dict[str, list[Any]] = {name: [] for name in kinds}
        self._widths, self._count = widths, 0
        for records in self._records(msgspec.defstruct("Record", fields, rename=titles, gc=False)):
            self._count += len(records)
            columns = list(zip(*map(msgspec.structs.astuple, records), strict=True)) or [()] * len(parts)
            for (name, part), values in zip(parts.items(), columns, strict=True):
                part.append(_as_floats(values, widths[name]) if name in widths else _as_keys(values))
        self._keys |= {name: parts[name] for name in keys}
        self._numbers |= {name: np.concatenate(parts[name]) for name in widths}

    def _records(self, kind: Any, **options: int) -> Iterator[list[Any]]:
        done = 0
        try:
            for records in self.text.records(kind, **options):
                yield records
                done += len(records)
        except msgspec.ValidationError as error:
            raise self._invalid(str(error), done) from None

    def _invalid(self, message: str, done: int) -> InputError:
        cause, _, path = message.partition(" - at ")
        place = re.match(r"`\$\[(\d+)\](?:\.([^\[`]+))?", path)
        row, name = place.groups() if place else (0, None)
        if missing := re.search(r"missing required field (`.*`)", cause):
            problem = f"{missing[1]} is missing. It must be a whole number or text."
        elif name:
            problem = f"`{name}` must be {self._wanted(name)} ({re.sub('^Expected `.*`, ', '', cause)})."
        else:
            problem = f"each {self.noun} must be a JSON object ({cause}). Check that this is the right file."
        return self.error(done + int(row), problem)

    def _wanted(self, name: str) -> str:
        return {0: "a whole number or text", 1: "a number", 4: "a list of 4 numbers"}[
            self._widths.get(name, 0)
        ]

    def is_blank(self, name: str) -> bool:
        return bool(np.isnan(self._numbers[name]).all())

    def numbers(self, name: str, width: int = 1, default: float | None = None) -> Floats:
        numbers = self._numbers[name]
        if (missing := np.isnan(numbers)).any():
            if default is None:
                raise self.error(
                    int(missing.argmax()) // width, f"`{name}` is missing. It must be {self._wanted(name)}."
                )
            numbers = np.where(missing, default, numbers)
        for word, number in STAND_INS.items() if self.text.has_stand_ins else ():
            numbers = np.where(np.abs(numbers) == float(number), np.copysign(float(word), numbers), numbers)
        return numbers.reshape(-1, width) if width > 1 else numbers

    def keys(self, name: str) -> tuple[Ints, list[Any]]:
        parts = self._keys[name]
        if all(isinstance(part, np.ndarray) for part in parts):
            return distinct_ids(np.concatenate(parts))
        values = list(
            chain.from_iterable(part if isinstance(part, tuple) else part.tolist() for part in parts)
        )
        try:
            codes, keys = distinct(values)
        except TypeError:
            row = next(row for row, value in enumerate(values) if isinstance(value, list | dict))
            raise self.error(row, f"`{name}` must be a whole number or text.") from None
        if self.text.has_stand_ins:
            keys = [json.loads(self.text.restored(msgspec.json.encode(key))) for key in keys]
        return codes, keys

    def columns(self) -> dict[str, list[Any]]:
        pieces = (self.text.restored(msgspec.json.encode(piece)) for piece in self._records(msgspec.Raw))
        try:
            records = [record for piece in pieces for record in json.loads(piece)]
        except (ValueError, RecursionError) as error:
            raise self.text.broken(error) from None
        names = dict.fromkeys(name for record in records for name in record)
        return {name: [record.get(name) for record in records] for name in names}

    def rewritten(self, rows: Ints, changes: Changes) -> bytes:
        """Values come back byte for byte, and without any change so does the space between them."""
        content, encode = self.text.content, msgspec.json.Encoder().encode
        if self.empty:
            return content
        start, stop = content.index(b"{"), content.rindex(b"}") + 1
        after_first = start + len(next(self._records(msgspec.Raw, size=1))[0])
        between = b"," if self.text.opening == b"[" else b"\n"
        if after_first < stop:
            between = content[after_first : content.index(b"{", after_first)]
        pieces = [
            encode(records)[1:-1]
            if between in (b",", b", ") and changes
            else between.join(map(encode, records))
            for records in _changed(self._chosen(rows, Fields if changes else msgspec.Raw), changes)
        ]
        return self.text.restored(b"".join([content[:start], between.join(pieces), content[stop:]]))

    def _chosen(self, rows: Ints, kind: Any) -> Iterator[list[Any]]:
        """These records, some at a time. Each rising run of rows takes a pass, and an output has two."""
        for run in np.split(rows, np.flatnonzero(rows[1:] < rows[:-1]) + 1):
            first, repeats = 0, (run[1:] == run[:-1]).any()
            for piece in self._records(kind):
                wanted = run[slice(*run.searchsorted([first, first + len(piece)]))] - first
                first += len(piece)
                if repeats:
                    piece = [piece[at].copy() for at in wanted.tolist()]
                elif len(wanted) < len(piece):
                    piece = list(map(piece.__getitem__, wanted.tolist()))
                if piece:
                    yield piece


def _changed(pieces: Iterator[list[Any]], changes: Changes) -> Iterator[list[Any]]:
    first, used = 0, dict.fromkeys(changes, 0)
    for records in pieces:
        for name, change in changes.items():
            if change is None:
                for fields in records:
                    fields.pop(name, None)
                continue
            chosen = list(compress(records, change.where[first : first + len(records)].tolist()))
            values = change.values[used[name] : used[name] + len(chosen)]
            used[name] += len(chosen)
            for fields, value in zip(
                chosen, values if isinstance(values, list) else values.tolist(), strict=True
            ):
                fields[name] = value
        first += len(records)
        yield records


def _as_keys(values: Sequence[Any]) -> Ints | Sequence[Any]:
    try:
        return np.frombuffer(struct.pack(f"{len(values)}q", *values), np.int64)
    except struct.error:
        return values


def _as_floats(values: Sequence[Any], width: int) -> Floats:
    """A flat array, with NaN for what is missing. `struct` is faster than NumPy, and takes only numbers."""
    try:
        flat = reduce(iadd, values, list[float]()) if width > 1 else values
        return np.frombuffer(struct.pack(f"{len(values) * width}d", *flat))
    except (struct.error, TypeError):
        return np.array(
            [(None,) * width if value is None and width > 1 else value for value in values], float
        ).ravel()


def as_objects(columns: dict[str, list[Any]]) -> list[Any]:
    """An object a row, for msgspec to write. Empty cells are left out."""
    fields: list[Any] = [(f"field{at}", Any, None) for at in range(len(columns))]
    titles = {field[0]: name for field, name in zip(fields, columns, strict=True)}
    try:
        kind = msgspec.defstruct("Record", fields, rename=titles, omit_defaults=True, gc=False)
    except ValueError:  # A title with quotes or control characters in it.
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return list(map(kind, *columns.values()))
