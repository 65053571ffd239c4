"""KITTI's object labels: a file an image.

A line is the class, truncation, occlusion and an angle, the box's corners, seven numbers in 3D, and for
detections a score.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reopt.data.geometry import CORNERS, from_corners
from reopt.data.images import Images
from reopt.data.joining.classes import only_names
from reopt.data.joining.images import stem_ids
from reopt.io.folders import with_pictures
from reopt.io.output import Edits, each
from reopt.io.parsed import Parsed, Records
from reopt.io.registry import members
from reopt.io.tables.table import distinct
from reopt.io.text.line_files import LineFiles, as_files, own_stems
from reopt.support.arrays import Ints
from reopt.support.errors import InputError
from reopt.support.limits import refuse_over

_NUMBERS, _FIRST_CORNER = 14, 3
_MOST_REGION_ROWS = 20_000_000


def _parse(path: Path, *, scored: bool) -> Parsed:
    files = LineFiles(*members(path, "kitti"))
    words, numbers, starts = files.cells()
    if len(odd := np.flatnonzero(np.diff(starts) != _NUMBERS + scored)):
        count = np.diff(starts)[odd[0]]
        if count == _NUMBERS + (not scored):
            problem = (
                f"this line has {'no' if scored else 'a'} score. The truth goes first, then the detections."
            )
        else:
            problem = f"a KITTI line is a class and {_NUMBERS + scored} numbers, and this has {count}."
        raise files.error(odd[0], problem)
    numbers, (label, names) = numbers.reshape(-1, _NUMBERS + scored), distinct(words)
    stems = [name[: -len(".txt")] for name in files.names]
    with np.errstate(invalid="ignore", over="ignore"):
        xywh = from_corners(numbers[:, _FIRST_CORNER : _FIRST_CORNER + 4])
    return Parsed(
        images=Images(stem_ids(stems), stems, np.full((len(stems), 2), np.nan)),
        image=files.file,
        labels=only_names(names),
        label=label,
        xywh=xywh,
        convention=CORNERS,
        score=numbers[:, -1].copy() if scored else None,
        records=files,
    )


def read_detections(path: Path, images: Images | None) -> Parsed:
    return _parse(path, scored=True)


def read_background(path: Path, images: Images | None) -> Parsed:
    """The objects alone, without `DontCare`."""
    parsed = _parse(path, scored=False)
    names = sorted(name for name in parsed.labels.names if name.lower() != "dontcare")
    position = np.array(
        [names.index(name) if name in names else -1 for name in parsed.labels.names], np.int64
    )
    return replace(parsed, labels=only_names(names), label=position[parsed.label])


def read_truth(path: Path, images: Images | None) -> Parsed:
    """A `DontCare` region becomes a crowd of every class, so that no box within it counts."""
    parsed = read_background(path, images)
    region, classes = parsed.label < 0, len(parsed.labels)
    refuse_over(
        _MOST_REGION_ROWS,
        int(region.sum()) * classes,
        "DontCare regions × classes",
        path,
        "Check the classes.",
    )
    rows = np.repeat(np.arange(len(region)), np.where(region, classes, 1))
    label = parsed.label[rows]
    label[region[rows]] = np.tile(np.arange(classes), region.sum())
    return replace(
        parsed,
        images=_with_pictures(parsed.images, path) if images is None else parsed.images,
        image=parsed.image[rows],
        label=label,
        xywh=parsed.xywh[rows],
        flags={"dont_care": region[rows]},
        records=_Repeated(parsed.records, rows),
    )


@dataclass(frozen=True)
class _Repeated(Records):
    lines: Records
    line: Ints

    def where(self, row: int) -> str:
        return self.lines.where(self.line[row])


def _with_pictures(images: Images, path: Path) -> Images:
    """KITTI keeps `image_2` beside `label_2`, and other tools `images` beside `labels`."""
    beside = path.absolute().with_name(path.absolute().name.replace("label", "image"))
    for folder in (path / "image_2", path / "images", beside):
        images = with_pictures(images, folder) if images.folder is None else images
    return images


def rewrite(edits: Edits) -> dict[str, bytes]:
    files, output = edits.parsed.records, edits.output
    assert isinstance(files, LineFiles)
    output.refuse_extra("KITTI's text")
    lines, names = each(files.lines, output.row), ["_".join(name.split()) for name in output.labels.names]
    if odd := [name for name in set(each(names, output.label)) if set(name) & set(',;"') or not name]:
        raise InputError(output.path, f"KITTI's text cannot hold the class {odd[0]!r}. Write another format.")
    files.set_cells(lines, edits.renamed, 0, zip(each(names, output.label[edits.renamed])))
    files.set_cells(lines, edits.moved, 1 + _FIRST_CORNER, edits.boxes().tolist())
    files.set_cells(lines, edits.rescored, 1 + _NUMBERS, zip(output.score[edits.rescored].tolist()))
    return as_files([f"{stem}.txt" for stem in own_stems(edits)], output.image, lines, output.path)
