"""`--labels`: a built-in set, a COCO file, an Ultralytics YAML file, or a name a line."""

import re
from pathlib import Path

from reopt.data.builtin_labels import BUILTIN
from reopt.data.labels import Labels, checked
from reopt.io.coco.dataset import Dataset
from reopt.io.registry import suffix_of
from reopt.io.tables.sheet import column_key, plain_cell, read_sheet
from reopt.io.tables.table import whole_id
from reopt.io.yolo.settings import read_yaml, yaml_labels
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, read_text
from reopt.support.limits import MAX_SETTINGS_BYTES

LabelsSpec = Labels | AnyPath

_NAME_TITLES = ("name", "label", "class", "category", "class_name", "category_name", "label_name")
_ID_TITLES = ("id", "index", "class_id", "category_id", "label_id")


def read_labels(spec: LabelsSpec) -> Labels:
    """Classes from `coco`, `coco80`, `voc` or `cityscapes`, or from a JSON, YAML, CSV or text file."""
    if isinstance(spec, Labels):
        return spec
    path = Path(spec)
    if isinstance(spec, str) and spec.lower() in BUILTIN and not path.is_file():
        return BUILTIN[spec.lower()]
    if not path.is_file():
        raise InputError(spec, f"is neither a file of labels nor one of {', '.join(BUILTIN)}.")
    suffix = suffix_of(path)
    if suffix == ".json":
        labels = Dataset(path).labels()
    elif suffix in (".yaml", ".yml"):
        labels = yaml_labels(read_yaml(path), path)
    else:
        labels = _table_labels(path) if suffix in (".csv", ".tsv") else _line_labels(path)
    if not len(labels := checked(labels, path)):
        raise InputError(path, "names no class. Give a name a line.")
    return labels


def _line_labels(path: Path) -> Labels:
    lines = [line.strip() for line in re.split(r"\r\n?|\n", read_text(path, MAX_SETTINGS_BYTES).strip())]
    if "" in lines[:-1]:
        raise InputError(
            path,
            "an empty line may or may not count as a class. Remove it, or write N/A there.",
            f"line {lines.index('') + 1}",
        )
    return Labels.of(filter(None, lines))


def _table_labels(path: Path) -> Labels:
    titles = set(map(column_key, _NAME_TITLES))
    sheet = read_sheet(path, lambda cells: not titles.isdisjoint(map(column_key, cells)))
    rows = list(sheet.rows())
    name, key = sheet.column(*_NAME_TITLES), sheet.column(*_ID_TITLES)
    if name is None:
        # No header: the name is last, and an id may be first, as in Objects365.
        name = -1
        key = 0 if all(len(cells) > 1 and cells[0].isdecimal() for _, cells in rows) else None
    names = tuple(plain_cell(cells[name]) for _, cells in rows)
    if key is None:
        return Labels.of(names)
    return Labels(names, tuple(whole_id(cells[key], path, f"line {line}") for line, cells in rows))
