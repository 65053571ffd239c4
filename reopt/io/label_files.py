"""`--labels`: a built-in set, a COCO file, an Ultralytics YAML file, a map's targets, or a name a line."""

from itertools import islice
from pathlib import Path

from reopt.data.builtin_labels import BUILTIN
from reopt.data.labels import Labels, checked
from reopt.io.coco.dataset import Dataset
from reopt.io.registry import suffix_of
from reopt.io.tables.sheet import column_key, plain_cell, read_sheet
from reopt.io.tables.table import whole_id
from reopt.io.tables.translation import is_translation, read_translation
from reopt.io.text.name_list import read_name_list
from reopt.io.yolo.settings import find_settings
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, within_memory
from reopt.support.limits import MAX_LABELS

LabelsSpec = Labels | AnyPath

_NAME_TITLES = (
    *("display_name", "name", "label", "class", "category"),
    *("class_name", "category_name", "label_name", "object_class", "object_type"),
)
_LIST_TITLES = ("names", "labels", "classes", "categories", "class_names")
"""These may also stand above the header, so they count only where there is none."""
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
        with within_memory(path):
            labels = Dataset(path).labels()
    elif suffix in (".yaml", ".yml", ".data") and (settings := find_settings(path)):
        labels = settings.labels
    else:
        labels = _table_labels(path) if suffix in (".csv", ".tsv") else read_name_list(path)
    if not len(labels := checked(labels, path)):
        raise InputError(path, "names no class. Give a name a line.")
    return labels


def _table_labels(path: Path) -> Labels:
    if is_translation(path):
        return read_translation(path).targets
    titles = set(map(column_key, _NAME_TITLES))
    sheet = read_sheet(path, lambda cells: not titles.isdisjoint(map(column_key, cells)))
    rows = list(islice(sheet.rows(), MAX_LABELS + 1))
    name, key = sheet.column(*_NAME_TITLES), sheet.column(*_ID_TITLES)
    if name is None:
        # No header: the name is last, and an id may be first, as in Objects365.
        if rows and column_key(rows[0][1][-1]) in map(column_key, _LIST_TITLES):
            rows = rows[1:]
        name = -1
        key = 0 if all(len(cells) > 1 and cells[0].isdecimal() for _, cells in rows) else None
    names = tuple(plain_cell(cells[name]) for _, cells in rows)
    if key is None:
        return Labels.of(names)
    return Labels(names, tuple(whole_id(cells[key], path, f"line {line}") for line, cells in rows))
