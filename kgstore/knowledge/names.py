"""How labels are compared with each other and with concepts."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from kgstore.db.spelling import concept_name
from reopt.data.names import Meaning, normalise, singulars, spellings
from reopt.io.tables.sheet import column_key, plain_cell, read_sheet
from reopt.support.errors import InputError
from reopt.support.files import AnyPath

LabelMap = Mapping[str, str]
"""From a label to its concept, or its sense such as `bat.n.01`, or both with a space between."""

WITHOUT_QUALIFIER = "without its qualifier"
QUALIFIED = re.compile(r"(.+?)_?\((.+)\)")
SENSE_NAME = re.compile(r"(?<!\S)(\S+)\.n\.(\d{1,3})\b", re.IGNORECASE)

_LABEL_TITLES = ("label", "labels", "class", "category", "name", "from")
_CONCEPT_TITLES = ("concept", "concepts", "term", "meaning", "to")
_SENSE_TITLES = ("sense", "synset")


class Stated(NamedTuple):
    """What a map says of one label. Either may be empty."""

    concept: str = ""
    sense: str = ""

    @classmethod
    def of(cls, text: str) -> "Stated":
        """
        >>> Stated.of("Dining Table"), Stated.of("couch sofa.n.01").sense
        (Stated(concept='dining_table', sense=''), 'sofa.n.01')
        """
        concept, _, last = text.strip().rpartition(" ")
        if SENSE_NAME.fullmatch(last):
            return cls(concept_name(concept), last.lower())
        return cls(concept_name(text))


def read_map(path: AnyPath) -> dict[str, str]:
    """A table of label and concept, whose header is optional. A sense may stand for or beside the concept."""
    titles = (_LABEL_TITLES, _CONCEPT_TITLES + _SENSE_TITLES)
    sheet = read_sheet(path, lambda cells: all({*map(column_key, cells)} & {*each} for each in titles))
    columns = [sheet.column(*each) for each in (_LABEL_TITLES, _CONCEPT_TITLES, _SENSE_TITLES, ["unsure"])]
    mapping: dict[str, str] = {}
    for line, cells in sheet.rows():
        if not sheet.header and (len(cells) < 2 or any(cells[2:])):
            raise InputError(
                path,
                "needs two cells, a label and its concept. Add the header label,concept.",
                f"line {line}",
            )
        label, concept, sense, doubt = (
            "" if at is None else plain_cell(cells[at])
            for at in (columns if sheet.header else (0, 1, None, None))
        )
        if sense and not SENSE_NAME.fullmatch(sense):
            raise InputError(path, f"{sense[:40]!r} is no sense. Write it like bat.n.01.", f"line {line}")
        # A guess of `kgstore labels` that is still marked as unsure is not the user's word.
        guess = SENSE_NAME.search(doubt)
        if Stated.of(concept).sense or (guess and guess[0] == sense):
            sense = ""
        if (meant := f"{concept} {sense}".strip()) and not label:
            raise InputError(path, f"{meant!r} has no label. Mend or remove the row.", f"line {line}")
        if meant and Stated.of(mapping.setdefault(label, meant)) != Stated.of(meant):
            raise InputError(path, f"{label!r} already means {mapping[label]!r}. Keep one.", f"line {line}")
    if not (mapping or sheet.header):
        raise InputError(path, "holds no label with a concept. Give a table of label,concept.")
    return mapping


def stated_by(mapping: LabelMap | None) -> Callable[[str], Stated]:
    """Look labels up in a map, by their exact spelling or else their normalised one."""
    exact = {label: Stated.of(text) for label, text in (mapping or {}).items()}
    loose = {normalise(label): stated for label, stated in exact.items()}
    return lambda label: exact.get(label) or loose.get(normalise(label), Stated())


def mapper(mapping: LabelMap | None) -> Meaning:
    """What a map makes of a label. Two labels for which that is the same are one."""
    stated = stated_by(mapping)
    return lambda label: next(filter(None, stated(label)), None)


def forms(label: str) -> Iterator[tuple[str, str]]:
    """The concepts that a label may mean, best first, each with how it was found.

    >>> [form for form, _ in forms("Bat (Animal)")][:4]
    ['bat_(animal)', 'animal_bat', 'bat_animal', 'bat']
    """
    name = concept_name(label)
    yield name, "same name"
    yield from ((other, "known spelling") for other in spellings(name) if other != name)
    parts = [(name, "")]
    if qualified := QUALIFIED.fullmatch(name):
        noun, qualifier = qualified.groups()
        parts += [
            (f"{qualifier}_{noun}", "with its qualifier"),
            (f"{noun}_{qualifier}", "with its qualifier"),
        ]
        parts.append((noun, WITHOUT_QUALIFIER))
    if "/" in (last := parts[-1][0]):
        parts += [(part, "one of its alternatives") for side in alternatives(last) for part in side]
    yield from parts[1:]
    for part, how in parts:
        yield from ((form, f"{how}, {change}".strip(", ")) for form, change in respellings(part))


def alternatives(name: str) -> Iterator[list[str]]:
    """The sides of a slash. A single word first tries the ending of the last side.

    >>> list(alternatives("cutting/chopping_board"))
    [['cutting_board', 'cutting'], ['chopping_board']]
    """
    sides = [normalise(side) for side in name.split("/") if side]
    for side in sides:
        ending = sides[-1].partition("_")[2]
        yield [f"{side}_{ending}", side] if ending and "_" not in side else [side]


def respellings(name: str) -> Iterator[tuple[str, str]]:
    """Other ways to write a normalised name, each with what changed."""
    unaccented = "".join(
        char for char in unicodedata.normalize("NFD", name) if not unicodedata.combining(char)
    )
    for form in (name.replace("_", "-"), unaccented, name.replace("&", "and"), re.sub(r"['’.]", "", name)):
        yield form, "other punctuation"
    yield name.replace("_", ""), "as one word"
    yield from ((form, "singular") for form in singulars(name))
