"""Detections on their way into a file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reopt.data.detections import Detections, repeats
from reopt.data.joining.classes import has_ids
from reopt.data.labels import Numbering
from reopt.data.names import positions
from reopt.io.columns import TableRecords
from reopt.io.parsed import Edits, Parsed, Source
from reopt.support.arrays import Ints
from reopt.support.errors import InputError


@dataclass(frozen=True)
class Output:
    """What a format's `write` draws on."""

    detections: Detections

    @cached_property
    def parsed(self) -> Parsed | None:
        """The input, if it was a file."""
        source = self.detections.source
        return source.parsed if isinstance(source, Source) else None

    @cached_property
    def order(self) -> Ints:
        """The rows in input order, with second labels last."""
        row = self.detections.row
        return np.argsort(row + repeats(row) * (row.max(initial=0) + 1), kind="stable")

    @cached_property
    def edits(self) -> Edits:
        """How the rows differ from the input's."""
        boxes, parsed = self.detections, self.parsed
        assert parsed is not None and parsed.score is not None
        row, score, label = boxes.row[self.order], boxes.score[self.order], boxes.label[self.order]
        if parsed.classes is Numbering.NAMES:
            same = positions(parsed.labels.names, boxes.labels.names)
        else:
            position = {key: i for i, key in enumerate(boxes.labels.ids)}
            same = [position.get(key, -1) for key in parsed.labels.ids]
        was = np.array(same, np.int64)[parsed.label[row]]
        for new in np.unique(label[label != was]).tolist():
            if parsed.classes is not Numbering.NAMES and boxes.labels.ids[new] < 0:
                problem = f"a box became {boxes.labels.names[new]!r}, whose id is not known."
                raise InputError(boxes.origin, f"{problem} Give --labels with all the classes.")
        return Edits(row, score, label, boxes.labels, score != parsed.score[row], label != was)

    def json_objects(self, between: bytes) -> memoryview | None:
        """The input's own JSON objects, changed, if it has them and they need nothing around them."""
        from reopt.io.json_table import JsonTable

        records = self.parsed.records if self.parsed else None
        if not (isinstance(records, TableRecords) and isinstance(table := records.table, JsonTable)):
            return None
        if (
            not records.score
            or table.noun != "record"
            or (self.parsed and self.parsed.classes is Numbering.ULTRALYTICS)
        ):
            return None
        joined = table.joined(self.edits.row, records.changes(self.edits), between)
        indented = between == b"\n" and np.count_nonzero(np.asarray(joined) == ord("\n")) >= len(self.order)
        return (
            None if indented or not {"image_id", "category_id", "bbox", "score"} <= {*table.names} else joined
        )

    def columns(self, *, flat: bool = False) -> dict[str, list[Any]]:
        """COCO's fields, names where they are known, and the input's other columns. `flat` splits `bbox`."""
        boxes = self.detections
        image, label, xywh = boxes.image[self.order], boxes.label[self.order], boxes.xywh[self.order]

        def each(values: Any, rows: Ints) -> list[Any]:
            return list(map(values.__getitem__, rows.tolist()))

        columns = {"image_id": each(boxes.images.ids, image)}
        if any(boxes.images.file_names):
            columns["file_name"] = each(boxes.images.file_names, image)
        if has_ids(boxes.labels) or not boxes.labels.named:
            columns["category_id"] = each(boxes.labels.ids, label)
        if boxes.labels.named:
            columns["category_name"] = each(boxes.labels.names, label)
        if flat:
            columns |= dict(zip(("x", "y", "width", "height"), xywh.T.tolist(), strict=True))
        else:
            columns["bbox"] = xywh.tolist()
        columns["score"] = boxes.score[self.order].tolist()
        for name, values in (self.parsed.records.extras() if self.parsed else {}).items():
            columns[f"input_{name}" if name in columns else name] = each(values, boxes.row[self.order])
        return columns

    def records(self) -> list[dict[str, Any]]:
        """`columns` as an object a row."""
        columns = self.columns()
        rows = zip(*columns.values(), strict=True)
        return [
            {name: value for name, value in zip(columns, row, strict=True) if value is not None}
            for row in rows
        ]
