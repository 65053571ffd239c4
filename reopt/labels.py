"""Class names, the numbers that files give them, and how names compare."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass


def normalise(name: str) -> str:
    """The form in which names are compared: lower case, with words joined by underscores.

    >>> normalise(" Hair-Drier ")
    'hair_drier'
    """
    return "_".join(filter(None, re.split(r"[\s_-]+", unicodedata.normalize("NFC", name).lower()))) or name


@dataclass(frozen=True)
class Labels:
    """Classes in order. Rows refer to them by position; files refer to them by name or id."""

    names: tuple[str, ...]
    ids: tuple[int, ...]
    named: bool = True
    """False when a file gave numbers alone. `names` then holds those numbers as text."""

    @classmethod
    def of(cls, names: Iterable[str], first_id: int = 0) -> "Labels":
        """Labels numbered in the order given."""
        names = tuple(names)
        return cls(names, tuple(range(first_id, first_id + len(names))))

    def __len__(self) -> int:
        return len(self.names)


def positions(wanted: Iterable[str], among: Iterable[str]) -> list[int]:
    """Where each wanted name stands, or -1. The exact spelling wins; a normalised one must be unique.

    >>> positions(["Dining Table", "dog"], ["cat", "dining_table"])
    [1, -1]
    """
    exact: dict[str, int] = {}
    loose: dict[str, int] = {}
    for position, name in enumerate(among):
        exact.setdefault(name, position)
        loose[normalise(name)] = -1 if normalise(name) in loose else position
    return [exact[name] if name in exact else loose.get(normalise(name), -1) for name in wanted]
