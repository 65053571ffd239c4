"""Class names, and the numbers that files give them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

from reopt.support.errors import InputError
from reopt.support.files import AnyPath
from reopt.support.limits import refuse_many_labels


class Numbering(Enum):
    """What an input says about its classes, which decides how it joins a list of them."""

    LISTED = auto()
    """Every class is known, with its name and id. In all other cases only those in use are."""
    NAMES = auto()
    NAMES_AND_IDS = auto()
    IDS = auto()
    INDICES = auto()
    """Positions from 0 in a list that the input lacks."""
    ULTRALYTICS = auto()
    """COCO's ids on COCO, and otherwise positions from 1."""


@dataclass(frozen=True)
class Labels:
    """Classes in order. Rows refer to them by position; files refer to them by name or id."""

    names: tuple[str, ...]
    ids: tuple[int, ...]
    named: bool = True
    """False when a file gave numbers alone. `names` then holds those numbers as text."""
    numbering: Numbering = field(default=Numbering.LISTED, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))
        object.__setattr__(self, "ids", tuple(self.ids))
        if len(self.names) != len(self.ids):
            raise InputError(
                "the labels", f"have {len(self.names)} names and {len(self.ids)} ids. Give as many."
            )
        # Numbers that differ from their ids are another list's, so such labels have been joined already.
        if not self.named and self.numbering is Numbering.LISTED and self.names == tuple(map(str, self.ids)):
            object.__setattr__(self, "numbering", Numbering.IDS)

    @classmethod
    def of(cls, names: Iterable[str], first_id: int = 0) -> "Labels":
        """Labels numbered in the order given."""
        names = tuple(names)
        return cls(names, tuple(range(first_id, first_id + len(names))))

    def take(self, chosen: Iterable[int]) -> "Labels":
        """The labels at these positions."""
        at = list(chosen)
        return Labels(tuple(self.names[i] for i in at), tuple(self.ids[i] for i in at), self.named)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _hash(self) -> int:
        return hash((self.names, self.ids))

    def __hash__(self) -> int:
        return self._hash  # A video loop looks the same labels up for every frame.

    def __reduce__(self) -> tuple[Any, ...]:
        # Text hashes differently in each process, so the remembered hash must not travel.
        return Labels, (self.names, self.ids, self.named, self.numbering)


_GAPS = ("", "N/A", "__background__")
"""Names that only hold the place of an unused id, as in torchvision's and DETR's lists."""


def checked(labels: Labels, origin: AnyPath) -> Labels:
    """The real classes of a list, which must be few enough, and no two alike."""
    refuse_many_labels(len(labels), origin)
    for what, values in (("name", labels.names), ("id", labels.ids)):
        for value, count in Counter(values).items():
            if count > 1 and value not in _GAPS:
                raise InputError(origin, f"{count} classes have the {what} {value!r}. Give each its own.")
    return labels.take(position for position, name in enumerate(labels.names) if name not in _GAPS)
