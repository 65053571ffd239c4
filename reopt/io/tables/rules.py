"""Rules as CSV: `label`, `rule` and `other`, and perhaps `weight` and `fact`."""

from reopt.data.rules import NEEDS, NEVER_WITH, Rule, Rules, fault_of
from reopt.io.tables.sheet import column_key, plain_cell, read_sheet, to_csv
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, write_bytes
from reopt.support.limits import MAX_RULES, refuse_over

_NEEDED = Rule._fields[:3]
_KINDS = {column_key(kind): kind for kind in (NEVER_WITH, NEEDS)}


def read_rules(path: AnyPath) -> Rules:
    """Read rules, such as `kgstore export-rules` writes."""
    sheet = read_sheet(path, lambda cells: len(set(_NEEDED).intersection(map(column_key, cells))) > 1)
    columns = [sheet.column(title) for title in Rule._fields]
    if None in columns[: len(_NEEDED)]:
        raise InputError(
            path,
            f"has no column `{_NEEDED[columns.index(None)]}`. The header of rules is {','.join(_NEEDED)}. "
            "`kgstore export-rules` writes them from imported facts.",
        )
    # Files that were joined end to end repeat their header.
    rows = [
        (line, ["" if at is None else plain_cell(cells[at]) for at in columns])
        for line, cells in sheet.rows()
        if cells != sheet.header
    ]
    refuse_over(MAX_RULES, len(rows), "rules", path, "Export them for fewer labels.")
    weights = sheet.numbers([cells[3] or "1" for _, cells in rows], lambda at: f"line {rows[at][0]}")
    entries = []
    for (line, (label, kind, other, _, fact)), weight in zip(rows, weights, strict=True):
        entries.append(Rule(label, _KINDS.get(column_key(kind), kind), other, weight, fact))
        if fault := fault_of(entries[-1]):
            raise InputError(path, fault, f"line {line}")
    return Rules(tuple(entries), str(path))


def write_rules(rules: Rules, path: AnyPath) -> None:
    """Write rules that a person can read and edit."""
    write_bytes(path, to_csv([Rule._fields, *rules.entries]).encode())
