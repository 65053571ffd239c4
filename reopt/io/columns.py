"""Which columns of a table hold the image, the class, the box and the score."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from reopt.data.geometry import from_centres, from_corners
from reopt.data.images import Images
from reopt.data.joining.classes import unnumbered
from reopt.data.labels import Labels, Numbering
from reopt.io.parsed import Edits, Parsed
from reopt.io.table import Change, Key, Table, as_key, distinct, distinct_ids, merged
from reopt.io.tables.sheet import column_key
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError
from reopt.support.limits import refuse_many_labels

IMAGE_IDS = ("image_id", "image", "img_id")
FILE_NAMES = ("file_name", "image_name", "image_path")
CLASS_IDS = ("category_id", "class_id", "label_id")
CLASS_NAMES = ("category_name", "class_name", "label_name")
CLASSES = ("label", "class", "category", "cls", "name")
"""Titles that may stand over names or over ids."""
SCORES = ("score", "confidence", "conf", "probability")
FLAGS = ("area", "iscrowd", "difficult", "ignore")


_PLACES: dict[str, Callable[[Floats], Floats]] = {
    **dict.fromkeys(("x y", "left top", "xmin ymin", "bbox_x bbox_y"), np.asarray),
    **dict.fromkeys(("x_center y_center", "center_x center_y", "cx cy"), from_centres),
}
BOXES: dict[str, Callable[[Floats], Floats]] = {
    "bbox": np.asarray,
    "xywh": np.asarray,
    "xyxy": from_corners,
    "xmin ymin xmax ymax": from_corners,
    "x1 y1 x2 y2": from_corners,
    "x0 y0 x1 y1": from_corners,
    "left top right bottom": from_corners,
    **{
        f"{place} {size}": convert
        for place, convert in _PLACES.items()
        for size in ("bbox_width bbox_height", "bbox_w bbox_h", "w h", "width height")
    },
}
_KNOWN = {
    column_key(title) for title in (*IMAGE_IDS, *FILE_NAMES, *CLASSES, *SCORES, *" ".join(BOXES).split())
}
_WHOLE_NUMBER = re.compile(r"(-?\d{1,18})([.,]0*)?")


def is_header(cells: list[str]) -> bool:
    """Whether a row looks like the titles of a table of boxes."""
    return len(_KNOWN.intersection(map(column_key, cells))) >= 2


@dataclass(frozen=True)
class TableRecords:
    """A table of detections, and the columns that re-scoring changes."""

    table: Table
    used: list[str]
    score: str
    class_id: str | None
    class_name: str | None

    def where(self, row: int) -> str:
        return self.table.where(row)

    def changes(self, edits: Edits) -> dict[str, Change]:
        """The cells that differ from the input's."""
        changes = {self.score: Change(edits.rescored, edits.score[edits.rescored])} if self.score else {}
        labels = edits.label[edits.relabelled].tolist()
        for column, values in ((self.class_id, edits.labels.ids), (self.class_name, edits.labels.names)):
            if column and labels:
                changes[column] = Change(edits.relabelled, [values[label] for label in labels])
        return changes if len(edits.row) else {}

    def rewritten(self, edits: Edits) -> bytes:
        return self.table.rewritten(edits.row, self.changes(edits))

    def extras(self) -> dict[str, list[Any]]:
        return {name: column for name, column in self.table.columns().items() if name not in self.used}


class _Titles:
    """A table's column titles, found in any case or spacing."""

    def __init__(self, table: Table, fallback: list[str]) -> None:
        self.table = table
        self.names = table.names or fallback
        self.keys = [column_key(name) for name in self.names]

    def all(self, *wanted: str) -> list[str]:
        keys = [key for key in map(column_key, wanted) if key in self.keys]
        for key in keys:
            if self.keys.count(key) > 1:
                title = self.names[self.keys.index(key)]
                raise InputError(self.table.origin, f"two columns are called `{title}`. Keep one.")
        return [self.names[self.keys.index(key)] for key in keys]

    def first(self, *wanted: str) -> str | None:
        return next(iter(self.all(*wanted)), None)

    def box(self) -> tuple[list[str], Callable[[Floats], Floats]]:
        for titles, convert in BOXES.items():
            if len(found := self.all(*titles.split())) == len(titles.split()):
                return found, convert
        raise self.lacks("box", "`bbox`, or `x, y, width, height`, or `xmin, ymin, xmax, ymax`")

    def lacks(self, what: str, titles: str) -> InputError:
        has = ", ".join(self.names[:12])[:200]
        return InputError(self.table.origin, f"has no {what}: its fields are {has}. It needs {titles}.")


def parse_table(table: Table, *, scored: bool) -> Parsed:
    """Read a row a box. In truth, a row with neither class nor box stands for an image without objects."""
    titles = _Titles(table, ["image_id", "category_id", "bbox", "score"])
    box, convert = titles.box()
    image_id, file_name = titles.first(*IMAGE_IDS), titles.first(*FILE_NAMES)
    classes = titles.all(*CLASS_IDS, *CLASS_NAMES, *CLASSES)
    score = titles.first(*SCORES)
    if not (image_id or file_name):
        raise titles.lacks("image", "`image_id` or `file_name`")
    if not classes:
        raise titles.lacks("class", "`category_id` or `label`")
    size = titles.all("image_width", "image_height")
    if not size and convert is from_corners and not titles.first("x", "y"):
        size = titles.all("width", "height")
    flags = {} if scored else {flag: titles.first(flag) or flag for flag in FLAGS}
    used = [name for name in (image_id, file_name, *classes[:1], *box, score) if name]
    width = 4 // len(box)
    table.prepare(
        dict.fromkeys([*used, score or "score", *classes, *size, *flags.values()], 1)
        | dict.fromkeys(box, width)
    )

    try:
        class_id, class_name, label, labels = _classes(table, titles, classes, scored)
    except InputError:
        # Beside `category_id`, a `label` that does not go with it means something else.
        if not (plain := titles.all(*CLASS_IDS, *CLASS_NAMES)) or plain == classes:
            raise
        class_id, class_name, label, labels = _classes(table, titles, plain, scored)
    blank = label < 0
    parts = [table.numbers(name, width, np.nan if blank.any() else None) for name in box]
    boxes = parts[0] if len(parts) == 1 else np.column_stack(parts)
    if blank.any() and len(rows := np.flatnonzero(blank & ~np.isnan(boxes).all(axis=1))):
        raise table.error(rows[0], f"`{classes[0]}` is empty. Give the box a class.")
    with np.errstate(invalid="ignore", over="ignore"):
        xywh = convert(boxes)
    image, images = _images(table, image_id, file_name, size)
    if (
        len(size) == 2
        and titles.first("width") in size
        and np.allclose(images.sizes[image], xywh[:, 2:], atol=1)
    ):
        images.sizes[:] = np.nan  # They were the sizes of the boxes.
    has_scores = bool(score) or (scored and not np.isnan(table.numbers("score", 1, np.nan)).all())
    return Parsed(
        has_scores=has_scores,
        images=images,
        image=image,
        labels=labels,
        label=label,
        classes=Numbering.IDS if not class_name else Numbering.NAMES_AND_IDS if class_id else Numbering.NAMES,
        xywh=xywh,
        lists_images=bool(blank.any()),
        score=None if not scored else table.numbers(score or "score") if has_scores else np.ones(len(table)),
        flags={flag: table.numbers(name, 1, np.nan if flag == "area" else 0) for flag, name in flags.items()},
        records=TableRecords(
            table, [*used, *filter(None, [class_id, class_name])], score or "", class_id, class_name
        ),
    )


def checked_keys(table: Table, name: str, *, blanks: bool = False) -> tuple[Ints, list[Any]]:
    """A column of whole numbers and text. With `blanks`, None stands for an empty cell."""
    codes, values = table.keys(name)
    if set(map(type, values)) <= {int, str} and "" not in values:
        return codes, values
    for position, value in enumerate(values):
        if as_key(value) is None and not (blanks and value in (None, "")):
            problem = "is missing" if value in (None, "") else f"is {str(value)[:40]}"
            raise table.error(
                int(np.argmax(codes == position)), f"`{name}` {problem}. It must be a whole number or text."
            )
    return merged(codes, values, as_key)


def as_id(key: Key | None) -> Key | None:
    """A class id as a number, even if it was saved as text. One that is too long for 64 bits is text."""
    if key is None:
        return None
    return int(whole[1]) if (whole := _WHOLE_NUMBER.fullmatch(str(key))) else str(key)


def _classes(
    table: Table, titles: _Titles, columns: list[str], scored: bool
) -> tuple[str | None, str | None, Ints, Labels]:
    """The columns of ids and of names, each row's label (-1 for none), and the labels."""
    found: dict[type, tuple[str, Ints, list[Any]]] = {}
    for column in columns:
        if len(found) == 2 or (
            found and column == titles.first("name") and columns[0] in titles.all(*CLASS_IDS)
        ):
            break  # Beside `category_id`, a `name` may be anything's.
        codes, keys = checked_keys(table, column, blanks=not scored)
        refuse_many_labels(len(keys), table.origin)
        numeric = all(not isinstance(as_id(key), str) for key in keys)
        if numeric and column not in titles.all(*CLASS_NAMES):
            found.setdefault(int, (column, *merged(codes, keys, as_id)))
        else:
            found.setdefault(
                str, (column, *merged(codes, keys, lambda key: key if key is None else str(key)))
            )
    column, label, keys = found.get(str) or found[int]
    ids: list[Any] = keys if str not in found else list(range(len(keys)))
    if len(found) == 2:
        id_column, id_codes, id_keys = found[int]
        code = _one_each(table, label, len(keys), id_codes, column, id_column)
        _one_each(table, id_codes, len(id_keys), label, id_column, column)
        ids = [id_keys[position] for position in code.tolist()]
    named = (i for i, key in enumerate(keys) if key is not None and ids[i] is not None)
    order = sorted(named, key=(ids if int in found else keys).__getitem__)
    if order != list(range(len(keys))):
        position = np.full(len(keys), -1)
        position[order] = np.arange(len(order))
        label = position[label]
    names = tuple(str(keys[i]) for i in order)
    labels = (
        Labels(names, tuple(ids[i] for i in order), named=str in found) if int in found else unnumbered(names)
    )
    return found[int][0] if int in found else None, column if str in found else None, label, labels


def _one_each(table: Table, group: Ints, groups: int, value: Ints, name: str, other: str) -> Ints:
    """The value that all rows of each group share."""
    shared = np.zeros(groups, np.int64)
    shared[group[::-1]] = value[::-1]
    if len(odd := np.flatnonzero(shared[group] != value)):
        raise table.error(odd[0], f"this `{name}` went with another `{other}` before. Make the two agree.")
    return shared


def _images(
    table: Table, image_id: str | None, file_name: str | None, size: list[str]
) -> tuple[Ints, Images]:
    image, ids = checked_keys(table, image_id or file_name or "")
    names = list(map(str, ids)) if file_name else [""] * len(ids)
    if image_id and file_name:
        # Ultralytics gives a.jpg and a.png one id, and folders may repeat a name: an image is the pair.
        name_codes, name_keys = checked_keys(table, file_name, blanks=True)
        image, pairs = distinct_ids(image * len(name_keys) + name_codes)
        names = [str(name_keys[pair % len(name_keys)] or "") for pair in pairs]
        ids = [ids[pair // len(name_keys)] for pair in pairs]
    elif len(set(map(type, ids))) > 1:
        recode, _ = distinct([str(key) for key in ids])
        image, ids = recode[image], [ids[i] for i in np.unique(recode, return_index=True)[1]]
        names = names[: len(ids)] if image_id else [str(key) for key in ids]
    sizes = np.full((len(ids), 2), np.nan)
    if len(size) == 2:
        given = np.column_stack([table.numbers(name, 1, np.nan) for name in size])
        sizes[image] = given
        if not np.array_equal(sizes[image], given, equal_nan=True):
            sizes[:] = np.nan  # Rows of one image disagree, so these are not its size.
    return image, Images(ids, names, sizes)
