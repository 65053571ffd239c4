"""A table of detections, and the cells in which its new rows differ."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from reopt.data.joining.classes import has_ids
from reopt.io.output import Edits, each
from reopt.io.parsed import Records
from reopt.io.tables.table import NewValues, Table
from reopt.io.tables.titles import BoxColumns, Titles
from reopt.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class TableRecords(Records):
    """The table, and the titles of the columns that were read."""

    table: Table
    image_id: str | None
    file_name: str | None
    size: list[str]
    class_id: str | None
    class_name: str | None
    box: BoxColumns
    score: str
    codes: dict[str, str] = field(default_factory=dict)
    """What the file writes for a class, where that is not its name."""

    def where(self, row: int) -> str:
        return self.table.where(row)

    @cached_property
    def boxes(self) -> list[BoxColumns]:
        """The box's columns, and any others that hold the same box in another way."""
        same = [self.box]
        for other in Titles(self.table).boxes():
            with suppress(InputError):
                if other != self.box:
                    self.table.prepare([self.image_id or self.file_name or ""], other.widths)
                    if np.allclose(other.read(self.table), self.box.read(self.table), rtol=0.01, atol=1):
                        same.append(other)
        return same

    @property
    def _used(self) -> set[str]:
        names = (self.image_id, self.file_name, self.class_id, self.class_name, self.score)
        return {*filter(None, names), *(name for box in self.boxes for name in box.names)}

    def other_columns(self) -> dict[str, list[Any]]:
        used = self._used
        return {name: column for name, column in self.table.columns().items() if name not in used}

    def changes(self, edits: Edits) -> dict[str, NewValues | None]:
        """The cells that differ from the input's."""
        output, every = edits.output, np.ones(len(edits.output.row), bool)
        # Where no row had a score, all get one.
        rescored = every if edits.parsed.score is None and edits.rescored.any() else edits.rescored
        changes = {self.score: NewValues(rescored, output.score[rescored]), **self._class_changes(edits)}
        for box in reversed(self.boxes) if edits.moved.any() else ():
            numbers = edits.boxes(box.convention)
            for name, values in zip(box.names, numbers.T if len(box.names) > 1 else [numbers], strict=True):
                changes[name] = NewValues(edits.moved, values)
        if (moved := edits.on_other_image).any():
            images, image = edits.images, output.image[moved]
            names = [name or key for key, name in zip(images.ids, images.file_names, strict=True)]
            sides = [
                [None if np.isnan(side) else side for side in sides] for sides in images.sizes.T.tolist()
            ]
            columns: list[tuple[str | None, list[Any]]] = [
                (self.image_id, images.ids),
                (self.file_name, names),
                *zip(self.size, sides, strict=False),
            ]
            changes |= {name: NewValues(moved, each(values, image)) for name, values in columns if name}
        if output.extra:
            output.refuse_extra_called(self._used)
        changes |= {name: NewValues(every, column.tolist()) for name, column in output.extra.items()}
        return {name: change for name, change in changes.items() if not change or change.where.any()}

    def _class_changes(self, edits: Edits) -> dict[str, NewValues | None]:
        labels, label = edits.output.labels, edits.output.label
        changes: dict[str, NewValues | None] = {}
        if self.class_id and labels.named and not has_ids(labels):
            name = self.class_name or "category_name"
            return {self.class_id: None, name: NewValues(label >= 0, each(labels.names, label))}
        if self.class_id:
            changes[self.class_id] = NewValues(edits.renumbered, each(labels.ids, label[edits.renumbered]))
        elif edits.translated and has_ids(labels):
            changes["category_id"] = NewValues(label >= 0, each(labels.ids, label))
        if self.class_name:
            if self.codes and edits.translated:
                return changes | {self.class_name: NewValues(label >= 0, each(labels.names, label))}
            names = [self.codes.get(name, name) for name in labels.names]
            changes[self.class_name] = NewValues(edits.renamed, each(names, label[edits.renamed]))
        return changes


def rewrite(edits: Edits) -> bytes:
    """The `rewrite` of every table's format."""
    records = edits.parsed.records
    assert isinstance(records, TableRecords)
    return records.table.rewritten(edits.output.row, records.changes(edits))
