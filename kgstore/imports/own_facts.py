"""Reading a table of the user's own facts: start, relation, end and perhaps weight."""

import logging
import math
import re

import pyarrow as pa

from kgstore.db.spelling import (
    CONCEPTNET_RELATIONS,
    concept_name,
    denies_kind,
    is_negative,
    makes_rule,
    relation_name,
    states_kind,
)
from kgstore.imports.facts import COLUMNS, Facts
from kgstore.imports.own_columns import LAYOUT, ROLES, find_columns, is_header
from reopt.io.tables.sheet import plain_cell, read_sheet
from reopt.support.errors import InputError
from reopt.support.files import AnyPath
from reopt.support.wording import counted

log = logging.getLogger(__name__)

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")


def read_own_facts(path: AnyPath) -> Facts:
    """The table's facts. Negative ones are among them: they are stored, though no walk follows them."""
    sheet = read_sheet(path, is_header)
    # Files that were joined end to end repeat their header.
    if not (rows := [(line, cells) for line, cells in sheet.rows() if cells != sheet.header]):
        raise InputError(path, f"holds no fact. {LAYOUT}")
    columns = find_columns(sheet, rows)
    triples = []
    for line, cells in rows:
        start, relation, end = texts = [plain_cell(cells[columns[role]]) for role in ROLES]
        names = concept_name(start), relation_name(relation), concept_name(end)
        for role, text, name in zip(ROLES, texts, names, strict=True):
            if not name or _CONTROL_CHARACTER.search(name):
                problem = (
                    f"the {role} {text[:40]!r} holds a control character" if name else f"the {role} is empty"
                )
                raise InputError(path, f"{problem}. Mend or remove the row.", f"line {line}")
        triples.append(names)
    weight = slice(columns["weight"], columns["weight"] + 1) if "weight" in columns else slice(0)
    weights = sheet.numbers(
        ["".join(cells[weight]) or "1" for _, cells in rows], lambda row: f"the weight in line {rows[row][0]}"
    )
    for (line, _), number in zip(rows, weights, strict=True):
        if not math.isfinite(number):
            raise InputError(path, f"the weight is {number}. Put a finite number there.", f"line {line}")
    facts = Facts.kept_of(pa.table([*map(list, zip(*triples, strict=True)), weights], schema=COLUMNS), path)
    left_out = "loops and weights of 0 or less"
    cure = "To say that two things do not go together, use a relation such as 'never with'."
    if not len(facts):
        raise InputError(path, f"holds only {left_out}, which are left out. {cure}")
    if len(facts) < len(rows):
        log.warning("Left out %d of %s: %s.", len(rows) - len(facts), counted(len(rows), "row"), left_out)
    _report_relations(facts.relations.to_pylist())
    return facts


def _report_relations(relations: list[str]) -> None:
    """Only its words tell what a relation does, so the user should see how each was taken."""
    negative = list(filter(is_negative, relations))
    positive = [name for name in relations if name not in CONCEPTNET_RELATIONS and name not in negative]
    for names, message in (
        (negative, "Negative, so stored but never walked: %s."),
        (positive, "Taken as positive, so they raise S: %s. A negative one says not, never, no or without."),
        (
            [name for name in relations if states_kind(name) or denies_kind(name)],
            "`kgstore translate` takes these to say what is a kind of what: %s.",
        ),
        (list(filter(makes_rule, relations)), "`kgstore export-rules` makes rules of these: %s."),
    ):
        if names:
            log.info(message, ", ".join(names))
