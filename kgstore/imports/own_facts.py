"""Reading a table of the user's own facts: start, relation, end and perhaps weight."""

import logging
import math
import re

import pyarrow as pa

from kgstore.imports.facts import COLUMNS, Facts
from kgstore.knowledge.names import concept_name
from kgstore.relations import spelled
from reopt.io.tables.sheet import Sheet, column_key, plain_cell, read_sheet
from reopt.support.errors import InputError
from reopt.support.files import AnyPath

log = logging.getLogger(__name__)

_TITLES = {
    "start": ("start", "subject", "head", "source", "from"),
    "relation": ("relation", "predicate", "relationship", "rel", "type"),
    "end": ("end", "object", "tail", "target", "to"),
}
_LAYOUT = "The columns are start, relation, end and perhaps weight."
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")


def read_facts(path: AnyPath) -> Facts:
    sheet = read_sheet(path, _is_header)
    columns, weight_cell = _columns(sheet)
    lines, triples, weights = [], [], []
    for line, cells in sheet.rows():
        if not sheet.header and (len(cells) < 3 or any(cells[4:])):
            raise InputError(
                path, f"has {len(cells)} cells. {_LAYOUT} Name them in a header.", f"line {line}"
            )
        start, relation, end = (plain_cell(cells[column]) for column in columns)
        triple = (spelled(relation), concept_name(start), concept_name(end))
        if not all(triple) or _CONTROL_CHARACTER.search("".join(triple)):
            problem = (
                "the start, relation or end is empty, or holds a control character. Mend or remove the row."
            )
            raise InputError(path, problem, f"line {line}")
        lines.append(line)
        triples.append(triple)
        weights.append("".join(cells[weight_cell]) or "1")
    numbers = sheet.numbers(weights, lambda row: f"the weight in line {lines[row]}")
    for line, number in zip(lines, numbers, strict=True):
        if not math.isfinite(number):
            raise InputError(path, f"the weight is {number}. Put a finite number there.", f"line {line}")
    if not triples:
        raise InputError(path, f"holds no fact. {_LAYOUT}")
    facts = Facts.kept_of(pa.table([*map(list, zip(*triples, strict=True)), numbers], schema=COLUMNS), path)
    left_out = "loops, negative relations such as Antonym, and weights of 0 or less"
    if not len(facts):
        raise InputError(path, f"holds only {left_out}, which no walk follows. Add other facts.")
    if len(facts) < len(triples):
        log.warning("Left out %d of %d rows: %s.", len(triples) - len(facts), len(triples), left_out)
    return facts


def _is_header(cells: list[str]) -> bool:
    """Whether a row holds enough titles to be no fact, as `head,PartOf,body` is."""
    keys = set(map(column_key, cells))
    has_each = all(keys.intersection(titles) for titles in _TITLES.values())
    return has_each or {"start", "end"} <= keys or {"relation", "weight"} <= keys


def _columns(sheet: Sheet) -> tuple[list[int], slice]:
    """Where a row has its start, relation and end, and its weight if it has one."""
    if not sheet.header:
        return [0, 1, 2], slice(3, 4)
    columns = []
    for role, titles in _TITLES.items():
        if (column := sheet.column(*titles)) is None:
            raise InputError(sheet.origin, f"the header has no column {role!r}. {_LAYOUT}")
        columns.append(column)
    if (weight := sheet.column("weight", "weights")) is not None:
        return columns, slice(weight, weight + 1)
    if unused := [title for at, title in enumerate(sheet.header) if title and at not in columns]:
        log.warning("No column is called weight, so every fact weighs 1. Not read: %s.", ", ".join(unused))
    return columns, slice(0)
