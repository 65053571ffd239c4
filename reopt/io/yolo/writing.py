"""Writing YOLO text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reopt.data.geometry import TOP_LEFT, to_centres
from reopt.data.joining.classes import has_ids, is_unlisted
from reopt.data.labels import Labels
from reopt.io.output import Edits, Output, each
from reopt.io.parsed import Records
from reopt.io.text.line_files import LineFiles, as_files, image_stems, own_stems
from reopt.io.yolo.lines import Shapes
from reopt.support.errors import InputError
from reopt.support.limits import MAX_LABELS


@dataclass(frozen=True)
class Lines(Records):
    """The lines of a folder of YOLO text."""

    files: LineFiles
    shapes: Shapes

    def where(self, row: int) -> str:
        return self.files.where(row)

    def other_columns(self) -> dict[str, list[Any]]:
        lines = zip(self.files.lines, self.shapes.tracked.tolist(), strict=True)
        ids = [int(float(line.split()[-1])) if tracked else None for line, tracked in lines]
        return {"track_id": ids} if self.shapes.tracked.any() else {}


def rewrite(edits: Edits) -> dict[str, bytes]:
    records, output = edits.parsed.records, edits.output
    assert isinstance(records, Lines)
    files, lines, score_cell = (
        records.files,
        each(records.files.lines, output.row),
        1 + records.shapes.length[output.row],
    )
    if edits.translated and not 0 <= min(output.labels.ids) <= max(output.labels.ids) < MAX_LABELS:
        output.labels = Labels.of(output.labels.names)
    files.set_cells(lines, edits.renumbered, 0, zip(each(output.labels.ids, output.label[edits.renumbered])))
    files.set_cells(lines, edits.rescored, score_cell, zip(output.score[edits.rescored].tolist()))
    files.set_cells(lines, edits.moved, 1, _moved_shapes(edits, records))
    if tracks := _track_ids(output):
        files.set_cells(lines, output.row >= 0, score_cell + 1, zip(tracks))
    written = as_files([f"{stem}.txt" for stem in own_stems(edits)], output.image, lines, output.path)
    # An image that only the truth lists gets no file, as in the input.
    written = {
        name: text
        for (name, text), at in zip(written.items(), edits.own_image, strict=True)
        if text or at >= 0
    }
    listed = output.labels.named and (edits.parsed.labels.named or edits.translated)
    return written | (_name_list(output.labels) if listed else {})


def _moved_shapes(edits: Edits, records: Lines) -> list[list[float]]:
    """A box's new numbers. An outline has no box but its extent, so it is stretched to the new one."""
    cells, boxes, rows = edits.boxes().tolist(), edits.boxes(TOP_LEFT), edits.output.row[edits.moved]
    for at in np.flatnonzero(records.shapes.outlined[rows]).tolist():
        row = rows[at]
        old, new = records.shapes.xywh[row], boxes[at]
        points = np.array(records.files.lines[row].split()[1 : 1 + records.shapes.length[row]], float)
        within = (points.reshape(-1, 2) - old[:2]) / np.where(old[2:] > 0, old[2:], 1)
        cells[at] = (new[:2] + within * new[2:]).round(10).ravel().tolist()
    return list(cells)


def write(output: Output) -> dict[str, bytes]:
    labels = output.labels
    if np.isnan(sizes := output.images.sizes[output.image]).any():
        raise InputError(
            output.path, "YOLO boxes are fractions of each image, whose size is not known. Give --images."
        )
    if not labels.named or any(is_unlisted(labels, position) for position in range(len(labels))):
        raise InputError(
            output.path, "YOLO counts classes from 0, which takes a list of them all. Give --labels."
        )
    ranked = np.argsort(labels.ids) if has_ids(labels) else np.arange(len(labels))
    index, boxes = np.argsort(ranked)[output.label], to_centres(output.xywh / np.tile(sizes, 2))
    rows = zip(index.tolist(), boxes.tolist(), output.score.tolist(), strict=True)
    lines = [f"{label} {' '.join(f'{side:.10g}' for side in box)} {score}" for label, box, score in rows]
    if tracks := _track_ids(output):
        lines = [f"{line} {track}" for line, track in zip(lines, tracks, strict=True)]
    files = as_files([f"{stem}.txt" for stem in image_stems(output.images)], output.image, lines, output.path)
    return files | (_name_list(Labels.of(each(labels.names, ranked))) if labels else {})


def _track_ids(output: Output) -> list[int]:
    """The one extra column that YOLO text has a place for."""
    ids = output.extra.get("track_id")
    usable = ids is not None and ids.ndim == 1 and ids.dtype.kind in "iu" and (ids >= 1).all()
    output.refuse_extra("YOLO text", "track_id" if usable else "")
    return [] if ids is None else list(ids.tolist())


def _name_list(labels: Labels) -> dict[str, bytes]:
    name = dict(zip(labels.ids, labels.names, strict=True))
    return {"classes.txt": "".join(f"{name.get(key, 'N/A')}\n" for key in range(max(name) + 1)).encode()}
