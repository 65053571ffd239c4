"""Detections from the objects of other packages, none of which is imported.

Each adapter takes one frame's object or a list of them. `size` is (width, height), for all frames or for
each. `image_id` says which images these are; only a comparison with ground truth needs it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import inf
from typing import Any

import numpy as np

from reopt.data.columns import frozen, refuse_unusable
from reopt.data.detections import Detections
from reopt.data.geometry import from_corners
from reopt.data.images import ImageId, Images
from reopt.data.joining.classes import completed
from reopt.data.labels import Labels, Numbering, checked
from reopt.io.checks.boxes import check_frames
from reopt.io.label_files import LabelsSpec, read_labels
from reopt.io.tables.table import as_key
from reopt.support.arrays import Floats
from reopt.support.errors import InputError

AnyLabels = LabelsSpec | Sequence[str] | Mapping[int, str] | None
"""What `--labels` takes, or names in a list (ids from 0) or by id, as detectors carry them."""
Size = Sequence[float] | Sequence[Sequence[float]] | None
Ids = ImageId | Sequence[ImageId] | None


@dataclass(frozen=True)
class _Frame:
    xyxy: Any
    score: Any
    class_id: Any
    shape: Sequence[int] | None = None
    """Height, then width."""
    path: str | None = None
    labels: AnyLabels = None
    row_names: Any = None


def from_torchvision(
    frames: Any, labels: AnyLabels = None, *, size: Size = None, image_id: Ids = None
) -> Detections:
    """From dicts of `boxes`, `labels` and `scores`. Class 0 is the background, and COCO's ids have gaps."""
    return _adapt("the torchvision output", _from_dict, Numbering.IDS, frames, labels, size, image_id)


def from_transformers(
    frames: Any, labels: AnyLabels = None, *, size: Size = None, image_id: Ids = None
) -> Detections:
    """From `post_process_object_detection`, called with `target_sizes`. Pass `model.config.id2label`."""
    return _adapt("the transformers output", _from_dict, Numbering.IDS, frames, labels, size, image_id)


def from_ultralytics(
    frames: Any, labels: AnyLabels = None, *, size: Size = None, image_id: Ids = None
) -> Detections:
    """From `Results`, which carry their own class names, size and file name."""

    def frame(result: Any) -> _Frame:
        boxes, shape, path = result.boxes, getattr(result, "orig_shape", None), getattr(result, "path", None)
        return _Frame(boxes.xyxy, boxes.conf, boxes.cls, shape, path, result.names)

    return _adapt("the Ultralytics result", frame, Numbering.INDICES, frames, labels, size, image_id)


def from_mmdet(
    frames: Any, labels: AnyLabels = None, *, size: Size = None, image_id: Ids = None
) -> Detections:
    """From `DetDataSample`, whose classes are indices. Pass `model.dataset_meta["classes"]`."""

    def frame(sample: Any) -> _Frame:
        found, shape, path = (
            sample.pred_instances,
            getattr(sample, "ori_shape", None),
            getattr(sample, "img_path", None),
        )
        return _Frame(found.bboxes, found.scores, found.labels, shape, path)

    return _adapt("the MMDetection result", frame, Numbering.INDICES, frames, labels, size, image_id)


def from_supervision(
    frames: Any, labels: AnyLabels = None, *, size: Size = None, image_id: Ids = None
) -> Detections:
    """From `supervision.Detections`. Their `class_name` data, if they have it, names the classes."""

    def frame(found: Any) -> _Frame:
        return _Frame(
            found.xyxy,
            found.confidence,
            found.class_id,
            row_names=getattr(found, "data", {}).get("class_name"),
        )

    return _adapt("the supervision detections", frame, Numbering.IDS, frames, labels, size, image_id)


def _from_dict(output: Any) -> _Frame:
    return _Frame(output["boxes"], output.get("scores"), output["labels"])


def _adapt(
    origin: str,
    read: Callable[[Any], _Frame],
    classes: Numbering,
    objects: Any,
    labels: AnyLabels,
    size: Size,
    image_id: Ids,
) -> Detections:
    try:
        frames = [read(one) for one in (objects if isinstance(objects, list | tuple) else [objects])]
    except (AttributeError, KeyError, TypeError, IndexError) as error:
        raise InputError(
            origin, f"is not what this adapter takes ({error!r}). Give one frame's boxes, or a list."
        ) from None
    parts = [_rows(frame, origin) for frame in frames]
    rows = parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, 6)), *parts])
    refuse_unusable(rows, "box, score and class", origin, lambda row: f"box {row + 1}")
    numbers = rows[:, 5].tolist()
    used = sorted(set(numbers))
    if odd := [number for number in used if not number.is_integer()]:
        where = f"box {numbers.index(odd[0]) + 1}"
        raise InputError(origin, f"the class is {odd[0]}. It must be a whole number, not a score.", where)
    ids = tuple(map(int, used))
    own, label = Labels(tuple(map(str, ids)), ids, False, classes), np.array(used).searchsorted(rows[:, 5])
    if ids and all(frame.row_names is not None or not len(frame.xyxy) for frame in frames):
        names = [str(name) for frame in frames if frame.row_names is not None for name in frame.row_names]
        if len(names) != len(numbers):
            raise InputError(origin, f"has {len(names)} class names for {len(numbers)} boxes. Give each one.")
        name = dict(zip(numbers, names, strict=True))
        own = Labels(tuple(name[key] for key in used), ids, numbering=Numbering.NAMES_AND_IDS)
    if (labels := frames[0].labels if labels is None and frames else labels) is not None:
        own, position = completed(own, _labels(labels), origin, stated=True)
        label = np.asarray(position[label], np.int64)
    detections = Detections(
        images=_images(frames, size, image_id, origin),
        labels=own,
        offsets=frozen(np.array([0, *accumulate(map(len, parts))])),
        xywh=frozen(from_corners(rows[:, :4])),
        label=frozen(label),
        score=rows[:, 4],
        row=frozen(np.arange(len(rows))),
        origin=origin,
    )
    check_frames(detections)
    return detections


def _rows(frame: _Frame, origin: str) -> Floats:
    """Corners, score and class. `tolist` works for every kind of tensor, on any device."""
    rows = np.empty((len(frame.xyxy), 6))
    fields = (
        ("boxes", frame.xyxy, rows[:, :4]),
        ("confidence", frame.score, rows[:, 4]),
        ("classes", frame.class_id, rows[:, 5]),
    )
    for name, given, target in fields if len(rows) else ():
        if given is None:
            cure = "Keep it from the detector" + ", or if that gives none, set each to 1" * (
                name == "confidence"
            )
            raise InputError(origin, f"has no {name}, which re-scoring needs. {cure}.")
        values = np.asarray(given if isinstance(given, np.ndarray | list | tuple) else given.tolist())
        if values.shape != target.shape or values.dtype.kind not in "iuf":
            raise InputError(
                origin,
                f"its {name} must be numbers of shape {target.shape}, not {values.dtype} of {values.shape}.",
            )
        target[...] = values
    return rows


def _images(frames: list[_Frame], size: Size, image_id: Ids, origin: str) -> Images:
    sizes = np.full((len(frames), 2), np.nan)
    try:
        if size is not None and np.shape(size)[-1:] == (2,):
            sizes[:] = size
        elif size is not None:
            raise ValueError
        for position, frame in enumerate(frames if size is None else ()):
            if frame.shape is not None:
                sizes[position] = frame.shape[1::-1]
        if any(side <= 0 or side == inf for side in sizes.ravel().tolist()):
            raise ValueError
    except (TypeError, ValueError):
        problem = "`size` must be (width, height) in pixels above 0, or one such pair a frame."
        raise InputError(origin, problem) from None
    if image_id is None:
        # Ids that no truth has, so that frames are never joined to it by position.
        names = [str(frame.path or "").replace("\\", "/").rpartition("/")[2] for frame in frames]
        return Images(
            [f"frame {i}" for i in range(len(frames))],
            names if len(set(names)) == len(names) else [""] * len(names),
            sizes,
        )
    given = np.array(image_id.tolist() if hasattr(image_id, "tolist") else image_id, object, ndmin=1)
    ids: list[Any] = [as_key(key.item() if hasattr(key, "item") else key) for key in given]
    if None in ids:
        raise InputError(origin, "`image_id` must be whole numbers or text.")
    if len(set(ids)) != len(frames) or len(ids) != len(frames):
        raise InputError(origin, f"`image_id` must give each of the {len(frames)} frames an id of its own.")
    return Images(ids, [""] * len(ids), sizes)


def _labels(labels: AnyLabels) -> Labels:
    if isinstance(labels, Mapping):
        return _listed(tuple(labels.values()), tuple(labels))
    if isinstance(labels, list | tuple):
        return _listed(tuple(labels), range(len(labels)))
    return read_labels(labels)  # type: ignore[arg-type]


@lru_cache(maxsize=16)
def _listed(names: tuple[str, ...], ids: Sequence[int]) -> Labels:
    return checked(Labels(tuple(map(str, names)), tuple(map(int, ids))), "the labels")
