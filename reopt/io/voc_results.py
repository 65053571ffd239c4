"""The VOC devkit's results: a file a class, with lines of image, score and corners."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reopt.data.images import Images
from reopt.data.joining.classes import unnumbered
from reopt.data.joining.images import picture_stem
from reopt.data.labels import Labels, Numbering
from reopt.data.names import positions
from reopt.io.line_files import LineFiles, as_files
from reopt.io.output import Output
from reopt.io.parsed import Edits, Parsed
from reopt.io.registry import members
from reopt.io.table import distinct
from reopt.io.voc_xml import from_voc, to_voc
from reopt.support.arrays import Ints
from reopt.support.errors import InputError

_NAME = re.compile(r"(.*?det_[a-z0-9]+_)(.+)\.txt(\.gz)?", re.IGNORECASE)


@dataclass(frozen=True)
class _Results:
    files: LineFiles
    prefix: str
    classes: list[str]

    def where(self, row: int) -> str:
        return self.files.where(row)

    def rewritten(self, edits: Edits) -> dict[str, bytes]:
        def line(row: int, score: float, rescored: bool) -> str:
            if not rescored:
                return self.files.lines[row]
            image, _, box = self.files.lines[row].split(None, 2)
            return f"{image} {score} {box}"

        names = list(edits.labels.names)
        for spelled, position in zip(self.classes, positions(self.classes, names), strict=True):
            if position >= 0:
                names[position] = spelled
        lines = map(line, edits.row.tolist(), edits.score.tolist(), edits.rescored.tolist())
        files = _by_class(self.prefix, names, edits.label, lines, self.files.folder)
        return {name: content for name, content in files.items() if content or name in self.files.names}

    def extras(self) -> dict[str, list[Any]]:
        return {}


def _by_class(
    prefix: str, names: list[str], label: Ints, lines: Iterable[str], folder: Path
) -> dict[str, bytes]:
    if odd := [name for name in names if "/" in name or "\\" in name]:
        raise InputError(folder, f"the class {odd[0]!r} cannot be part of a file name. Write another format.")
    return as_files([f"{prefix}{name}.txt" for name in names], label, lines, folder)


def read_detections(path: Path, images: Images | None) -> Parsed:
    folder, names = members(path, "voc_results")
    parts = [found for name in names if (found := _NAME.fullmatch(name))]
    if len(prefixes := sorted({found[1] for found in parts})) != 1:
        raise InputError(
            path, f"mixes the results of several runs ({', '.join(prefixes[:2])}). Give each a folder."
        )
    files, classes = LineFiles(folder, names), [found[2] for found in parts]
    words, numbers, starts = files.cells()
    if len(odd := np.flatnonzero(np.diff(starts) != 5)):
        raise files.error(odd[0], "a line must be: image, score, xmin, ymin, xmax, ymax.")
    image, ids = distinct(words)
    numbers = numbers.reshape(-1, 5)
    return Parsed(
        images=Images.of(ids),
        image=image,
        labels=unnumbered(classes),
        label=files.file,
        classes=Numbering.NAMES,
        xywh=from_voc(numbers[:, 1:]),
        score=numbers[:, 0].copy(),
        records=_Results(files, prefixes[0], classes),
    )


def write(output: Output, path: Path) -> dict[str, bytes]:
    boxes, order = output.detections, output.order
    labels: Labels = boxes.labels
    if not labels.named:
        raise InputError(
            path, "VOC results are filed by class name, and these have ids alone. Give --labels."
        )
    images = [
        picture_stem(name) or str(key)
        for key, name in zip(boxes.images.ids, boxes.images.file_names, strict=True)
    ]
    if odd := [name for name in images if re.search(r'[\s,;"]', name)]:
        raise InputError(path, f"VOC results cannot hold the image name {odd[0]!r}. Write another format.")
    rows = zip(
        boxes.image[order].tolist(),
        boxes.score[order].tolist(),
        to_voc(boxes.xywh[order]).tolist(),
        strict=True,
    )
    lines = (
        f"{images[image]} {score} {' '.join(f'{side:.10g}' for side in box)}" for image, score, box in rows
    )
    return _by_class("comp4_det_test_", list(labels.names), boxes.label[order], lines, path)
