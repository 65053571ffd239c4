"""What JSON records, CSV and Parquet share: named columns with a row a box."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.errors import InputError
from reopt.support.files import AnyPath

Key = int | str


@dataclass(frozen=True)
class NewValues:
    """New values for one column of the rows that are written. The column may be new."""

    where: Bools
    values: list[Any] | np.ndarray
    """One for each row that changes."""


Changes = Mapping[str, NewValues | None]
"""None removes a column."""


class Table(ABC):
    """Columns that are parsed on request, and rows that can be written back as they came."""

    origin: str
    names: list[str]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def where(self, row: int) -> str:
        """How a message points at this row."""

    @abstractmethod
    def is_blank(self, name: str) -> bool:
        """Whether no row has a number in this column."""

    @abstractmethod
    def numbers(self, name: str, width: int = 1, default: float | None = None) -> Floats:
        """A column of numbers, or of lists of `width` numbers. An empty cell needs a default."""

    @abstractmethod
    def keys(self, name: str) -> tuple[Ints, list[Any]]:
        """A column of ids or names: each row's position among the distinct values, and those values."""

    @abstractmethod
    def columns(self) -> dict[str, list[Any]]:
        """Every column as plain values, for writing in another format."""

    @abstractmethod
    def rewritten(self, rows: Ints, changes: Changes) -> bytes:
        """The file with these rows, changed as given."""

    def prepare(self, keys: Sequence[str], widths: Mapping[str, int]) -> None:  # noqa: B027
        """Hear which keys and numbers will be asked for, to read them together. Every row has `keys[0]`."""

    def error(self, row: int, problem: str) -> InputError:
        """An error that names the row."""
        return InputError(self.origin, problem, self.where(int(row)))

    def checked_keys(self, name: str, *, blanks: bool = False) -> tuple[Ints, list[Any]]:
        """A column of whole numbers and text. With `blanks`, None stands for an empty cell."""
        codes, values = self.keys(name)
        if set(map(type, values)) <= {int, str} and "" not in values:
            return codes, values
        for position, value in enumerate(values):
            if as_key(value) is None and not (blanks and value in (None, "")):
                problem = "is missing" if value in (None, "") else f"is {str(value)[:40]}"
                row = int(np.argmax(codes == position))
                raise self.error(row, f"`{name}` {problem}. It must be a whole number or text.")
        return merged(codes, values, as_key)


def distinct_ids(ids: Ints) -> tuple[Ints, list[int]]:
    """Each id's position among the distinct ones, and those in rising order."""
    if len(ids) > 1000 and (ids[1:] >= ids[:-1]).all():
        starts = np.concatenate([[0], np.flatnonzero(ids[1:] != ids[:-1]) + 1])
        return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(ids))), ids[starts].tolist()
    if len(ids) > 1000 and 0 <= ids.min() <= (top := int(ids.max())) < 16 * len(ids):
        used = np.zeros(top + 1, bool)
        used[ids] = True
        values = np.flatnonzero(used)
        position = np.empty(top + 1, np.int64)
        position[values] = np.arange(len(values))
        return position.take(ids), values.tolist()
    values, codes = np.unique(ids, return_inverse=True)
    return codes, values.tolist()


def distinct(values: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """Each value's position among the distinct ones, and those in order of appearance."""
    position = {value: i for i, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(position.__getitem__, values), np.int64, len(values)), list(position)


def merged(codes: Ints, values: list[Any], tidy: Callable[[Any], Any]) -> tuple[Ints, list[Any]]:
    """A column of keys with each value tidied, which may make two of them one."""
    recode, tidied = distinct([tidy(value) for value in values])
    return codes if len(tidied) == len(values) else recode[codes], tidied


def as_key(value: Any) -> Key | None:
    """An id or name as a whole number or text; None if it is neither.

    >>> as_key(3.0), as_key("3"), as_key(3.5), as_key("")
    (3, '3', None, None)
    """
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) in (int, str) and value != "" else None


def as_id(key: Key | None) -> Key | None:
    """A class id as a number, even if it was saved as text. One that is too long for 64 bits is text.

    >>> as_id("7"), as_id("7,0"), as_id("1.200000e+01"), as_id("1.5e+00"), as_id("1e5")
    (7, 7, 12, '1.5e+00', '1e5')
    """
    if key is None:
        return None
    if whole := re.fullmatch(r"(-?\d{1,18})([.,]0*)?", text := str(key)):
        return int(whole[1])
    saved_by_numpy = re.fullmatch(r"\d\.\d+[eE]\+0\d", text) and float(text).is_integer()
    return int(float(text)) if saved_by_numpy else text


def whole_id(text: str, origin: AnyPath, where: str) -> int:
    """An id from a list of classes."""
    if not isinstance(key := as_id(text), int):
        raise InputError(origin, f"{str(text)[:40]!r} must be a whole number.", where)
    return key
