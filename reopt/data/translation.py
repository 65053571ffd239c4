"""A map from a detector's labels to the labels that a user wants."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reopt.data.joining.classes import unnumbered
from reopt.data.labels import Labels
from reopt.data.names import normalise, positions, singulars
from reopt.support.errors import InputError

DETERMINERS = frozenset(
    ("a", "an", "the", "some", "several", "another", "one", "two", "three", "four", "five", "photo", "of")
)
ADJECTIVES = frozenset(
    {"black", "white", "grey", "gray", "brown", "red", "orange", "yellow", "green", "blue", "purple", "pink"}
    | {"silver", "dark", "light", "small", "little", "large", "big", "tall", "old", "young", "and"}
)
"""Words that a vision-language model puts before a thing's name, and that seldom make it another thing."""
_OPENINGS = DETERMINERS | ADJECTIVES


class Entry(NamedTuple):
    """One row of a map. An empty `target` drops the boxes of that label."""

    source: str
    target: str
    target_id: int | None = None
    how: str = ""
    path: str = ""
    """The steps from one to the other, such as `beagle > hound > dog`."""


@dataclass(frozen=True)
class Translation:
    """A map of labels. One label may lead to several, and several to one."""

    entries: tuple[Entry, ...]
    origin: str = "the map"

    def __post_init__(self) -> None:
        object.__setattr__(self, "entries", tuple(Entry(*entry) for entry in self.entries))
        if not len(self.targets):
            raise InputError(self.origin, "leads to no label. Fill in its column `to`.")

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The labels that it translates, in order."""
        return tuple(dict.fromkeys(entry.source for entry in self.entries))

    @property
    def numbered(self) -> bool:
        """Whether it says which ids its labels have."""
        return any(entry.target_id is not None for entry in self.entries)

    @cached_property
    def targets(self) -> Labels:
        """The labels that it leads to. Without ids, files get their names."""
        ids: dict[str, int | None] = {}
        for entry in (entry for entry in self.entries if entry.target):
            earlier = ids.get(entry.target)
            if None not in (earlier, entry.target_id) and earlier != entry.target_id:
                problem = f"gives {entry.target!r} the ids {earlier} and {entry.target_id}. Keep one."
                raise InputError(self.origin, problem)
            ids[entry.target] = entry.target_id if earlier is None else earlier
        if not self.numbered:
            return unnumbered(ids)
        names: dict[int, str] = {}
        for name, key in ids.items():
            if key is None:
                raise InputError(self.origin, f"has ids, but none for {name!r}. Fill in its `to_id`.")
            if names.setdefault(key, name) != name:
                raise InputError(self.origin, f"gives {names[key]!r} and {name!r} the id {key}. Change one.")
        return Labels(tuple(names[key] for key in sorted(names)), tuple(sorted(names)))

    @cached_property
    def _targets_of(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {source: [] for source in self.sources}
        for entry in self.entries:
            if entry.target and entry.target not in found[entry.source]:
                found[entry.source].append(entry.target)
        return found

    def targets_of(self, names: Sequence[str], wanted: Sequence[str]) -> list[list[str] | None]:
        """What each name leads to: by the map, or else to itself among the `wanted` labels, or else None."""
        known = (
            *self.sources,
            *(name for name, at in zip(wanted, positions(wanted, self.sources), strict=True) if at < 0),
        )
        return [
            None if at < 0 else self._targets_of.get(known[at], [known[at]])
            for at in phrase_positions(names, known)
        ]


def phrase_positions(phrases: Sequence[str], among: Sequence[str]) -> list[int]:
    """As `positions`, but free text such as "Two red cars." also finds `car`, if nothing fits better.

    >>> phrase_positions(["Two red cars.", "red panda", "hot dog"], ["car", "dog", "panda", "red panda"])
    [0, 3, -1]
    """
    found = positions(phrases, among)
    forms = {at: list(_shorter_forms(phrases[at])) for at, place in enumerate(found) if place < 0}
    distinct = list(dict.fromkeys(form for its in forms.values() for form in its))
    place_of = dict(zip(distinct, positions(distinct, among), strict=True))
    for at, its in forms.items():
        found[at] = next((place_of[form] for form in its if place_of[form] >= 0), -1)
    return found


def _shorter_forms(phrase: str) -> Iterator[str]:
    words = normalise(re.sub(r"[.,;:!\"]", " ", phrase)).split("_")
    while words:
        yield (name := "_".join(words))
        yield from singulars(name)
        words = words[1:] if words[0] in _OPENINGS or words[0].isdecimal() else []
