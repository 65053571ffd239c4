"""The VOC devkit's results: a file a class, with lines of image, score and corners."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from reopt.data.images import Images
from reopt.data.joining.classes import only_names
from reopt.io.output import Edits, Output, each
from reopt.io.parsed import Parsed
from reopt.io.registry import members
from reopt.io.tables.table import distinct
from reopt.io.text.line_files import LineFiles, as_files, image_stems, own_stems
from reopt.io.voc.annotations import VOC_CORNERS, from_voc, to_voc
from reopt.support.errors import InputError
from reopt.support.files import MAX_FILE_BYTES

_NAME = re.compile(r"(.*?det_[a-z0-9]+_)(.+)\.txt(\.gz)?", re.IGNORECASE)


def read_detections(path: Path, images: Images | None) -> Parsed:
    folder, names = members(path, "voc_results")
    parts = [found for name in names if (found := _NAME.fullmatch(name))]
    if len(prefixes := sorted({found[1] for found in parts})) != 1:
        runs = ", ".join(prefixes[:2])
        raise InputError(path, f"mixes the results of several runs ({runs}). Give each a folder.")
    files = LineFiles(folder, names, 5, MAX_FILE_BYTES)
    words, numbers, starts = files.cells()
    if len(odd := np.flatnonzero(np.diff(starts) != 5)):
        raise files.error(odd[0], "a line must be: image, score, xmin, ymin, xmax, ymax.")
    image, ids = distinct(words)
    numbers = numbers.reshape(-1, 5)
    return Parsed(
        images=Images.of(ids),
        image=image,
        labels=only_names(found[2] for found in parts),
        label=files.file,
        xywh=from_voc(numbers[:, 1:]),
        convention=VOC_CORNERS,
        score=numbers[:, 0].copy(),
        records=files,
    )


def rewrite(edits: Edits) -> dict[str, bytes]:
    files, output = edits.parsed.records, edits.output
    assert isinstance(files, LineFiles)
    lines = each(files.lines, output.row)
    files.set_cells(lines, edits.rescored, 1, zip(output.score[edits.rescored].tolist()))
    files.set_cells(lines, edits.moved, 2, edits.boxes().tolist())
    if (moved := edits.on_other_image).any():
        files.set_cells(lines, moved, 0, zip(each(_checked(own_stems(edits), output), output.image[moved])))
    prefix = _NAME.sub(r"\1", files.names[0])
    written = _by_class(prefix, output, lines)
    return {name: text for name, text in written.items() if text or name in files.names or edits.translated}


def write(output: Output) -> dict[str, bytes]:
    images = each(_checked(image_stems(output.images), output), output.image)
    rows = zip(images, output.score.tolist(), to_voc(output.pixels()).tolist(), strict=True)
    lines = (f"{image} {score} {' '.join(f'{side:.10g}' for side in box)}" for image, score, box in rows)
    return _by_class("comp4_det_test_", output, lines)


def _checked(stems: list[str], output: Output) -> list[str]:
    if odd := [stem for stem in stems if re.search(r'[,;"]', stem) or not stem.isprintable()]:
        raise InputError(
            output.path, f"VOC results cannot hold the image name {odd[0]!r}. Write another format."
        )
    return stems


def _by_class(prefix: str, output: Output, lines: Iterable[str]) -> dict[str, bytes]:
    output.refuse_extra("VOC's text")
    if not output.labels.named:
        raise InputError(
            output.path, "VOC results are filed by class name, and these have ids alone. Give --labels."
        )
    if odd := [name for name in output.labels.names if "/" in name or "\\" in name]:
        problem = f"the class {odd[0]!r} cannot be part of a file name."
        raise InputError(output.path, f"{problem} Write another format.")
    return as_files([f"{prefix}{name}.txt" for name in output.labels.names], output.label, lines, output.path)
