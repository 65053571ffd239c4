"""Cityscapes: a file of polygons an image, and beside it perhaps a picture of instance ids."""

import logging
import re
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from reopt.data.builtin_labels import CITYSCAPES
from reopt.data.images import Images
from reopt.data.joining.images import stem_ids
from reopt.io.folders import opened
from reopt.io.parsed import ObjectsInFiles, Parsed
from reopt.io.registry import members
from reopt.support.compiled import in_threads
from reopt.support.errors import InputError
from reopt.support.files import read_text
from reopt.support.limits import MAX_ANNOTATION_BYTES, MAX_COORDINATE, too_deep
from reopt.support.progress import progress

log = logging.getLogger(__name__)

_POLYGONS = re.compile(r"(_gtFine|_gtCoarse)?_polygons\.json(\.gz)?$", re.IGNORECASE)
_POSITION_OF_NAME = {name: position for position, name in enumerate(CITYSCAPES.names)}
_POSITION_OF_ID = {key: position for position, key in enumerate((24, 25, 26, 27, 28, 31, 32, 33))}
_INSTANCES_A_CLASS = 1000

_Pixel = Annotated[float, msgspec.Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_Side = Annotated[int, msgspec.Meta(gt=0, le=int(MAX_COORDINATE))]
Row = tuple[float, ...]
"""Label, left, top, width, height, area, and whether it is a crowd."""


class _Object(msgspec.Struct):
    label: str
    polygon: list[tuple[_Pixel, _Pixel]]
    deleted: bool | int = False


class _Annotation(msgspec.Struct, rename={"width": "imgWidth", "height": "imgHeight"}):
    width: _Side
    height: _Side
    objects: list[_Object]


def read_truth(path: Path, images: Images | None) -> Parsed:
    folder, files = members(path, "cityscapes")
    with progress("Reading Cityscapes", len(files)) as advance:

        def read(name: str) -> tuple[tuple[int, int], list[Row], bool]:
            annotation = _annotation(folder / name)
            instances = folder / _POLYGONS.sub(r"\1_instanceIds.png", name)
            visible = instances.is_file()
            rows = _visible(instances, annotation) if visible else _outlined(annotation)
            advance(1)
            return (annotation.width, annotation.height), rows, visible

        sizes, rows, visible = zip(*in_threads(read, files), strict=True)
    ways = {
        "the visible pixels of *_instanceIds.png": sum(visible),
        "the polygons' extents": visible.count(False),
    }
    log.info(
        "%s: boxes are %s.",
        path,
        ", and ".join(f"{way} in {count:,} images" for way, count in ways.items() if count),
    )
    stems = [_POLYGONS.sub("", name) for name in files]
    table = np.array([row for part in rows for row in part], float).reshape(-1, 7)
    image = np.repeat(np.arange(len(files)), list(map(len, rows)))
    pictures = Path(
        *("leftImg8bit" if part in ("gtFine", "gtCoarse") else part for part in folder.resolve().parts)
    )
    names = [f"{stem}_leftImg8bit.png" for stem in stems]
    return Parsed(
        images=Images(
            stem_ids(stems),
            names,
            np.array(sizes, float),
            pictures if (pictures / names[0]).is_file() else None,
        ),
        image=image,
        labels=CITYSCAPES,
        label=table[:, 0].astype(np.int64),
        xywh=table[:, 1:5].copy(),
        flags={"area": table[:, 5], "iscrowd": table[:, 6]},
        records=ObjectsInFiles(files, image),
    )


def _annotation(path: Path) -> _Annotation:
    try:
        return msgspec.json.decode(read_text(path, MAX_ANNOTATION_BYTES), type=_Annotation)
    except (msgspec.MsgspecError, ValueError) as error:
        raise InputError(
            path, f"is not a whole Cityscapes annotation ({error}). Copy or save it again."
        ) from None
    except RecursionError:
        raise too_deep(path) from None


def _outlined(annotation: _Annotation) -> list[Row]:
    """The pixels that each polygon spans within the image, both ends included, as when it is drawn."""
    rows: list[Row] = []
    for thing in annotation.objects:
        name = thing.label.removesuffix("group")
        if thing.deleted or name not in _POSITION_OF_NAME or not thing.polygon:
            continue
        xs, ys = zip(*thing.polygon, strict=True)
        left, top = max(min(xs), 0), max(min(ys), 0)
        width, height = min(max(xs) + 1, annotation.width) - left, min(max(ys) + 1, annotation.height) - top
        if width > 0 and height > 0:
            rows.append((_POSITION_OF_NAME[name], left, top, width, height, np.nan, name != thing.label))
    return rows


def _visible(path: Path, annotation: _Annotation) -> list[Row]:
    """As MMDetection does: a pixel holds 1000 × class + instance, or the class alone for its one crowd."""
    with opened(path) as picture:
        if picture.size != (annotation.width, annotation.height) or not picture.mode.startswith("I"):
            raise InputError(
                path, "must have its polygons' size and 16 bits a pixel. Copy it again, or remove it."
            )
        pixels = np.asarray(picture)
    # Runs along the rows are a thousand times fewer than pixels.
    starts = np.ones(pixels.shape, bool)
    starts[:, 1:] = pixels[:, 1:] != pixels[:, :-1]
    at = np.flatnonzero(starts)
    ids, lengths = pixels.ravel()[at], np.diff(at, append=pixels.size)
    y, x = np.divmod(at, annotation.width)
    rows: list[Row] = []
    for key in np.unique(ids).tolist():
        if (label := _POSITION_OF_ID.get(key // _INSTANCES_A_CLASS or key)) is not None:
            runs = np.flatnonzero(ids == key)
            left, top = x[runs].min(), y[runs[0]]
            size = (x[runs] + lengths[runs]).max() - left, y[runs[-1]] + 1 - top
            rows.append((label, left, top, *size, lengths[runs].sum(), key < _INSTANCES_A_CLASS))
    return rows
