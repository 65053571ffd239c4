"""COCO JSON: a dataset, a list of results, and the list that Ultralytics writes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from reopt.data.images import Images
from reopt.data.joining.images import picture_stem
from reopt.data.labels import Labels, Numbering
from reopt.data.truth import Coverage
from reopt.io.columns import as_id, checked_keys, parse_table
from reopt.io.json_table import JsonTable, after_space, as_list, read_json
from reopt.io.output import Output
from reopt.io.parsed import Parsed
from reopt.io.table import Table
from reopt.support.errors import InputError
from reopt.support.limits import refuse_many_labels

_PARTS = {"images": "image", "annotations": "annotation", "categories": "category"}


class Dataset:
    """A JSON file that may be a COCO dataset, or else is a run of records."""

    def __init__(self, path: Path) -> None:
        self.origin = str(path)
        text = read_json(path)
        start = after_space(text)
        if start == len(text):
            raise InputError(path, "is empty. Copy or save it again.")
        self.records = JsonTable(self.origin, text, start)
        self.parts: dict[str, JsonTable] = {}
        if not self.records.listed:
            whole = JsonTable(self.origin, text, start)
            whole.prepare(dict.fromkeys(_PARTS, 1))
            for name, noun in _PARTS.items():
                first, stop = whole.span(0, name)
                if text[first : first + 1] == b"[":
                    self.parts[name] = JsonTable(self.origin, text, first, stop, noun)
            if self.parts and len(whole) > 1:
                raise whole.error(1, "a second JSON object follows the dataset. Keep one.")

    def part(self, name: str) -> JsonTable:
        """The list of images, annotations or categories."""
        if name not in self.parts:
            raise InputError(self.origin, f"has no list of `{name}`. Give a COCO dataset file that has one.")
        return self.parts[name]

    def images(self) -> Images:
        """The listed images."""
        table = self.part("images")
        lvis = "neg_category_ids" in table.names
        table.prepare(dict.fromkeys(["id", "file_name", "width", "height", *(["coco_url"] * lvis)], 1))
        ids = _unique(table, "id", _column(table, "id"))
        names = [str(name or "") for name in _column(table, "file_name", blanks=True)]
        if lvis:
            urls = _column(table, "coco_url", blanks=True)
            names = [name or str(url or "").rpartition("/")[2] for name, url in zip(names, urls, strict=True)]
        return Images(
            ids, names, np.column_stack([table.numbers(side, 1, np.nan) for side in ("width", "height")])
        )

    def labels(self) -> Labels:
        """The listed categories. A bare list of them will do."""
        table = self.records if self.records.listed else self.part("categories")
        table.prepare({"id": 1, "name": 1})
        refuse_many_labels(len(table), self.origin)
        ids = _unique(table, "id", [as_id(key) for key in _column(table, "id")])
        for row, key in enumerate(ids):
            if isinstance(key, str):
                raise table.error(row, f"the id is {key!r}. A category's id must be a whole number.")
        names = _column(table, "name", blanks=True)
        spelled = (str(key if name is None else name) for key, name in zip(ids, names, strict=True))
        return Labels(tuple(spelled), tuple(ids), named=any(name is not None for name in names))

    def coverage(self, images: Images, labels: Labels) -> Coverage | None:
        """LVIS's lists of the classes that were looked for in each image."""
        if "neg_category_ids" not in self.part("images").names:
            return None
        listed, categories = self.part("images").columns(), self.part("categories").columns()

        def classes(name: str) -> dict[Any, frozenset[int]]:
            try:
                lists = msgspec.convert(listed.get(name, [None] * len(images)), list[frozenset[int] | None])
            except msgspec.ValidationError as error:
                raise InputError(self.origin, f"`{name}` must be a list of ids ({error}).") from None
            return {key: found or frozenset() for key, found in zip(images.ids, lists, strict=True)}

        frequency = zip(labels.ids, categories.get("frequency", ()), strict=False)
        return Coverage(
            classes("neg_category_ids"),
            classes("not_exhaustive_category_ids"),
            {key: group for key, group in frequency if group in ("r", "c", "f")},
        )

    def parse(self, *, scored: bool) -> Parsed:
        """The annotations, on the listed images and categories."""
        if not self.parts:
            return parse_table(self.records, scored=scored)
        table = self.part("annotations")
        # Other keys, such as a converter's `label`, must not be taken for columns.
        table.names = [
            "image_id",
            "category_id",
            "bbox",
            *["score"] * ("score" in table.names or table.empty),
        ]
        parsed = parse_table(table, scored=scored)
        if not scored or "images" in self.parts:
            images = self.images()
            image = _listed(table, parsed.image, parsed.images.ids, images.ids, "image_id", "images")
            parsed = replace(parsed, images=images, image=image, lists_images=True)
        if not scored or "categories" in self.parts:
            labels = self.labels()
            keys = parsed.labels.names if parsed.classes is Numbering.NAMES else parsed.labels.ids
            label = _listed(table, parsed.label, keys, labels.ids, "category_id", "categories")
            parsed = replace(
                parsed,
                labels=labels,
                label=label,
                classes=Numbering.LISTED if labels.named else Numbering.IDS,
            )
        return parsed


def _column(table: Table, name: str, *, blanks: bool = False) -> list[Any]:
    codes, keys = checked_keys(table, name, blanks=blanks)
    return [keys[code] for code in codes.tolist()]


def _unique(table: Table, name: str, keys: list[Any]) -> list[Any]:
    first: dict[str, int] = {}
    for row, key in enumerate(keys):
        if first.setdefault(str(key), row) != row:
            raise table.error(
                row, f"the {name} {key!r} is also that of {table.where(first[str(key)])}. Give each its own."
            )
    return keys


def _listed(table: Table, codes: Any, keys: Any, listed: Any, field: str, part: str) -> Any:
    """Each row's position in a list of ids."""
    position = {str(key): i for i, key in enumerate(listed)}
    found = np.array([*(position.get(str(key), -1) for key in keys), -1]).take(codes)
    if len(rows := np.flatnonzero(found < 0)):
        key = keys[codes[rows[0]]] if codes[rows[0]] >= 0 else None
        raise table.error(
            rows[0],
            f"`{part}` lacks the {field} {key!r}. Add it, or remove the {len(rows):,} such annotations.",
        )
    return found


def read_truth(path: Path, images: Images | None) -> Parsed:
    dataset = Dataset(path)
    if not dataset.parts and "score" in dataset.records.names:
        raise InputError(path, "holds detections. The truth goes first, then the detections.")
    parsed = dataset.parse(scored=False)
    return (
        replace(parsed, coverage=dataset.coverage(parsed.images, parsed.labels)) if dataset.parts else parsed
    )


def read_detections(path: Path, images: Images | None) -> Parsed:
    parsed = Dataset(path).parse(scored=True)
    return replace(parsed, classes=Numbering.ULTRALYTICS) if _by_ultralytics(parsed) else parsed


def _by_ultralytics(parsed: Parsed) -> bool:
    """Whether each image's id is its file's stem, and classes are numbers from 1."""
    if parsed.classes is not Numbering.IDS or min(parsed.labels.ids, default=0) < 1:
        return False
    pairs = zip(parsed.images.ids, parsed.images.file_names, strict=True)
    return all(name and as_id(key) == as_id(picture_stem(name)) for key, name in pairs)


def write(output: Output, path: Path) -> bytes:
    copied = output.json_objects(b",")
    return msgspec.json.encode(output.records()) if copied is None else as_list(copied)
