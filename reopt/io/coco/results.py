"""Reading and writing the boxes of a JSON file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from reopt.data.images import Images
from reopt.data.joining.classes import has_ids
from reopt.data.joining.images import picture_stem
from reopt.data.labels import Labels, Numbering
from reopt.io.coco.dataset import Dataset
from reopt.io.foreign import refuse_foreign_json
from reopt.io.output import Edits, Output
from reopt.io.parsed import Parsed, Records
from reopt.io.tables import records as table_records
from reopt.io.tables.box_table import parse_table
from reopt.io.tables.json_table import JsonTable, as_objects
from reopt.io.tables.table import NewValues, as_id
from reopt.support.errors import InputError


@dataclass(frozen=True)
class _Annotations(Records):
    dataset: Dataset
    rows: table_records.TableRecords

    def where(self, row: int) -> str:
        return self.rows.where(row)

    def other_columns(self) -> dict[str, list[Any]]:
        return self.rows.other_columns()


def read_truth(path: Path, images: Images | None) -> Parsed:
    if (dataset := Dataset(path)).fields:
        return dataset.parse(truth=True)
    if "score" in (table := _records(dataset)).names:
        raise InputError(path, "holds detections. The truth goes first, then the detections.")
    return parse_table(table, truth=True)


def read_detections(path: Path, images: Images | None) -> Parsed:
    if (dataset := Dataset(path)).fields:
        parsed = dataset.parse(truth=False)
        assert isinstance(parsed.records, table_records.TableRecords)
        return replace(parsed, records=_Annotations(dataset, parsed.records))
    parsed = parse_table(_records(dataset), truth=False)
    if _by_ultralytics(parsed):
        return replace(parsed, labels=replace(parsed.labels, numbering=Numbering.ULTRALYTICS))
    return parsed


def _records(dataset: Dataset) -> JsonTable:
    table = JsonTable(dataset.text)
    refuse_foreign_json(dataset.origin, table.names)
    return table


def _by_ultralytics(parsed: Parsed) -> bool:
    """Whether each image's id is its file's stem, and classes are numbers from 1."""
    if parsed.labels.named or min(parsed.labels.ids, default=0) < 1:
        return False
    pairs = zip(parsed.images.ids, parsed.images.file_names, strict=True)
    return all(name and as_id(key) == as_id(picture_stem(name)) for key, name in pairs)


def write(output: Output) -> bytes:
    return msgspec.json.encode(as_objects(output.columns()))


def rewrite(edits: Edits) -> bytes:
    records, output = edits.parsed.records, edits.output
    if not isinstance(records, _Annotations):
        return table_records.rewrite(edits)
    dataset, table = records.dataset, records.rows.table
    fields: dict[str, Any] = dict(dataset.fields)
    if output.labels.named and not has_ids(output.labels):
        output.labels = Labels.of(output.labels.names, first_id=1)
    changes = records.rows.changes(edits)
    if dataset.has("categories") and (edits.translated or edits.renumbered.any()):
        fields["categories"] = _categories(dataset, output.labels, edits.translated)
    if dataset.has("images") and edits.on_other_image.any():
        fields["images"] = _images(dataset, edits.images)
    if output.repeated.any() and "id" not in changes and (ids := table.columns().get("id")):
        first = max((key for key in ids if isinstance(key, int)), default=0) + 1
        changes["id"] = NewValues(output.repeated, list(range(first, first + output.repeated.sum())))
    fields["annotations"] = msgspec.Raw(table.rewritten(output.row, changes))
    return dataset.text.restored(msgspec.json.encode(fields))


def _categories(dataset: Dataset, labels: Labels, translated: bool) -> list[Any]:
    """The input's categories and any that it lacks, or those of a new vocabulary."""
    listed = [] if translated else msgspec.json.decode(dataset.fields["categories"])
    known = {as_id(category["id"]) for category in listed}
    pairs = zip(labels.ids, labels.names, strict=True)
    return listed + [{"id": key, "name": name} for key, name in pairs if key >= 0 and key not in known]


def _images(dataset: Dataset, images: Images) -> list[Any]:
    """The output's images, with all that the input says of those that it has."""
    listed = {image["id"]: image for image in msgspec.json.decode(dataset.fields["images"])}
    records = []
    for key, name, size in zip(images.ids, images.file_names, images.sizes.tolist(), strict=True):
        sides = {} if np.isnan(size).any() else {"width": round(size[0]), "height": round(size[1])}
        records.append(listed.get(key, {"id": key}) | ({"file_name": name} if name else {}) | sides)
    return records
