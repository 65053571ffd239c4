"""Which column of a table of own facts is which. Another order is read if it is plain, or else refused."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from kgstore.db.spelling import CONCEPTNET_RELATIONS, PREPOSITIONS, concept_name, relation_name, words
from reopt.io.tables.sheet import Sheet, column_key
from reopt.support.errors import InputError
from reopt.support.wording import counted

log = logging.getLogger(__name__)

Rows = Sequence[tuple[int, list[str]]]
"""Each row's line number and cells."""

LAYOUT = "The columns are start, relation, end and perhaps weight."
_NAME_THEM = "Put a header above the rows that calls the columns start, relation, end and perhaps weight."
_NODE = ("concept", "entity", "node", "term")
_TITLES = {
    "start": ("start", "subject", "head", "source", "from", "src", "subj", *(f"{noun}1" for noun in _NODE)),
    "relation": ("relation", "predicate", "relationship", "rel", "relationtype", "type", "label", "link"),
    "end": ("end", "object", "tail", "target", "to", "dst", "obj", *(f"{noun}2" for noun in _NODE)),
    "weight": ("weight", "weights", "strength", "score", "confidence"),
}
ROLES = ("start", "relation", "end")
_DECORATION = re.compile(rf"^:|(?<=.)({'|'.join(_NODE)}|name|id)$")  # As in `:START_ID` and `Source node`.
_ROW_NUMBERS = ("", "#", "id", "index", "no", "unnamed:0")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?")
_RELATION_PHRASE = re.compile(
    rf"(.+ )?({PREPOSITIONS})|(is|has|can)( .+)?|carries|contains|eats|holds|needs|rides|uses|wears"
)


def is_header(cells: list[str]) -> bool:
    return _titled(cells).keys() >= set(ROLES)


def find_columns(sheet: Sheet, rows: Rows) -> dict[str, int]:
    """The positions of the start, the relation, the end and perhaps the weight."""
    columns = _from_header(sheet, rows) if sheet.header else _from_cells(sheet.origin, rows)
    for line, cells in rows:
        start, relation, end = (cells[columns[role]] for role in ROLES)
        # Unlike `Causes` or `Synonym`, a relation of several words is no plausible term.
        misplaced = [term for term in (start, end) if _is_known(term) and len(words(relation_name(term))) > 1]
        if misplaced and not _is_known(relation):
            problem = f"{misplaced[0]!r} is a relation, but {relation!r} stands in the relation's column."
            cure = "Give all rows one order, and name the columns in that order in the header."
            raise InputError(sheet.origin, f"{problem} {cure}", f"line {line}")
    return columns


def _titled(cells: Sequence[str]) -> dict[str, int]:
    """The columns that these titles name. Of two for one role, the plainer and more usual title wins."""
    columns: dict[str, int] = {}
    exact = list(map(column_key, cells))
    for keys in (exact, [_DECORATION.sub("", key) for key in exact]):
        for role, titles in _TITLES.items():
            if found := [title for title in titles if keys.count(title) == 1]:
                columns.setdefault(role, keys.index(found[0]))
    return columns


def _from_header(sheet: Sheet, rows: Rows) -> dict[str, int]:
    columns, keys = _titled(sheet.header), list(map(column_key, sheet.header))
    if keys[columns["relation"]] == "type" and "label" in keys:
        raise InputError(
            sheet.origin, "either its type or its label may be the relation. Call that column relation."
        )
    for at, title in enumerate(sheet.header):
        is_unread = at not in columns.values() and keys[at] not in _ROW_NUMBERS
        if is_unread and "weight" not in columns and _only_numbers([cells[at] for _, cells in rows]):
            problem = f"the column {title!r} holds numbers, and none is called weight."
            raise InputError(sheet.origin, f"{problem} Call it weight if it is one, or else remove it.")
    return columns


def _from_cells(origin: str, rows: Rows) -> dict[str, int]:
    line, first = rows[0]
    titled = _titled(first)
    if len(titled) > 1 and not any(_is_known(cell) or _NUMBER.fullmatch(cell) for cell in first):
        lacking = next(role for role in ROLES if role not in titled)
        raise InputError(
            origin, f"looks like a header, but has no column {lacking!r}. {LAYOUT}", f"line {line}"
        )
    for line, cells in rows:
        if len(cells) < 3 or any(cells[4:]):
            raise InputError(
                origin,
                f"has {counted(len(cells), 'cell')}. {LAYOUT} Name any others in a header.",
                f"line {line}",
            )
    columns = [[cells[at] for _, cells in rows] for at in range(3)]
    for at, column in enumerate(columns):
        if _only_numbers(column):
            raise InputError(
                origin, f"column {at + 1} holds only numbers, where a name is expected. {_NAME_THEM}"
            )
    for at in (0, 2):
        if _share(_is_known, columns[at]) > 0.5 and not _share(_is_known, columns[1]):
            start, end = sorted({0, 1, 2} - {at})
            log.info(
                "Read column %d of %s as the relation, and the other two as start and end.", at + 1, origin
            )
            return {"start": start, "relation": at, "end": end, "weight": 3}
    for at in (0, 2):
        if _seems_to_hold_the_relations(columns[at], columns[1], columns[2 - at]):
            raise InputError(
                origin, f"column {at + 1} seems to hold the relations, not column 2. {_NAME_THEM}"
            )
    return {"start": 0, "relation": 1, "end": 2, "weight": 3}


def _seems_to_hold_the_relations(outer: list[str], middle: list[str], other: list[str]) -> bool:
    """Relations are verbs or end in a preposition, are few, and are not also terms."""
    if (usual := _share(_reads_as_relation, middle)) > 0.5:
        return False
    few, many, terms = ({*map(concept_name, column)} for column in (outer, middle, other))
    return (
        _share(_reads_as_relation, outer) >= 0.5 > 2 * usual
        or len(many) > max(5, 2 * len(few), len(middle) / 2)
        or (3 * len(many & terms) >= len(many) and few.isdisjoint(terms))
    )


@lru_cache(2**12)
def _is_known(cell: str) -> bool:
    return relation_name(cell) in CONCEPTNET_RELATIONS or cell.startswith("/r/")


def _reads_as_relation(cell: str) -> bool:
    return _is_known(cell) or bool(_RELATION_PHRASE.fullmatch(" ".join(words(cell))))


def _share(test: Callable[[str], bool], column: list[str]) -> float:
    return sum(count for cell, count in Counter(column).items() if test(cell)) / len(column)


def _only_numbers(column: list[str]) -> bool:
    return any(column) and all(map(_NUMBER.fullmatch, filter(None, column)))
