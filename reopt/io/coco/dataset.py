"""A JSON file that is a COCO dataset, or else a run of records."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from reopt.data.images import ImageId, Images
from reopt.data.labels import Labels, Numbering
from reopt.data.truth import Coverage
from reopt.io.parsed import Parsed
from reopt.io.tables.box_table import parse_table
from reopt.io.tables.json_table import Fields, JsonTable
from reopt.io.tables.json_text import JsonText
from reopt.io.tables.table import Table, as_id
from reopt.io.tables.titles import SCORES
from reopt.support.arrays import Ints
from reopt.support.errors import InputError
from reopt.support.limits import refuse_many_labels
from reopt.support.wording import counted

_PARTS = {"images": "image", "annotations": "annotation", "categories": "category"}


class Dataset:
    """`fields` holds a dataset's values as their text, and is empty for a run of records."""

    def __init__(self, path: Path) -> None:
        self.origin, self.text = str(path), JsonText.read(path)
        self.fields: Fields = {}
        if not self.text.opening:
            raise InputError(path, "is empty. Copy or save it again.")
        try:
            fields = msgspec.json.decode(self.text.content, type=Fields) if self.text.opening == b"{" else {}
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            if "trailing characters" not in str(error):
                raise self.text.broken(error) from None
            fields = {}  # JSON Lines under another name.
        if any(memoryview(fields[name])[:1] == b"[" for name in _PARTS if name in fields):
            self.fields = fields

    def part(self, name: str) -> JsonTable:
        """The list of images, annotations or categories."""
        if not self.has(name):
            raise InputError(self.origin, f"has no list of `{name}`. Give a COCO dataset file that has one.")
        return JsonTable(replace(self.text, content=bytes(self.fields[name])), _PARTS[name])

    def has(self, name: str) -> bool:
        return name in self.fields and memoryview(self.fields[name])[:1] == b"["

    def images(self) -> Images:
        """The listed images. LVIS gives their addresses in place of names."""
        table = self.part("images")
        address = "file_name" not in table.names and "coco_url" in table.names
        title = "coco_url" if address else "file_name"
        table.prepare(["id", title], {"width": 1, "height": 1})
        ids = _unique(table, _column(table, "id"))
        names = [str(name or "") for name in _column(table, title, blanks=True)]
        sizes = np.column_stack([table.numbers(side, 1, np.nan) for side in ("width", "height")])
        return Images(ids, [name.rpartition("/")[2] for name in names] if address else names, sizes)

    def labels(self) -> Labels:
        """The listed categories that are classes. A bare list of them will do."""
        table = JsonTable(self.text, "category") if self.text.opening == b"[" else self.part("categories")
        table.prepare(["id", "name", "supercategory"], {})
        refuse_many_labels(len(table), self.origin)
        ids = _unique(table, [as_id(key) for key in _column(table, "id")])
        for row, key in enumerate(ids):
            if isinstance(key, str):
                raise table.error(row, f"the id is {key!r}. A category's id must be a whole number.")
        names = _column(table, "name", blanks=True)
        spelled = tuple(str(key if name is None else name) for key, name in zip(ids, names, strict=True))
        labels = Labels(spelled, tuple(ids), named=any(name is not None for name in names))
        return self._without_spare(labels, table)

    def _without_spare(self, labels: Labels, table: JsonTable) -> Labels:
        """Roboflow lists the parent of all classes as a category without objects, perhaps named like one."""
        count = Counter(labels.names)
        spare = [count[name] > 1 for name in labels.names]
        with suppress(InputError):
            parents = _column(table, "supercategory", blanks=True)
            if len(parents) > 1 and parents[0] == "none" and set(parents[1:]) == {labels.names[0]}:
                spare = [True, *(count[name] - (name == labels.names[0]) > 1 for name in labels.names[1:])]
        if not any(spare):
            return labels
        used = set()
        if self.has("annotations"):
            (annotations := self.part("annotations")).prepare(["category_id"], {})
            used = set(map(as_id, annotations.keys("category_id")[1]))
        return labels.take(i for i, key in enumerate(labels.ids) if key in used or not spare[i])

    def coverage(self, images: Images) -> Coverage | None:
        """LVIS's lists of the classes that were looked for in each image."""
        if "neg_category_ids" not in (table := self.part("images")).names:
            return None
        listed, categories = table.columns(), self.part("categories").columns()

        def classes(name: str) -> dict[ImageId, frozenset[int]]:
            try:
                lists = msgspec.convert(listed.get(name, [None] * len(images)), list[frozenset[int] | None])
            except msgspec.ValidationError as error:
                raise InputError(self.origin, f"`{name}` must be a list of ids ({error}).") from None
            return {key: found or frozenset() for key, found in zip(images.ids, lists, strict=True)}

        groups = zip(map(as_id, categories.get("id", ())), categories.get("frequency", ()), strict=False)
        frequency = {key: group for key, group in groups if isinstance(key, int) and group in ("r", "c", "f")}
        return Coverage(classes("neg_category_ids"), classes("not_exhaustive_category_ids"), frequency)

    def parse(self, *, truth: bool) -> Parsed:
        """The annotations, on the listed images and categories."""
        table = self.part("annotations")
        # Other keys, such as a converter's `label`, must not be taken for columns.
        scores = [name for name in table.names if name.lower() in SCORES]
        table.names = [
            "image_id",
            "category_id",
            "bbox",
            *(scores[:1] if "score" not in scores else ["score"]),
        ]
        parsed = replace(parse_table(table, truth=truth), has_titles=False)
        if truth or self.has("images"):
            images = self.images()
            image = _listed(table, parsed.image, parsed.images.ids, images.ids, "image_id", "images")
            parsed = replace(parsed, images=images, image=image, lists_images=True)
        if truth or self.has("categories"):
            labels = self.labels()
            keys = parsed.labels.names if parsed.labels.numbering is Numbering.NAMES else parsed.labels.ids
            label = _listed(table, parsed.label, keys, labels.ids, "category_id", "categories")
            parsed = replace(parsed, labels=labels, label=label)
        return replace(parsed, coverage=self.coverage(parsed.images)) if truth else parsed


def _column(table: Table, name: str, *, blanks: bool = False) -> list[Any]:
    codes, keys = table.checked_keys(name, blanks=blanks)
    return [keys[code] for code in codes.tolist()]


def _unique(table: Table, ids: list[Any]) -> list[Any]:
    first: dict[str, int] = {}
    for row, key in enumerate(ids if len(set(map(str, ids))) < len(ids) else ()):
        if (earlier := first.setdefault(str(key), row)) != row:
            raise table.error(
                row, f"the id {key!r} is also that of {table.where(earlier)}. Give each its own."
            )
    return ids


def _listed(
    table: Table, codes: Ints, keys: Sequence[Any], ids: Sequence[Any], field: str, part: str
) -> Ints:
    """Each row's position in a list of ids."""
    position = dict(zip(map(str, ids), range(len(ids)), strict=True))
    found = np.array([*map(position.get, map(str, keys), repeat(-1)), -1]).take(codes)
    if len(rows := np.flatnonzero(found < 0)):
        key = keys[codes[rows[0]]] if codes[rows[0]] >= 0 else None
        cure = f"Add it, or remove the {counted(len(rows), 'such annotation')}."
        raise table.error(rows[0], f"`{part}` lacks the {field} {key!r}. {cure}")
    return found
