"""What detections and ground truth share: labelled boxes as parallel arrays, grouped by image."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from reopt.data.columns import as_column, as_positions, frozen, refuse_outside, refuse_unusable
from reopt.data.geometry import to_corners
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.support.arrays import Floats, Ints, group_of, offsets_of, rows_of
from reopt.support.errors import InputError

Selection = ArrayLike | slice
"""A mask, positions in any order, one position or a slice."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Boxes:
    """Image i owns rows `offsets[i]` to `offsets[i + 1]`.

    Compiled code trusts these arrays, so they are checked here and are read-only afterwards.
    To change a column, use `dataclasses.replace`.
    """

    images: Images
    labels: Labels
    offsets: Ints
    """int64, one more than there are images."""
    xywh: Floats
    """float64 rows × (left, top, width, height), in pixels."""
    label: Ints
    """int64 positions in `labels`."""
    extra: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Further columns by name, such as track ids. They follow their rows."""
    origin: str = "the boxes"
    """What messages call these: usually the file's path."""

    COLUMNS: ClassVar[dict[str, type]] = {"label": np.int64, "xywh": np.float64}
    """The fields that have an entry for each row, and their types."""

    def __post_init__(self) -> None:
        offsets = self._checked_offsets()
        rows = int(offsets[-1])
        object.__setattr__(self, "offsets", offsets)
        for name, kind in self.COLUMNS.items():
            if (given := getattr(self, name)) is not None or name != "probabilities":
                column = as_column(given, kind, (rows, *self._cell_shape(name)), name, self.origin)
                object.__setattr__(self, name, column)
        extra = {name: self._checked_extra(name, given, rows) for name, given in self.extra.items()}
        object.__setattr__(self, "extra", extra)
        refuse_outside(self.label, len(self.labels), "label", self.origin)
        refuse_unusable(self.xywh, "box", self.origin)

    def _cell_shape(self, name: str) -> tuple[int, ...]:
        return (4,) if name == "xywh" else (len(self.labels),) if name == "probabilities" else ()

    def _checked_offsets(self) -> Ints:
        offsets = as_column(self.offsets, np.int64, (len(self.images) + 1,), "offsets", self.origin)
        if offsets[0] != 0 or (offsets[-1] < 0 if len(offsets) == 2 else (offsets[1:] < offsets[:-1]).any()):
            raise InputError(self.origin, "`offsets` must start at 0 and never fall. See `grouped`.")
        return offsets

    def _checked_extra(self, name: str, given: Any, rows: int) -> np.ndarray:
        return as_column(given, None, (rows, *np.shape(given)[1:]), f"extra[{name!r}]", self.origin)

    @classmethod
    def grouped(cls, image: ArrayLike, *, images: Images, **given: Any) -> Self:
        """Build from rows in any order; `image` holds each row's position in `images`."""
        origin = given.get("origin", cls.origin)
        image = as_column(image, np.int64, np.shape(image)[:1], "image", origin)
        refuse_outside(image, len(images), "image", origin)
        boxes = cls(images=images, offsets=offsets_of(image, len(images)), **given)
        if len(images) == 1 or (image[1:] >= image[:-1]).all():
            return boxes
        return replace(boxes, **boxes._columns(np.argsort(image, kind="stable")))

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Selection) -> Self:
        return self.take_rows(rows)

    __iter__ = None  # A row alone is not a useful object. Use the columns.

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle makes arrays writable again, so a copy goes through the checks.
        return _rebuilt, (type(self), {each.name: getattr(self, each.name) for each in fields(self)})

    def __repr__(self) -> str:
        counts = f"{len(self):,} boxes, {len(self.images):,} images, {len(self.labels):,} labels"
        return f"<{type(self).__name__}: {counts}>"

    @cached_property
    def image(self) -> Ints:
        """Each row's position in `images`."""
        return frozen(group_of(self.offsets))

    @property
    def xyxy(self) -> Floats:
        """The boxes as pixel corners."""
        return to_corners(self.xywh)

    @property
    def names(self) -> list[str]:
        """Each row's class name."""
        return [self.labels.names[position] for position in self.label.tolist()]

    def take_rows(self, rows: Selection) -> Self:
        """These rows, which may repeat. Each stays on its image, and within an image they have this order."""
        rows = as_positions(rows, len(self), "rows", self.origin)
        image = self.image[rows]
        if (image[1:] < image[:-1]).any():
            rows = rows[np.argsort(image, kind="stable")]
        return replace(self, offsets=offsets_of(image, len(self.images)), **self._columns(rows))

    def take_images(self, chosen: Selection) -> Self:
        """These images, in this order, with their rows."""
        chosen = as_positions(chosen, len(self.images), "images", self.origin)
        rows, offsets = rows_of(self.offsets, chosen)
        return replace(self, images=self.images.take(chosen), offsets=offsets, **self._columns(rows))

    def on_images(self, images: Images, found: Ints) -> Self:
        """The rows on another list of images, where its own stand at `found`. One at -1 must have no row."""
        known = np.flatnonzero(found >= 0)
        offsets = np.zeros(len(images) + 1, np.int64)
        offsets[found[known] + 1] = np.diff(self.offsets)[known]
        ordered = (
            self.take_images(known[np.argsort(found[known])]) if (np.diff(found[known]) < 0).any() else self
        )
        return replace(ordered, images=images, offsets=offsets.cumsum())

    def _columns(self, rows: Ints) -> dict[str, Any]:
        columns = ((name, getattr(self, name)) for name in self.COLUMNS)
        taken = {name: frozen(column.take(rows, axis=0)) for name, column in columns if column is not None}
        return {**taken, "extra": {name: frozen(column[rows]) for name, column in self.extra.items()}}


def _rebuilt(kind: type[Boxes], given: dict[str, Any]) -> Boxes:
    return kind(**given)
