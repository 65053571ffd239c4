"""The titles that tables give the image, the class, the box and the score."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reopt.data.geometry import CENTRE, CORNERS, TOP_LEFT, Convention
from reopt.io.tables.sheet import column_key
from reopt.io.tables.table import Table
from reopt.support.arrays import Floats
from reopt.support.errors import InputError

IMAGE_IDS = ("image_id", "image", "img_id")
FILE_NAMES = ("file_name", "image_name", "image_path")
CLASS_IDS = ("category_id", "class_id", "label_id")
CLASS_NAMES = ("category_name", "class_name", "label_name")
CLASSES = ("label", "class", "category", "cls", "name")
"""Titles that may stand over names or over ids."""
SCORES = ("score", "confidence", "conf", "probability")

_SIZES = ("bbox_width bbox_height", "bbox_w bbox_h", "w h", "width height")
_BOXES = [
    ("bbox", TOP_LEFT),
    ("xyxy", CORNERS),
    *((titles, CORNERS) for titles in ("xmin ymin xmax ymax", "x1 y1 x2 y2", "x0 y0 x1 y1")),
    ("left top right bottom", CORNERS),
    *((f"{at} {size}", TOP_LEFT) for at in ("left top", "xmin ymin", "bbox_x bbox_y") for size in _SIZES),
    ("cxcywh", CENTRE),
    *(
        (f"{at} {size}", CENTRE)
        for at in ("x_center y_center", "center_x center_y", "cx cy")
        for size in _SIZES
    ),
    # Some programs mean the centre by these, so they count only where no title says more.
    *(
        (titles, way)
        for titles in ("xywh", *(f"x y {size}" for size in _SIZES))
        for way in (TOP_LEFT, CENTRE)
    ),
]
_KNOWN = {
    column_key(title)
    for titles in (*IMAGE_IDS, *FILE_NAMES, *CLASSES, *SCORES, *(titles for titles, _ in _BOXES))
    for title in titles.split()
}


def is_header(cells: list[str]) -> bool:
    """Whether a row looks like the titles of a table of boxes."""
    return len(_KNOWN.intersection(map(column_key, cells))) >= 2


@dataclass(frozen=True)
class BoxColumns:
    """One column of lists, or four of numbers."""

    names: list[str]
    convention: Convention

    @property
    def widths(self) -> dict[str, int]:
        return dict.fromkeys(self.names, 4 // len(self.names))

    def read(self, table: Table, default: float | None = None) -> Floats:
        """The boxes as left, top, width and height."""
        parts = [table.numbers(name, width, default) for name, width in self.widths.items()]
        with np.errstate(invalid="ignore", over="ignore"):
            return self.convention.to_xywh(parts[0] if len(parts) == 1 else np.column_stack(parts))


class Titles:
    """A table's column titles, found in any case or spacing."""

    def __init__(self, table: Table) -> None:
        self.origin = table.origin
        self.names = table.names or ["image_id", "category_id", "bbox", "score"]
        self._keys = [column_key(name) for name in self.names]

    def all(self, *wanted: str) -> list[str]:
        """Those of the titles that the table has, as it spells them."""
        keys = [key for key in map(column_key, wanted) if key in self._keys]
        for key in keys:
            if self._keys.count(key) > 1:
                title = self.names[self._keys.index(key)]
                raise InputError(self.origin, f"two columns are called `{title}`. Keep one.")
        return [self.names[self._keys.index(key)] for key in keys]

    def first(self, *wanted: str) -> str | None:
        return next(iter(self.all(*wanted)), None)

    def boxes(self) -> Iterator[BoxColumns]:
        """Every way to find a box among the columns, the surest first."""
        for titles, convention in _BOXES:
            if len(found := self.all(*titles.split())) == len(titles.split()):
                yield BoxColumns(found, convention)

    def lacks(self, what: str, titles: str) -> InputError:
        has = ", ".join(self.names[:12])[:200]
        return InputError(self.origin, f"has no {what}: its fields are {has}. It needs {titles}.")
