"""S as CSV: a header of `label` and the labels, then a row a label."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from reopt.data.names import positions
from reopt.data.similarity import Similarity
from reopt.io.tables.sheet import plain_cell, read_sheet, to_csv
from reopt.support.arrays import Floats
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, write_bytes
from reopt.support.limits import refuse_many_labels


def read_similarity(path: AnyPath) -> Similarity:
    """Read S. Rows are joined to columns by name, and the matrix is named after the file."""
    sheet = read_sheet(path, lambda cells: len(cells) > 1 and cells[0].lower() in ("label", "labels", ""))
    if not sheet.header:
        raise InputError(path, "has no header. The first row of S is `label` and then the labels.")
    labels = [plain_cell(title) for title in sheet.header[1:]]
    refuse_many_labels(len(labels), path)
    names, rows = list[str](), list[Floats]()
    for line, (name, *cells) in sheet.rows():
        refuse_many_labels(len(names), path)
        names.append(plain_cell(name))
        where = partial(_entry, f"line {line}, row {names[-1]!r}", labels)
        rows.append(np.array(sheet.numbers(cells, where), np.float64))
    for kind, given in (("column", labels), ("row", names)):
        for name, count in Counter(given).items():
            if count > 1:
                raise InputError(path, f"{count} {kind}s are called {name!r}. Keep one.")
    order = positions(labels, names)
    if len(names) != len(labels) or len(set(order) - {-1}) != len(labels):
        odd = [
            name for name, at in zip(labels + names, order + positions(names, labels), strict=True) if at < 0
        ]
        raise InputError(
            path,
            f"S has {len(names)} rows and {len(labels)} columns. It must be square, with a row and a column "
            f"for each label{f', and {odd[0]!r} has only one' if odd else ''}.",
        )
    values = Similarity(tuple(labels), np.array(rows)[order], str(path)).values
    return Similarity(tuple(labels), values, Path(Path(path).name.removesuffix(".gz")).stem)


def _entry(row: str, labels: list[str], column: int) -> str:
    return f"{row}, column {labels[column]!r}"


def write_similarity(s: Similarity, path: AnyPath) -> None:
    """Write S so that every value reads back exactly."""
    rows = ([label, *row.tolist()] for label, row in zip(s.labels, s.values, strict=True))
    write_bytes(path, (to_csv([["label", *s.labels]]) + to_csv(rows)).encode())
