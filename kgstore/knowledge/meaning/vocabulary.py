"""A list of labels, with whatever its file says about their meaning."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import reopt
from reopt.data.builtin_labels import BUILTIN
from reopt.data.labels import Labels
from reopt.io.coco.dataset import Dataset
from reopt.io.registry import suffix_of
from reopt.io.tables.json_table import JsonTable
from reopt.io.tables.sheet import column_key, read_sheet
from reopt.io.tables.titles import FILE_NAMES, IMAGE_IDS, is_header
from reopt.io.tables.translation import is_translation
from reopt.support.errors import InputError
from reopt.support.files import AnyPath
from reopt.support.limits import refuse_many_labels, refuse_over

MAX_NAME = 1000

LabelSet = Labels | Sequence[str] | AnyPath
"""Labels, a list of names, a file of them, or a built-in set such as `coco`."""


@dataclass(frozen=True)
class Label:
    """One label. LVIS and COCO give the fields after its id."""

    name: str
    id: int | None = None
    synset: str = ""
    synonyms: tuple[str, ...] = ()
    definition: str = ""
    broader: tuple[str, ...] = ()
    """What it is said to be a kind of, such as its `supercategory`."""


def read_vocabulary(given: LabelSet) -> list[Label]:
    """A path may also be truth or detections, whose labels are then taken. A list is never read as paths."""
    origin = given if isinstance(given, str | os.PathLike) else "the labels"
    labels = _labels_in(given) if isinstance(given, str | os.PathLike) else given
    if isinstance(labels, Labels):
        if not labels.named:
            cure = "Give the list of their names, such as a COCO, YAML or text file."
            raise InputError(origin, f"has numbers for its classes, but no names. {cure}")
        pairs = zip(labels.names, labels.ids, strict=True)
        vocabulary = [Label(name, key if key >= 0 else None) for name, key in pairs]
    else:
        vocabulary = [Label(name) for name in labels]
    refuse_many_labels(len(vocabulary), origin)
    longest = max((len(label.name) for label in vocabulary), default=0)
    refuse_over(MAX_NAME, longest, "characters in a name", origin, "Check which field holds the class.")
    notes = _records(Path(given)) if isinstance(given, str | os.PathLike) else {}
    return [_described(label, notes.get(label.name, {})) for label in vocabulary]


def _labels_in(path: AnyPath) -> Labels:
    if is_translation(path):
        raise InputError(path, "is a map. Give a list of labels, such as a text file with a name a line.")
    if not _holds_boxes(Path(path)):
        return reopt.read_labels(path)
    try:
        return reopt.read_detections(path).labels
    except InputError as as_detections:
        try:
            return reopt.read_truth(path).labels
        except InputError:
            raise as_detections from None


def _holds_boxes(path: Path) -> bool:
    """Whether its labels are found only by reading its boxes."""
    if not path.is_file():
        return path.is_dir() and str(path).lower() not in BUILTIN
    if suffix_of(path) == ".json":
        return _categories(path) is None
    if suffix_of(path) in (".csv", ".tsv"):
        return _has_boxes(read_sheet(path, is_header).header)
    return suffix_of(path) in (".jsonl", ".ndjson", ".parquet", ".pq", ".npz", ".xml")


def _has_boxes(titles: list[str]) -> bool:
    return not {*map(column_key, titles)}.isdisjoint(map(column_key, (*IMAGE_IDS, *FILE_NAMES)))


def _categories(path: Path) -> JsonTable | None:
    """Those of a COCO or LVIS file, or a bare list of them."""
    if (dataset := Dataset(path)).fields:
        return dataset.part("categories") if dataset.has("categories") else None
    return None if _has_boxes((table := JsonTable(dataset.text, "category")).names) else table


def _records(path: Path) -> dict[str, dict[str, Any]]:
    """The file's categories, by name."""
    if not (path.is_file() and suffix_of(path) == ".json") or (table := _categories(path)) is None:
        return {}
    columns = table.columns()
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return {str(row.get("name")): row for row in rows}


def _described(label: Label, record: dict[str, Any]) -> Label:
    def texts(*keys: str) -> tuple[str, ...]:
        values = [record.get(key) for key in keys]
        flat = [each for value in values for each in (value if isinstance(value, list) else [value])]
        return tuple(each[:MAX_NAME] for each in flat if isinstance(each, str) and each != label.name)

    return replace(
        label,
        synset="".join(texts("synset")[:1]),
        synonyms=texts("synonyms"),
        definition=" ".join(texts("def", "definition", "description")),
        broader=texts("supercategory"),
    )
