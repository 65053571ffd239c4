"""YOLO text: a file an image, with lines of class, centre and size as fractions, and perhaps confidence."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reopt.data.geometry import from_centres, from_corners
from reopt.data.images import Images
from reopt.data.joining.classes import has_ids, is_unlisted
from reopt.data.joining.images import described_by, match_images, picture_stem, stem_ids
from reopt.data.labels import Labels, Numbering
from reopt.io.columns import as_id
from reopt.io.label_files import read_yaml
from reopt.io.line_files import LineFiles, as_files
from reopt.io.output import Output
from reopt.io.parsed import Edits, Parsed
from reopt.io.pictures import measured
from reopt.io.table import distinct, distinct_ids
from reopt.io.yolo_layout import (
    NAME_LISTS,
    Layout,
    dataset_yaml,
    folder_layout,
    split_entries,
    split_layout,
)
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError


@dataclass(frozen=True)
class _Lines:
    files: LineFiles
    score_cell: int
    """Counted from the end of a line."""
    labels: Labels | None

    def where(self, row: int) -> str:
        return self.files.where(row)

    def rewritten(self, edits: Edits) -> dict[str, bytes]:
        def line(row: int, score: float, label: int, changed: bool) -> str:
            if not changed:
                return self.files.lines[row]
            cells = self.files.lines[row].split()
            cells[0], cells[self.score_cell] = str(edits.labels.ids[label]), repr(score)
            return " ".join(cells)

        columns = (edits.row, edits.score, edits.label, edits.rescored | edits.relabelled)
        lines = map(line, *(column.tolist() for column in columns))
        files = as_files(self.files.names, self.files.file[edits.row], lines, self.files.folder)
        return files | (_name_list(self.labels) if self.labels else {})

    def extras(self) -> dict[str, list[Any]]:
        return (
            {"track_id": [as_id(line.split()[-1]) for line in self.files.lines]}
            if self.score_cell == -2
            else {}
        )


def _name_list(labels: Labels) -> dict[str, bytes]:
    name = dict(zip(labels.ids, labels.names, strict=True))
    return {NAME_LISTS[0]: "".join(f"{name.get(key, 'N/A')}\n" for key in range(max(name) + 1)).encode()}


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
        images = measured(layout.picture_folder, layout.pictures)
        found = match_images(parsed.images, images, str(path))
        return replace(parsed, images=described_by(parsed.images, images, found, rename=True))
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
        raise parsed.records.files.error(lost[0], problem)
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
    labels = Labels(tuple(map(str, used)), tuple(used), named=False)
    if layout.labels:
        label, labels = (
            np.array([layout.labels.ids.index(key) for key in used], np.int64)[label],
            layout.labels,
        )
    with np.errstate(invalid="ignore", over="ignore"):
        xywh, tail = _boxes(files, numbers, starts, scored)
    stems = [name[: -len(".txt")] for name in layout.files]
    return Parsed(
        images=Images(stem_ids(stems), stems, np.full((len(stems), 2), np.nan)),
        image=files.file,
        labels=labels,
        label=label,
        classes=Numbering.LISTED if layout.labels else Numbering.INDICES,
        xywh=xywh,
        fractions=True,
        score=numbers[starts[1:] - tail] if scored else None,
        records=_Lines(files, -tail, layout.labels),
    )


def _boxes(files: LineFiles, numbers: Floats, starts: Ints, scored: bool) -> tuple[Floats, int]:
    """The boxes, and how many numbers follow the shape: confidence, and after it perhaps a track's id.

    The shape is a box, a box with keypoints, or an outline, which stands for its extent.
    """
    counts = np.diff(starts)
    if not len(counts):
        return np.empty((0, 4)), 1
    if len(short := np.flatnonzero(counts < 4)):
        raise files.error(short[0], "a line must be: class, centre x, centre y, width, height.")
    last = numbers[starts[1:] - 1]
    tracked = scored and (last % 1 == 0).all() and last.min() >= 1 and (last.max() > 2 or (counts == 6).all())
    tail = int(scored) + int(tracked)
    boxes = from_centres(numbers[starts[:-1, None] + np.arange(4)])
    if counts.min() == counts.max():
        rest = numbers.reshape(len(counts), -1)[:, 4:]
        if scored and tail == 1 and _are_keypoints(rest, boxes, 3):
            raise _no_confidence(files, 0)
        if rest.shape[1] > tail and any(
            _are_keypoints(rest[:, : rest.shape[1] - tail], boxes, size) for size in (3, 2)
        ):
            return boxes, tail
    if len(odd := np.flatnonzero(((counts - tail) % 2 == 1) | (counts - tail < 4))):
        if scored:
            raise _no_confidence(files, odd[0])
        raise files.error(
            odd[0], "this line has a confidence. The ground truth goes first, then the detections."
        )
    for row in np.flatnonzero(counts - tail > 4).tolist():
        points = numbers[starts[row] : starts[row + 1] - tail].reshape(-1, 2)
        boxes[row] = from_corners(np.hstack([points.min(axis=0), points.max(axis=0)])[None])
    return boxes, tail


def _no_confidence(files: LineFiles, row: int) -> InputError:
    return files.error(row, "this line has no confidence. Run the detector again with save_conf=True.")


def _are_keypoints(numbers: Floats, boxes: Floats, size: int) -> bool:
    """Whether these are points of `size` numbers, nearly all in or near their box, or at 0 if unseen."""
    if numbers.shape[1] % size or numbers.shape[1] < 2 * size:
        return False
    points = numbers.reshape(len(boxes), -1, size)[..., :2]
    start, extent = boxes[:, None, :2], boxes[:, None, 2:]
    near = (np.abs(points - start - extent / 2) <= extent * 0.6).all(axis=2) | (points == 0).all(axis=2)
    # An outline's first two points, read as a box, may well hold it, but often stick out of the image.
    inside = ((boxes[:, :2] > -0.01) & (boxes[:, :2] + boxes[:, 2:] < 1.01)).all(axis=1)
    return bool(near.mean() >= 0.9 and inside.mean() >= 0.98)


def write(output: Output, path: Path) -> dict[str, bytes]:
    boxes, order = output.detections, output.order
    labels, images = boxes.labels, boxes.images
    if np.isnan(sizes := images.sizes[boxes.image[order]]).any():
        raise InputError(
            path, "YOLO boxes are fractions of each image, whose size is not known. Give --images."
        )
    if not labels.named or any(is_unlisted(labels, position) for position in range(len(labels))):
        raise InputError(path, "YOLO counts classes from 0, which takes a list of them all. Give --labels.")
    ranked = np.argsort(labels.ids) if has_ids(labels) else np.arange(len(labels))
    xywh = boxes.xywh[order] / np.tile(sizes, 2)
    xywh[:, :2] += xywh[:, 2:] / 2
    rows = zip(
        np.argsort(ranked)[boxes.label[order]].tolist(),
        xywh.tolist(),
        boxes.score[order].tolist(),
        strict=True,
    )
    lines = (f"{label} {' '.join(f'{side:.10g}' for side in box)} {score}" for label, box, score in rows)
    names = [
        f"{picture_stem(name) or key}.txt" for key, name in zip(images.ids, images.file_names, strict=True)
    ]
    files = as_files(names, boxes.image[order], lines, path)
    return files | (_name_list(Labels.of(labels.names[position] for position in ranked)) if labels else {})
