"""Open Images' CSV: corners as fractions, and classes as codes such as /m/01g317."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from reopt.io.parsed import Parsed
from reopt.io.tables.records import TableRecords
from reopt.io.tables.sheet import read_sheet
from reopt.io.tables.table import Table
from reopt.io.tables.titles import Titles

CODE = re.compile(r"/[mg]/\w+")
_DESCRIPTIONS = "*class-descriptions*.csv"


def in_own_units(parsed: Parsed, table: Table) -> Parsed:
    """Under Open Images' titles boxes are fractions, unless they are plainly pixels."""
    titled = len(Titles(table).all("ImageID", "LabelName", "XMin", "XMax", "YMin", "YMax")) == 6
    return replace(parsed, fractions=True) if titled and not (np.abs(parsed.xywh) > 2).any() else parsed


def with_class_names(parsed: Parsed, labels_file: Path | None, beside: list[Path]) -> Parsed:
    """Codes become names, from the descriptions that `--labels` gives or that lie beside an input."""
    records, own = parsed.records, parsed.labels
    if not isinstance(records, TableRecords) or not any(map(CODE.fullmatch, own.names)):
        return parsed
    files = [file for path in beside for file in sorted(path.parent.glob(_DESCRIPTIONS))]
    name: dict[str, str] = {}
    for file in [labels_file] if labels_file and labels_file.is_file() else files:
        name |= {
            cells[0]: cells[1] for _, cells in read_sheet(file).rows() if cells[1:] and cells[0] in own.names
        }
    count = Counter(name.values())
    names = tuple(name[code] if count[name.get(code, "")] == 1 else code for code in own.names)
    codes = dict(zip(names, own.names, strict=True))
    return replace(parsed, labels=replace(own, names=names), records=replace(records, codes=codes))
