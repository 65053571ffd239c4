"""Telling which label of one list is which of another."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import resources

Meaning = Callable[[str], str | None]
"""What a user has said that a label means, if anything."""

_BETWEEN_WORDS = re.compile(r"[\s_-]+")
_PLURALS = (
    *(("ies", "y"), ("ves", "f"), ("ves", "fe"), ("s", ""), ("es", "")),
    *(("people", "person"), ("men", "man"), ("children", "child"), ("oxen", "ox")),
    *(("mice", "mouse"), ("geese", "goose"), ("teeth", "tooth"), ("feet", "foot")),
)
_ENDINGS = tuple(many for many, _ in _PLURALS)


def normalise(name: str) -> str:
    """The form in which names are compared: lower case, with words joined by underscores.

    >>> normalise(" Hair-Drier ")
    'hair_drier'
    """
    return "_".join(filter(None, _BETWEEN_WORDS.split(unicodedata.normalize("NFC", name).lower()))) or name


def singulars(name: str) -> list[str]:
    """What a normalised name may be the plural of.

    >>> singulars("knives"), singulars("field_mice"), singulars("glass"), singulars("bus")
    (['knif', 'knife', 'knive', 'kniv'], ['field_mouse'], [], [])
    """
    if not name.endswith(_ENDINGS) or name.endswith("ss"):
        return []
    forms = (name.removesuffix(many) + one for many, one in _PLURALS if name.endswith(many))
    return [form for form in forms if len(form) > 2 or form in ("ox", "tv")]


@cache
def _spellings() -> dict[str, list[str]]:
    lines = resources.files(__package__).joinpath("spellings.txt").read_text("utf-8").splitlines()
    return {name: line.split() for line in lines if not line.startswith("#") for name in line.split()}


def spellings(name: str) -> list[str]:
    """The known names for the same kind of object as this normalised one, the usual one first."""
    return _spellings().get(name, [name])


def positions(
    wanted: Iterable[str], among: Sequence[str], meaning: Meaning = lambda name: None, *, once: bool = False
) -> list[int]:
    """Where each wanted label stands among others, or -1.

    The exact spelling wins, then the user's `meaning`, then the normalised spelling, then a known synonym.
    A name that fits two places gets neither. A synonym never takes a place that another wanted label has,
    and with `once` nothing does.

    >>> positions(["Dining Table", "sofa", "dog"], ["couch", "diningtable"])
    [1, 0, -1]
    """

    def stated(name: str) -> str:
        return meaning(name) or normalise(name)

    def synonym(name: str) -> str:
        return spellings(stated(name))[0].replace("_", "")

    wanted = list(wanted)
    found = [-1] * len(wanted)
    for key in (str, stated, normalise, synonym):
        if -1 not in found:
            break
        exclusive = once or key is synonym
        taken = set(found) if exclusive else set()
        places: dict[str, list[int]] = {}
        for place, name in enumerate(among):
            if place not in taken:
                places.setdefault(key(name), []).append(place)
        for position, name in enumerate(wanted):
            rivals = places.get(key(name), []) if found[position] < 0 else []
            if len(rivals) == 1 or (rivals and key is str):
                found[position] = rivals.pop(0) if exclusive else rivals[0]
    return found
