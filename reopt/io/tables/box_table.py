"""Reading a table with a row a box."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from reopt.data.geometry import CORNERS
from reopt.data.images import Images
from reopt.data.joining.classes import only_names
from reopt.data.labels import Labels, Numbering
from reopt.io.parsed import Parsed
from reopt.io.tables.records import TableRecords
from reopt.io.tables.table import Table, as_id, distinct, distinct_ids, merged
from reopt.io.tables.titles import CLASS_IDS, CLASS_NAMES, CLASSES, FILE_NAMES, IMAGE_IDS, SCORES, Titles
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError
from reopt.support.limits import refuse_many_labels

_FLAGS = ("area", "iscrowd", "difficult", "ignore")
_OTHER_TITLES = {"iscrowd": ["is_group_of"]}


def parse_table(table: Table, *, truth: bool) -> Parsed:
    """Read a row a box. In truth, a row with neither class nor box stands for an image without objects."""
    titles = Titles(table)
    box = next(titles.boxes(), None)
    image_id, file_name = titles.first(*IMAGE_IDS), titles.first(*FILE_NAMES)
    classes = titles.all(*CLASS_IDS, *CLASS_NAMES, *CLASSES)
    if not box:
        raise titles.lacks("box", "`bbox`, or `x, y, width, height`, or `xmin, ymin, xmax, ymax`")
    if not (image_id or file_name):
        raise titles.lacks("image", "`image_id` or `file_name`")
    if not classes:
        raise titles.lacks("class", "`category_id` or `label`")
    score = titles.first(*SCORES) or "score"
    size = titles.all("image_width", "image_height")
    if not size and box.convention is CORNERS and not titles.first("x", "y", "x_center", "center_x", "cx"):
        size = titles.all("width", "height")
    size = size if len(size) == 2 else []
    flags = {flag: titles.first(flag, *_OTHER_TITLES.get(flag, ())) or flag for flag in _FLAGS if truth}
    keys = [*filter(None, (image_id, file_name)), *classes]
    table.prepare(keys, dict.fromkeys([score, *size, *flags.values()], 1) | box.widths)

    try:
        class_id, class_name, label, labels = _classes(table, titles, classes, truth)
    except InputError:
        # Beside `category_id`, a `label` that does not go with it means something else.
        if not (plain := titles.all(*CLASS_IDS, *CLASS_NAMES)) or plain == classes:
            raise
        class_id, class_name, label, labels = _classes(table, titles, plain, truth)
    blank = label < 0
    xywh = box.read(table, np.nan if blank.any() else None)
    if blank.any() and len(rows := np.flatnonzero(blank & ~np.isnan(xywh).all(axis=1))):
        raise table.error(rows[0], f"`{classes[0]}` is empty. Give the box a class.")
    image, images = _images(table, image_id, file_name, size)
    if titles.first("width") in size and np.allclose(images.sizes[image], xywh[:, 2:], atol=1):
        images = replace(images, sizes=images.sizes * np.nan)  # They were the sizes of the boxes.
    return Parsed(
        images=images,
        image=image,
        labels=labels,
        label=label,
        xywh=xywh,
        convention=box.convention,
        has_titles=True,
        lists_images=bool(blank.any()),
        score=_scores(table, titles, score, truth),
        flags={flag: table.numbers(name, 1, np.nan if flag == "area" else 0) for flag, name in flags.items()},
        records=TableRecords(
            table=table,
            image_id=image_id,
            file_name=file_name,
            size=[] if np.isnan(images.sizes).all() else size,
            class_id=class_id,
            class_name=class_name,
            box=box,
            score=score,
        ),
    )


def _scores(table: Table, titles: Titles, score: str, truth: bool) -> Floats | None:
    """None if no row has one. Those of truth only show that it may be detections in the wrong place."""
    if truth:
        with suppress(InputError):
            return None if table.is_blank(score) else table.numbers(score, 1, 1)
        return None
    if not len(table) or not table.is_blank(score):
        return table.numbers(score)
    for title in titles.names:
        if title != score and re.search("score|conf|prob", title, re.IGNORECASE):
            raise InputError(
                table.origin, f"has no `score`. If `{title}` is it, call it that; if not, remove it."
            )
    return None


def _classes(
    table: Table, titles: Titles, columns: list[str], truth: bool
) -> tuple[str | None, str | None, Ints, Labels]:
    """The columns of ids and of names, each row's label (-1 for none), and the labels."""
    found: dict[type, tuple[str, Ints, list[Any]]] = {}
    for column in columns:
        if len(found) == 2 or (
            found and column == titles.first("name") and columns[0] in titles.all(*CLASS_IDS)
        ):
            break  # Beside `category_id`, a `name` may be anything's.
        codes, keys = table.checked_keys(column, blanks=truth)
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
    numbering = Numbering.NAMES_AND_IDS if str in found else Numbering.IDS
    labels = (
        Labels(names, tuple(ids[i] for i in order), str in found, numbering)
        if int in found
        else only_names(names)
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
    image, ids = table.checked_keys(image_id or file_name or "")
    names = list(map(str, ids)) if file_name else [""] * len(ids)
    if image_id and file_name:
        # Ultralytics gives a.jpg and a.png one id, and folders may repeat a name: an image is the pair.
        name_codes, name_keys = table.checked_keys(file_name, blanks=True)
        image, pairs = distinct_ids(image * len(name_keys) + name_codes)
        names = [str(name_keys[pair % len(name_keys)] or "") for pair in pairs]
        ids = [ids[pair // len(name_keys)] for pair in pairs]
    elif len(set(map(type, ids))) > 1:
        recode, _ = distinct([str(key) for key in ids])
        image, ids = recode[image], [ids[i] for i in np.unique(recode, return_index=True)[1]]
        names = names[: len(ids)] if image_id else [str(key) for key in ids]
    sizes = np.full((len(ids), 2), np.nan)
    if size:
        given = np.column_stack([table.numbers(name, 1, np.nan) for name in size])
        sizes[image] = given
        if not np.array_equal(sizes[image], given, equal_nan=True):
            sizes[:] = np.nan  # Rows of one image disagree, so these are not its size.
    return image, Images(ids, names, sizes)
