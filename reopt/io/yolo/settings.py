"""The file that describes a dataset: Ultralytics' YAML, or darknet's `.data`."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reopt.data.labels import Labels, Numbering, checked
from reopt.io.tables.table import whole_id
from reopt.io.text.name_list import read_name_list
from reopt.support.errors import InputError
from reopt.support.files import read_text
from reopt.support.limits import MAX_NESTING, MAX_SETTINGS_BYTES, refuse_many_labels, too_deep


@dataclass(frozen=True)
class DatasetFile:
    """What a dataset declares."""

    file: Path
    root: str
    splits: dict[str, list[str]]
    """The folders and lists of pictures of `train`, `val` and `test`, for those that it has."""
    labels: Labels
    keypoints: int | None = None
    """How many numbers a line has for them."""


def find_settings(path: Path) -> DatasetFile | None:
    """The settings that a path stands for: the file itself, or the only one at the top of a folder."""
    if path.is_dir():
        found = [file for file in sorted(path.glob("*.y*ml")) if {"names", "nc"} & _read_yaml(file).keys()]
        found = (
            [file for file in found if file.stem == path.resolve().name]
            or found
            or sorted(path.glob("*.data"))
        )
        if len(found) > 1:
            raise InputError(path, f"holds both {found[0].name} and {found[1].name}. Give the file to use.")
        return find_settings(found[0]) if found and found[0].is_file() else None
    if path.suffix.lower() == ".data":
        values = dict(re.findall(r"(?m)^ *(\w+) *= *(.*\S)", read_text(path, MAX_SETTINGS_BYTES)))
        values["nc"] = values.get("classes", "")
        if name := values.pop("names", "").replace("\\", "/"):
            places = (path.parent / name, path.parent / name.rpartition("/")[2])
            listed = read_name_list(next((place for place in places if os.path.isfile(place)), places[0]))  # noqa: PTH113
            values["names"] = dict(zip(map(str, listed.ids), listed.names, strict=True))
    else:
        values = _read_yaml(path)
    splits = {}
    for split, titles in {
        "train": ["train"],
        "val": ["val", "valid", "validation"],
        "test": ["test"],
    }.items():
        given: Any = next(filter(None, map(values.get, titles)), [])
        entries = [str(entry) for entry in (given if isinstance(given, list) else [given])]
        splits[split] = [entry.replace("\\", "/") for entry in entries if entry not in ("null", "~", "")]
    shape = values.get("kpt_shape")
    keypoints = (
        math.prod(whole_id(part, path, "`kpt_shape`") for part in shape) if isinstance(shape, list) else None
    )
    root = str(values.get("path", "")).replace("\\", "/")
    return DatasetFile(
        path,
        root,
        {split: entries for split, entries in splits.items() if entries},
        _labels(values, path),
        keypoints,
    )


def _read_yaml(path: Path) -> dict[str, Any]:
    """A mapping with every value as text, so that `no` and `1` stay names. Tags and aliases are refused."""
    import yaml

    text = read_text(path, MAX_SETTINGS_BYTES)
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


def _labels(values: dict[str, Any], path: Path) -> Labels:
    """`names` is a list or a mapping from ids. Without it, `nc` says how many classes there are."""
    names, count = values.get("names"), whole_id(values["nc"], path, "`nc`") if values.get("nc") else None
    if not names and count:
        refuse_many_labels(count, path)
        return Labels(tuple(map(str, range(count))), tuple(range(count)), False, Numbering.INDICES)
    if isinstance(names, list):
        names = {str(key): name for key, name in enumerate(names)}
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError(path, "needs `names`: a list of class names, or a name for each id.")
    if count is not None and count != len(names):
        raise InputError(
            path, f"says that it has {count} classes, and names {len(names)}. Make the two agree."
        )
    pairs = sorted((whole_id(key, path, "`names`"), name) for key, name in names.items())
    return checked(Labels(tuple(name for _, name in pairs), tuple(key for key, _ in pairs)), path)
