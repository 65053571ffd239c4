"""YOLO text: a file an image, with lines of class, centre and size as fractions, and perhaps confidence."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from reopt.data.geometry import CENTRE
from reopt.data.images import Images
from reopt.data.joining.images import match_images, stem_ids
from reopt.data.labels import Labels, Numbering
from reopt.io.folders import measured
from reopt.io.parsed import Parsed
from reopt.io.tables.table import as_id, distinct, distinct_ids
from reopt.io.text.line_files import LineFiles
from reopt.io.yolo.layout import (
    Layout,
    dataset_yaml,
    folder_layout,
    split_entries,
    split_layout,
)
from reopt.io.yolo.lines import shapes
from reopt.io.yolo.settings import read_yaml
from reopt.io.yolo.writing import Lines
from reopt.io.yolo.writing import rewrite as rewrite
from reopt.io.yolo.writing import write as write
from reopt.support.errors import InputError


def read_truth(path: Path, images: Images | None) -> Parsed:
    layout = split_layout(yaml, "val") if (yaml := dataset_yaml(path)) else folder_layout(path, truth=True)
    if not layout.files:
        raise InputError(
            path, "holds no label files. Give a folder of YOLO text, VOC XML or Cityscapes polygons."
        )
    if layout.pictures and (images is None or yaml):
        # A split is made of its own pictures, whatever else --images lists.
        images = measured(layout.picture_folder, layout.pictures) if images is None else _unmeasured(layout)
    return _on_pictures(_parse(layout, scored=False), images, path)


def read_background(path: Path, images: Images | None) -> Parsed:
    """The `train` split. Only counts are wanted, so its pictures are not opened."""
    layout = split_layout(yaml, "train") if (yaml := dataset_yaml(path)) else folder_layout(path, truth=True)
    return _on_pictures(_parse(layout, scored=False), _unmeasured(layout), path)


def has_background(path: Path) -> bool:
    """Whether this is a dataset with a `train` split that shares nothing with `val`."""
    settings = read_yaml(yaml) if (yaml := dataset_yaml(path)) else {}
    train, val = split_entries(settings, "train"), split_entries(settings, "val")
    if not yaml or not train or any(entry in val for entry in train):
        return False
    try:
        return bool(split_layout(yaml, "train").files)
    except InputError:
        return False  # Often only the `val` split is at hand.


def read_detections(path: Path, images: Images | None) -> Parsed:
    if not path.is_dir():
        raise InputError(path, "describes a dataset. For YOLO detections, give their folder of text files.")
    layout = folder_layout(path, truth=False)
    parsed = _parse(layout, scored=True)
    if images is None and layout.pictures:
        return replace(parsed, pictures=measured(layout.picture_folder, layout.pictures))
    return parsed


def _unmeasured(layout: Layout) -> Images:
    sizes = np.full((len(layout.pictures), 2), np.nan)
    return Images(stem_ids(layout.pictures), layout.pictures, sizes, layout.picture_folder)


def _on_pictures(parsed: Parsed, pictures: Images | None, path: Path) -> Parsed:
    """The pictures define the set, since an image without objects has no file."""
    if not pictures:
        return parsed
    found = match_images(parsed.images, pictures, str(path))
    if len(lost := np.flatnonzero(found[parsed.image] < 0)):
        problem = f"{(found < 0).sum():,} label files have no picture, like this one. Add or remove them."
        raise InputError(path, problem, parsed.records.where(lost[0]))
    return replace(parsed, images=pictures, image=found[parsed.image])


def _parse(layout: Layout, *, scored: bool) -> Parsed:
    files = LineFiles(layout.folder, layout.files)
    words, numbers, starts = files.cells()
    codes, spelled = distinct(words)
    ids = [as_id(word) for word in spelled]
    for code, key in enumerate(ids):
        if not isinstance(key, int) or key < 0 or (layout.labels and key not in layout.labels.ids):
            known = "one of the dataset's class indices" if layout.labels else "a class index, from 0"
            raise files.error(
                int(np.argmax(codes == code)), f"a line must start with {known}, not {str(key)[:40]!r}."
            )
    label, used = distinct_ids(np.array(ids, np.int64)[codes])
    labels = Labels(tuple(map(str, used)), tuple(used), named=False, numbering=Numbering.INDICES)
    if layout.labels:
        label, labels = (
            np.array([layout.labels.ids.index(key) for key in used], np.int64)[label],
            layout.labels,
        )
    with np.errstate(invalid="ignore", over="ignore"):
        found = shapes(files, numbers, starts, scored, None)
    stems = [name[: -len(".txt")] for name in layout.files]
    return Parsed(
        images=Images(stem_ids(stems), stems, np.full((len(stems), 2), np.nan)),
        image=files.file,
        labels=labels,
        label=label,
        xywh=found.xywh,
        convention=CENTRE,
        fractions=True,
        score=numbers[starts[:-1] + found.length] if scored else None,
        records=Lines(files, found),
    )
