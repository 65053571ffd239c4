"""What detections and ground truth share: labelled boxes as parallel arrays, grouped by image."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from reopt.arrays import Bools, Floats, Ints, group_of, offsets_of, rows_of
from reopt.images import Images
from reopt.labels import Labels


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Boxes:
    """Image i owns rows `offsets[i]` to `offsets[i + 1]`, which keep the order that their file gave them."""

    images: Images
    labels: Labels
    offsets: Ints
    """int64, one more than there are images."""
    xywh: Floats
    """float64 rows × (left, top, width, height), in pixels."""
    label: Ints
    """int64 positions in `labels`."""
    origin: str = "the boxes"
    """What messages call these: usually the file's path."""

    COLUMNS: ClassVar[tuple[str, ...]] = ("xywh", "label")

    @classmethod
    def grouped(cls, image: Ints, *, images: Images, **fields: Any) -> Self:
        """Build from rows in any order; `image` holds each row's position in `images`."""
        boxes = cls(images=images, offsets=offsets_of(image, len(images)), **fields)
        if (image[1:] >= image[:-1]).all():
            return boxes
        return replace(boxes, **boxes._columns(np.argsort(image, kind="stable")))

    def __len__(self) -> int:
        return len(self.label)

    def __repr__(self) -> str:
        counts = f"{len(self):,} boxes, {len(self.images):,} images, {len(self.labels):,} labels"
        return f"<{type(self).__name__}: {counts}>"

    @cached_property
    def image(self) -> Ints:
        """Each row's position in `images`."""
        return group_of(self.offsets)

    @property
    def xyxy(self) -> Floats:
        """The boxes as pixel corners."""
        return np.hstack([self.xywh[:, :2], self.xywh[:, :2] + self.xywh[:, 2:]])

    @property
    def names(self) -> list[str]:
        """Each row's class name."""
        return [self.labels.names[position] for position in self.label.tolist()]

    def take_rows(self, rows: Ints | Bools) -> Self:
        """These rows, on the same images. Positions must run from one image to the next; they may repeat."""
        return replace(self, offsets=offsets_of(self.image[rows], len(self.images)), **self._columns(rows))

    def take_images(self, chosen: Ints) -> Self:
        """The images at these positions, with their rows."""
        rows, offsets = rows_of(self.offsets, chosen)
        return replace(self, images=self.images.take(chosen), offsets=offsets, **self._columns(rows))

    def _columns(self, rows: Ints | Bools) -> dict[str, Any]:
        return {name: column[rows] for name in self.COLUMNS if (column := getattr(self, name)) is not None}
