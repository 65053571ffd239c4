"""How labels are compared with each other and with concepts."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping

from kgstore.db.spelling import concept_name
from reopt.data.names import normalise, spellings
from reopt.io.tables.sheet import column_key, plain_cell, read_sheet
from reopt.support.errors import InputError
from reopt.support.files import AnyPath

LabelMap = Mapping[str, str]
"""From a label to the concept that it means."""

_MAP_TITLES = (
    ("label", "labels", "class", "category", "name", "from"),
    ("concept", "concepts", "term", "meaning", "to"),
)
_QUALIFIED = re.compile(r"(.+?)_?\((.+)\)")
_PLURALS = (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("s", ""), ("es", ""))


def read_map(path: AnyPath) -> dict[str, str]:
    """A table of two columns, label and concept. The header is optional."""
    sheet = read_sheet(path, lambda cells: all({*map(column_key, cells)} & {*each} for each in _MAP_TITLES))
    label_at, concept_at = (sheet.column(*titles) for titles in _MAP_TITLES) if sheet.header else (0, 1)
    mapping: dict[str, str] = {}
    for line, cells in sheet.rows():
        if not sheet.header and (len(cells) < 2 or any(cells[2:])):
            raise InputError(
                path,
                "needs two cells, a label and its concept. Add the header label,concept.",
                f"line {line}",
            )
        label, concept = plain_cell(cells[label_at or 0]), plain_cell(cells[concept_at or 0])
        if concept and not label:
            raise InputError(path, f"{concept!r} has no label. Mend or remove the row.", f"line {line}")
        if concept and concept_name(mapping.setdefault(label, concept)) != concept_name(concept):
            raise InputError(path, f"{label!r} already means {mapping[label]!r}. Keep one.", f"line {line}")
    if not (mapping or sheet.header):
        raise InputError(path, "holds no label with a concept. Give a table of label,concept.")
    return mapping


def mapper(mapping: LabelMap | None) -> Callable[[str], str | None]:
    """Look labels up in a map, by their exact spelling or else their normalised one."""
    exact = {label: concept_name(concept) for label, concept in (mapping or {}).items()}
    loose = {normalise(label): concept for label, concept in exact.items()}
    return lambda label: exact.get(label) or loose.get(normalise(label))


def forms(label: str) -> Iterator[tuple[str, str]]:
    """The concepts that a label may mean, best first, each with how it was found.

    >>> [form for form, _ in forms("Bat (Animal)")][:4]
    ['bat_(animal)', 'animal_bat', 'bat_animal', 'bat']
    """
    name = concept_name(label)
    yield name, "same name"
    yield from ((other, "known spelling") for other in spellings(name) if other != name)
    parts = [(name, "")]
    if qualified := _QUALIFIED.fullmatch(name):
        noun, qualifier = qualified.groups()
        parts += [
            (f"{qualifier}_{noun}", "with its qualifier"),
            (f"{noun}_{qualifier}", "with its qualifier"),
        ]
        parts.append((noun, "without its qualifier"))
    if "/" in (last := parts[-1][0]):
        parts += [(part, "one of its alternatives") for part in _alternatives(last)]
    yield from parts[1:]
    for part, how in parts:
        yield from ((form, f"{how}, {change}".strip(", ")) for form, change in _respellings(part))


def _alternatives(name: str) -> Iterator[str]:
    """The sides of a slash. A single word first tries the ending of the last side.

    >>> list(_alternatives("cutting/chopping_board"))
    ['cutting_board', 'cutting', 'chopping_board']
    """
    sides = [normalise(side) for side in name.split("/") if side]
    for side in sides:
        if "_" not in side and (ending := sides[-1].partition("_")[2]):
            yield f"{side}_{ending}"
        yield side


def _respellings(name: str) -> Iterator[tuple[str, str]]:
    unaccented = "".join(
        char for char in unicodedata.normalize("NFD", name) if not unicodedata.combining(char)
    )
    for form in (name.replace("_", "-"), unaccented, name.replace("&", "and"), re.sub(r"['’.]", "", name)):
        yield form, "other punctuation"
    yield name.replace("_", ""), "as one word"
    for plural, singular in _PLURALS:
        if name.endswith(plural) and len(name) > len(plural) + 2 and not name.endswith("ss"):
            yield name.removesuffix(plural) + singular, "singular"
