"""`--labels`: a built-in set, a COCO file, an Ultralytics YAML file, or a name a line."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from reopt.data.builtin_labels import BUILTIN
from reopt.data.labels import Labels
from reopt.io.registry import suffix_of
from reopt.io.tables.sheet import column_key, plain_cell, read_sheet
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, read_text
from reopt.support.limits import MAX_NESTING, MAX_SETTINGS_BYTES, refuse_many_labels, refuse_over, too_deep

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
        from reopt.io.coco import Dataset

        labels = Dataset(path).labels()
    elif suffix in (".yaml", ".yml"):
        labels = yaml_labels(read_yaml(path), path)
    else:
        labels = _table_labels(path) if suffix in (".csv", ".tsv") else _line_labels(path)
    if not len(labels := checked(labels, path)):
        raise InputError(path, "names no class. Give a name a line.")
    return labels


def checked(labels: Labels, origin: AnyPath) -> Labels:
    """Labels that can be joined by name: few enough, and no two alike."""
    refuse_many_labels(len(labels), origin)
    for what, values in (("name", labels.names), ("id", labels.ids)):
        for value, count in Counter(values).items():
            if count > 1 and not is_gap(value):
                raise InputError(origin, f"{count} classes have the {what} {value!r}. Give each its own.")
    return without_gaps(labels)


def is_gap(name: object) -> bool:
    """Whether a name only holds the place of an unused id, as in torchvision's and DETR's lists."""
    return name in ("", "N/A", "__background__")


def without_gaps(labels: Labels) -> Labels:
    """The real classes, with their ids."""
    kept = [position for position, name in enumerate(labels.names) if not is_gap(name)]
    return Labels(tuple(labels.names[i] for i in kept), tuple(labels.ids[i] for i in kept), labels.named)


def _line_labels(path: Path) -> Labels:
    lines = [line.strip() for line in re.split(r"\r\n?|\n", read_text(path).strip())]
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
    return Labels(names, tuple(_whole(cells[key], path, f"line {line}") for line, cells in rows))


def _whole(text: Any, path: Path, where: str) -> int:
    if not (isinstance(text, str) and re.fullmatch(r"-?\d{1,18}", text)):
        raise InputError(path, f"the id is {str(text)[:40]!r}. It must be a whole number.", where)
    return int(text)


def read_yaml(path: Path) -> dict[str, Any]:
    """A mapping with every value as text, so that `no` and `1` stay names. Tags and aliases are refused."""
    import yaml

    text = read_text(path)
    refuse_over(MAX_SETTINGS_BYTES, len(text), "characters", path, "Give the dataset's own YAML file.")
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise too_deep(path)
            if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
                where = f"line {event.start_mark.line + 1}" if event.start_mark else ""
                raise InputError(path, "YAML tags and aliases are not read. Write the value out.", where)
        settings = yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise InputError(path, f"is not valid YAML ({' '.join(str(error).split())}).") from None
    if not isinstance(settings, dict):
        raise InputError(path, "is not an Ultralytics YAML file. It needs `names`.")
    return settings


def yaml_labels(settings: dict[str, Any], path: Path) -> Labels:
    """The `names` of an Ultralytics YAML file: a list, or a mapping from ids."""
    names = settings.get("names")
    if isinstance(names, list):
        names = {str(key): name for key, name in enumerate(names)}
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError(path, "needs `names`: a list of class names, or a name for each id.")
    pairs = sorted((_whole(key, path, "`names`"), name) for key, name in names.items())
    return checked(Labels(tuple(name for _, name in pairs), tuple(key for key, _ in pairs)), path)
