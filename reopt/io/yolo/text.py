"""YOLO text: a file an image, with lines of class, centre and size as fractions, and perhaps confidence."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from reopt.data.geometry import CENTRE
from reopt.data.images import Images
from reopt.data.joining.images import PICTURE, stem_ids
from reopt.data.labels import Labels, Numbering
from reopt.io.folders import measured, unmeasured
from reopt.io.parsed import Parsed
from reopt.io.tables.table import as_id, distinct, distinct_ids
from reopt.io.text.line_files import LineFiles
from reopt.io.yolo.layout import Layout, declared_around, folder_layout, paired_layout, split_layout
from reopt.io.yolo.lines import shapes
from reopt.io.yolo.settings import find_settings
from reopt.io.yolo.writing import Lines
from reopt.io.yolo.writing import rewrite as rewrite
from reopt.io.yolo.writing import write as write
from reopt.support.arrays import Ints
from reopt.support.errors import InputError
from reopt.support.wording import counted

log = logging.getLogger(__name__)


def read_truth(path: Path, images: Images | None) -> Parsed:
    return _truth(path, "val", measure=images is None)


def read_background(path: Path, images: Images | None) -> Parsed:
    """The `train` split. Only counts are wanted, so its pictures are not opened."""
    return _truth(path, "train", measure=False)


def _truth(path: Path, split: str, *, measure: bool) -> Parsed:
    """The pictures define the set, since an image without objects has no file."""
    declared: tuple[Labels | None, int | None]
    if settings := find_settings(path):
        if split not in settings.splits:
            if len(settings.splits) != 1:
                raise InputError(
                    settings.file, f"has no `{split}` split. Add it, or give a folder of label files."
                )
            (split,) = settings.splits
            log.info("%s has one split, `%s`, so that is read.", settings.file, split)
        layout, declared = split_layout(settings, split), (settings.labels, settings.keypoints)
    else:
        layout, declared = folder_layout(path), declared_around(path, above=True)
        if measure or split == "train":  # Otherwise `--images` defines the set.
            layout = paired_layout(layout)
    if not layout.files:
        raise InputError(
            path, "holds no label files. Give a folder of YOLO or KITTI text, VOC XML or Cityscapes polygons."
        )
    parsed = _parse(layout, *declared, scored=False)
    # A list may name pictures that are not at hand.
    at_hand = measure and layout.pictures and (layout.picture_folder / layout.pictures[0]).is_file()
    pictures = (measured if at_hand else unmeasured)(layout.picture_folder, layout.pictures)
    if layout.owners is None:
        return replace(parsed, lists_images=False, pictures=pictures or None)
    return replace(parsed, images=pictures, image=np.array(layout.owners)[parsed.image])


def has_background(path: Path) -> bool:
    """Whether this is a dataset with a `train` split that shares nothing with `val`."""
    settings = find_settings(path)
    train, val = (settings.splits.get(split, []) if settings else [] for split in ("train", "val"))
    if not settings or not train or not val or set(train) & set(val):
        return False
    try:
        return bool(split_layout(settings, "train").files)
    except InputError:
        return False  # Often only the `val` split is at hand.


def read_detections(path: Path, images: Images | None) -> Parsed:
    if not path.is_dir():
        raise InputError(
            path, "describes a dataset. The truth goes first, then the detections' folder of text files."
        )
    layout = folder_layout(path)
    parsed = _parse(layout, *declared_around(path, above=False), scored=True)
    if images is not None:
        return parsed
    folder, pictures = layout.picture_folder, layout.pictures
    if not pictures and path.resolve().name == "labels":  # `yolo predict` saves them just above.
        folder = path.resolve().parent
        pictures = sorted(filter(PICTURE.search, (file.name for file in folder.iterdir())))
    return replace(parsed, pictures=measured(folder, pictures) or None)


def _parse(layout: Layout, declared: Labels | None, keypoints: int | None, *, scored: bool) -> Parsed:
    files = LineFiles(layout.folder, layout.files)
    words, numbers, starts = files.cells()
    labels, label = _classes(files, words, declared)
    with np.errstate(invalid="ignore", over="ignore"):
        found = shapes(files, numbers, starts, scored, keypoints)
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


def _classes(files: LineFiles, words: list[str], declared: Labels | None) -> tuple[Labels, Ints]:
    codes, spelled = distinct(words)
    ids = [as_id(word) for word in spelled]
    position = {key: at for at, key in enumerate(declared.ids if declared else ())}
    for code, key in enumerate(ids):
        if not isinstance(key, int) or key < 0:
            problem = f"a line must start with a class index, from 0, not {str(key)[:40]!r}."
        elif declared and key not in position:
            listed = counted(len(declared), "class")
            problem = f"the dataset lists {listed}, and {key} is not among them. Add it there."
        else:
            continue
        raise files.error(int(np.argmax(codes == code)), problem)
    label, used = distinct_ids(np.array(ids, np.int64)[codes])
    if declared:
        return declared, np.array([position[key] for key in used], np.int64)[label]
    return Labels(tuple(map(str, used)), tuple(used), False, Numbering.INDICES), label
