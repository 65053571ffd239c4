"""Detections on their way into a file: their rows in order, and how each differs from its record."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from reopt.data.detections import Detections, repeats
from reopt.data.geometry import Convention
from reopt.data.images import Images
from reopt.data.joining.classes import has_ids
from reopt.data.joining.images import picture_stem
from reopt.io.parsed import Source
from reopt.support.arrays import Bools, Ints
from reopt.support.errors import InputError

_DECIMALS = 10
"""Enough for a fraction of any picture, and few enough to drop the noise of converting a box."""


def each(values: Sequence[Any], positions: Ints) -> list[Any]:
    """The values at these positions."""
    return list(map(values.__getitem__, positions.tolist()))


class Output:
    """The columns in the order of writing: the input's, with second labels last."""

    def __init__(self, detections: Detections, path: Path) -> None:
        self.path, self.images, self.labels = path, detections.images, detections.labels
        self.source = detections.source if isinstance(detections.source, Source) else None
        last = detections.row.max(initial=-1)
        if self.source and last >= (records := len(self.source.parsed.image)):
            raise InputError(
                detections.origin,
                f"has {records:,} records, and a box has the `row` {last}. Give a new box the `row` of the "
                "record that it is to copy, or write all afresh: `replace(detections, source=None)`.",
            )
        repeated = repeats(detections.row)
        order = np.argsort(detections.row + repeated * (last + 1), kind="stable")
        self.repeated, self.row, self.image = repeated[order], detections.row[order], detections.image[order]
        self.label, self.score = detections.label[order], detections.score[order]
        self.xywh = detections.xywh.take(order, axis=0)
        self.extra = {name: column[order] for name, column in detections.extra.items()}
        self._probabilities, self._order = detections.probabilities, order

    @property
    def probabilities(self) -> np.ndarray | None:
        return None if self._probabilities is None else self._probabilities[self._order]

    def pixels(self) -> np.ndarray:
        """The boxes, for a format that has them in pixels."""
        if self.images.fractions and np.isnan(self.images.sizes[self.image]).any():
            raise InputError(self.path, "takes pixels, and not every image's size is known. Give --images.")
        return self.xywh

    def columns(self, *, flat: bool = False) -> dict[str, list[Any]]:
        """COCO's fields, names where they are known, and all other columns. `flat` splits `bbox`."""
        columns = {"image_id": each(self.images.ids, self.image)}
        if any(self.images.file_names):
            columns["file_name"] = each(self.images.file_names, self.image)
        if has_ids(self.labels) or not self.labels.named:
            columns["category_id"] = each(self.labels.ids, self.label)
        if self.labels.named:
            columns["category_name"] = each(self.labels.names, self.label)
        if flat:
            columns |= dict(zip(("x", "y", "width", "height"), self.pixels().T.tolist(), strict=True))
        else:
            columns["bbox"] = self.pixels().tolist()
        columns["score"] = self.score.tolist()
        self.refuse_extra_called(columns)
        for name, values in (self.source.parsed.records.other_columns() if self.source else {}).items():
            columns[f"input_{name}" if name in columns else name] = each(values, self.row)
        return columns | {name: column.tolist() for name, column in self.extra.items()}

    def refuse_extra_called(self, taken: Container[str]) -> None:
        """Raise if an extra column has the name of one that holds the image, class, box or score."""
        for name in self.extra:
            if name in taken:
                raise InputError(self.path, f"has its own use for `{name}`. Rename that column of `extra`.")

    def refuse_extra(self, title: str, allowed: str = "") -> None:
        """Raise if there is an extra column, for a format that has no place for one."""
        for name in sorted(self.extra.keys() - {allowed}):
            raise InputError(self.path, f"{title} has no place for `{name}`. End the name in .json or .csv.")


class Edits:
    """Which rows differ from their records, column by column."""

    def __init__(self, output: Output, source: Source) -> None:
        self.output, self.source, self.parsed = output, source, source.parsed
        score = self.parsed.score
        self.rescored: Bools = output.score != (1 if score is None else score[output.row])
        self._scale = self.parsed.scale(output.images.sizes, output.image)
        self.moved: Bools = (output.xywh != self.parsed.xywh.take(output.row, axis=0) * self._scale).any(1)

    def boxes(self, convention: Convention | None = None) -> np.ndarray:
        """The moved rows' boxes, in the input's units and, unless another is given, its convention."""
        output = self.output
        if self.parsed.fractions and np.isnan(output.images.sizes[output.image[self.moved]]).any():
            raise InputError(
                output.path, "takes fractions, and not every image's size is known. Give --images."
            )
        xywh = (output.xywh / self._scale)[self.moved]
        return (convention or self.parsed.convention).from_xywh(xywh).round(_DECIMALS)

    @cached_property
    def renamed(self) -> Bools:
        """Rows whose class has another name."""
        return self._differ(self.output.labels.names, self.parsed.labels.names)

    @cached_property
    def renumbered(self) -> Bools:
        """Rows whose class has another id, which must then be known."""
        labels, changed = self.output.labels, self._differ(self.output.labels.ids, self.parsed.labels.ids)
        for new in np.unique(self.output.label[changed]).tolist():
            if labels.ids[new] < 0 and labels.named:
                problem = f"a box became {labels.names[new]!r}, whose id is not known."
                raise InputError(self.source.path, f"{problem} Give --labels with all the classes.")
        return changed

    def _differ(self, now: Sequence[Any], before: Sequence[Any]) -> Bools:
        position = {value: at for at, value in enumerate(now)}
        kept = np.array([position.get(value, -1) for value in before], np.int64)
        return np.asarray(kept[self.parsed.label[self.output.row]] != self.output.label)

    @cached_property
    def translated(self) -> bool:
        """Whether the labels are another vocabulary, rather than the input's with perhaps more classes."""
        before, now = self.source.labels, self.output.labels
        if before.named:
            return not {*zip(before.ids, before.names, strict=True)} <= {
                *zip(now.ids, now.names, strict=True)
            }
        # Of numbers alone, it can only be told by how many changed. No method relabels most rows.
        changed = self._differ(now.ids, self.parsed.labels.ids)
        return bool(2 * changed.sum() > len(changed) > 0)

    @cached_property
    def own_image(self) -> Ints:
        """Each image's position among the input's, or -1."""
        before, now = self.source.images, self.output.images
        position = {pair: at for at, pair in enumerate(zip(before.ids, before.file_names, strict=True))}
        return np.array(
            [position.get(pair, -1) for pair in zip(now.ids, now.file_names, strict=True)], np.int64
        )

    @cached_property
    def on_other_image(self) -> Bools:
        return np.asarray(self.own_image[self.output.image] != self.parsed.image[self.output.row])

    @cached_property
    def images(self) -> Images:
        """The output's images, called as the input calls them where it has them."""
        own, now = self.parsed.images, self.output.images
        ids, names = list(now.ids), list(now.file_names)
        by_stem = list(map(str, own.ids)) == list(map(picture_stem, self.source.images.file_names))
        for position, at in enumerate(self.own_image.tolist()):
            if at >= 0:
                ids[position], names[position] = own.ids[at], own.file_names[at]
            elif by_stem and names[position]:
                ids[position] = picture_stem(names[position])
        return replace(now, ids=ids, file_names=names)
