"""From a path in any format to checked `Truth` and `Detections`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reopt.boxes import Boxes
from reopt.detections import Detections
from reopt.errors import InputError
from reopt.files import AnyPath
from reopt.formats import checks
from reopt.formats.agreement import refuse_disagreement
from reopt.formats.class_names import completed, is_unlisted, likely_cause
from reopt.formats.image_names import described_by, image_name, match_images
from reopt.formats.label_files import checked, read_labels
from reopt.formats.parsed import Classes, Parsed, Source
from reopt.formats.pictures import read_images
from reopt.formats.registry import recognise
from reopt.images import Images
from reopt.join import with_labels
from reopt.labels import Labels
from reopt.truth import Truth

log = logging.getLogger(__name__)

LabelsSpec = Labels | AnyPath | None
ImagesSpec = Images | AnyPath | None


def read_truth(path: AnyPath, labels: LabelsSpec = None, images: ImagesSpec = None) -> Truth:
    """Read ground truth in any format. `labels` serves a file that does not list its own classes.

    YOLO boxes whose pictures cannot be found stay fractions, on images of size 1 × 1.
    """
    return _truth(Path(path), _labels(labels), _images(images), needs_pixels=False)


def read_detections(path: AnyPath, labels: LabelsSpec = None, images: ImagesSpec = None) -> Detections:
    """Read a detector's output in any format. `labels` names its classes, and `images` gives sizes."""
    known = _images(images)
    return _detections(Path(path), _labels(labels), [] if known is None else [known])


def read_pair(
    truth_path: AnyPath, detections_path: AnyPath, labels: LabelsSpec = None, images: ImagesSpec = None
) -> tuple[Truth, Detections]:
    """Read truth, and detections that are to be compared with it. `labels` names the detector's classes."""
    labels, images = _labels(labels), _images(images)
    truth = _truth(Path(truth_path), labels, images, needs_pixels=True)
    return truth, read_against(truth, detections_path, labels, images)


def read_against(
    truth: Truth, path: AnyPath, labels: LabelsSpec = None, images: ImagesSpec = None
) -> Detections:
    """Read detections with the truth's help for sizes and ids, and check that the two speak of the same things."""
    known = _images(images)
    detections = _detections(Path(path), _labels(labels), [truth.images, *([] if known is None else [known])])
    detections = with_labels(detections, truth.labels, stated=False)
    refuse_disagreement(truth, detections)
    return detections


def _labels(spec: LabelsSpec) -> Labels | None:
    return None if spec is None else read_labels(spec)


def _images(spec: ImagesSpec) -> Images | None:
    return None if spec is None else read_images(spec)


def _parse(path: Path, what: str, images: Images | None) -> tuple[str, Parsed]:
    found = recognise(path)
    if not (read := found.function(f"read_{what}")):
        raise InputError(
            path, f"{found.title} cannot hold {what}. The ground truth goes first, then the detections."
        )
    parsed: Parsed = read(path, images)
    sizes = parsed.images.sizes
    sizes[~((sizes > 0) & np.isfinite(sizes)).all(axis=1)] = (
        np.nan
    )  # Tools write 0 for a size they do not know.
    return found.name, parsed


def _in_pixels(parsed: Parsed, images: Images) -> Any:
    if not parsed.fractions:
        return parsed.xywh
    return parsed.xywh * np.tile(np.nan_to_num(images.sizes, nan=1), 2)[parsed.image]


def _no_sizes(path: Path, images: Images) -> InputError:
    example = image_name(images, int(np.isnan(images.sizes[:, 0]).argmax()))
    return InputError(
        path,
        f"its boxes are fractions of each image, and the size of {example!r} is not known. "
        "Give --images: the folder of pictures, or a COCO file that lists them.",
    )


def _check(boxes: Boxes, parsed: Parsed) -> None:
    checks.refuse_crowded(boxes)
    checks.refuse_wrong_convention(boxes, fractions=parsed.fractions)


def _truth(path: Path, labels: Labels | None, known: Images | None, *, needs_pixels: bool) -> Truth:
    origin, (_, parsed) = str(path), _parse(path, "truth", known)
    objects = parsed.label >= 0
    rows = slice(None) if objects.all() else objects
    checks.refuse_unusable(np.where(objects[:, None], parsed.xywh, 0), "box", origin, parsed.records.where)
    images = parsed.images
    if known is not None and known is not images:
        images = described_by(images, known, match_images(images, known, origin), rename=False)
    if parsed.fractions and not images.has_sizes:
        if needs_pixels or not np.isnan(images.sizes).all():
            raise _no_sizes(path, images)
        images = replace(images, sizes=np.ones_like(images.sizes))
    xywh = _in_pixels(parsed, images)[rows]

    own, label = parsed.labels, parsed.label[rows]
    if labels is not None and (not own.named or parsed.classes is Classes.NAMES):
        own, position = completed(own, parsed.classes, labels, origin, stated=True)
        label = position[label]
        if unlisted := [own.ids[i] for i in range(len(own)) if is_unlisted(own, i)]:
            cause = likely_cause(set(parsed.labels.ids), set(labels.ids))
            raise InputError(
                path, f"--labels lacks {len(unlisted)} of its class ids, such as {unlisted[0]}. {cause}"
            )
    checked(own, path)

    area = parsed.flags.get("area", np.full(len(objects), np.nan))[rows]
    crowd, difficult, ignore = (
        parsed.flags.get(name, np.zeros(len(objects)))[rows] != 0
        for name in ("iscrowd", "difficult", "ignore")
    )
    if ignore.any():
        log.info(
            "%s: %d objects have `ignore`. They are `difficult` under voc07; "
            "otherwise they count as ordinary objects, as in pycocotools.",
            path,
            ignore.sum(),
        )
    truth = Truth.grouped(
        parsed.image[rows],
        images=images,
        labels=own,
        xywh=xywh,
        label=label,
        area=np.where(np.isnan(area), xywh[:, 2] * xywh[:, 3], area),
        crowd=crowd,
        difficult=difficult | ignore,
        origin=origin,
    )
    _check(truth, parsed)
    return truth


def _detections(path: Path, labels: Labels | None, known: list[Images]) -> Detections:
    origin, (format_name, parsed) = str(path), _parse(path, "detections", known[0] if known else None)
    assert parsed.score is not None
    checks.refuse_unusable(parsed.xywh, "box", origin, parsed.records.where)
    checks.refuse_unusable(parsed.score, "score", origin, parsed.records.where)
    images, image = parsed.images, parsed.image
    matches = [match_images(images, listed, origin) for listed in known]
    for listed, found in reversed(list(zip(known, matches, strict=True))):
        images = described_by(images, listed, found, rename=True)
    if parsed.fractions and len(images) and np.isnan(images.sizes).all():
        raise _no_sizes(path, images)
    xywh = _in_pixels(parsed, images)
    if matches:
        # In the order of the known images, so that a later join moves no row.
        order = np.argsort(matches[0], kind="stable")
        images, image = images.take(order), np.argsort(order).take(image)
    detections = Detections.grouped(
        image,
        images=images,
        labels=parsed.labels,
        xywh=xywh,
        label=parsed.label,
        score=parsed.score,
        row=np.arange(len(image)),
        probabilities=parsed.probabilities,
        source=Source(parsed.classes, format_name, path.resolve(), parsed),
        origin=origin,
    )
    _check(detections, parsed)
    return detections if labels is None else with_labels(detections, labels, stated=True)
