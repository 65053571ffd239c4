"""A map of labels as CSV: `from` and `to`, and perhaps `to_id`, `how` and `path`."""

import re
from pathlib import Path

from reopt.data.names import normalise
from reopt.data.translation import Entry, Translation
from reopt.io.tables.sheet import column_key, plain_cell, read_sheet, to_csv
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, write_bytes
from reopt.support.limits import MAX_LABELS, refuse_over

COLUMNS = ("from", "to", "to_id", "how", "path")
SUFFIXES = (".csv", ".tsv", ".txt", "")

_MOST_ENTRIES = 10 * MAX_LABELS


def _is_header(cells: list[str]) -> bool:
    return not {"from", "to"}.isdisjoint(map(column_key, cells))


def is_translation(path: AnyPath) -> bool:
    """Whether it is a map, where a list of labels would do as well."""
    is_table = Path(path).is_file() and Path(path).suffix.lower() in SUFFIXES
    return is_table and len(read_sheet(path, _is_header).header) > 1


def read_translation(path: AnyPath) -> Translation:
    """Read a map, such as `kgstore translate` and `kgstore prompts` write."""
    sheet = read_sheet(path, _is_header)
    columns = [sheet.column(title) for title in COLUMNS]
    for title, column in zip(COLUMNS[:2], columns, strict=False):
        if column is None:
            raise InputError(path, f"has no column `{title}`. A map's header is: {','.join(COLUMNS[:2])}")
    entries, spelled = [], dict[tuple[str, str], str]()
    for line, cells in sheet.rows():
        source, target, key, how, steps = ("" if at is None else plain_cell(cells[at]) for at in columns)
        if not source:
            raise InputError(path, "`from` is empty. Put one of the detector's labels there.", f"line {line}")
        if not (whole := re.fullmatch(r"(?:(\d{1,18})(?:[.,]0+)?)?", key)):
            raise InputError(
                path, f"`to_id` is {key[:40]!r}. It must be a whole number, 0 or more.", f"line {line}"
            )
        # `Animal` and `animal` are one label, unless their ids say otherwise.
        target = spelled.setdefault((normalise(target), key), target)
        entries.append(Entry(source, target, int(whole[1]) if key and target else None, how, steps))
    refuse_over(_MOST_ENTRIES, len(entries), "rows", path, "Check that it is a map of labels.")
    return Translation(tuple(entries), str(path))


def write_translation(translation: Translation, path: AnyPath) -> None:
    """Write a map that a person can read and edit."""
    write_bytes(path, to_csv([COLUMNS, *translation.entries]).encode())
