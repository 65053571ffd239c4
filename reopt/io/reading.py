"""From a path in any format to checked `Truth` and `Detections`."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from reopt.data.columns import refuse_unusable
from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.joining.classes import (
    completed,
    has_ids,
    is_unlisted,
    likely_cause,
    name_positions,
    respelled,
)
from reopt.data.joining.images import described_by, image_name, match_images
from reopt.data.joining.join import with_labels
from reopt.data.labels import Labels, checked
from reopt.data.names import normalise
from reopt.data.truth import Truth
from reopt.io.checks.agreement import check_agreement
from reopt.io.checks.boxes import check_boxes
from reopt.io.label_files import LabelsSpec, read_labels
from reopt.io.parsed import Parsed, Source
from reopt.io.pictures import ImagesSpec, read_images
from reopt.io.registry import recognise
from reopt.support.arrays import Ints
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, within_memory

log = logging.getLogger(__name__)


def read_truth(path: AnyPath, labels: LabelsSpec | None = None, images: ImagesSpec | None = None) -> Truth:
    """Read ground truth in any format. `labels` serves a file that does not list its own classes.

    YOLO boxes whose pictures cannot be found stay fractions, on images of size 1 × 1.
    """
    labels, images = _given(labels, images)
    return _truth(Path(path), _parse(Path(path), "truth", images)[1], labels, images)


def read_background(path: AnyPath, labels: LabelsSpec | None = None) -> Truth:
    """Read labelled images to take knowledge from: as `read_truth`, but a YOLO dataset's `train` split."""
    role = "background" if recognise(Path(path)).function("read_background") else "truth"
    return _truth(Path(path), _parse(Path(path), role, None)[1], *_given(labels, None))


def has_background(path: AnyPath) -> bool:
    """Whether this truth brings other images for `read_background`, as a YOLO dataset does."""
    ask = recognise(Path(path)).function("has_background")
    return bool(ask and ask(Path(path)))


def read_detections(
    path: AnyPath, labels: LabelsSpec | None = None, images: ImagesSpec | None = None
) -> Detections:
    """Read a detector's output in any format. `labels` names its classes, and `images` gives sizes."""
    labels, images = _given(labels, images)
    return _detections(Path(path), *_parse(Path(path), "detections", images), labels, images)


def read_pair(
    truth_path: AnyPath,
    detections_path: AnyPath,
    labels: LabelsSpec | None = None,
    images: ImagesSpec | None = None,
) -> tuple[Truth, Detections]:
    """Read truth, and detections that are to be compared with it. `labels` names the detector's classes."""
    labels, images = _given(labels, images)
    first = _parse(Path(truth_path), "truth", images)[1]
    truth = _truth(Path(truth_path), first, labels, images, needs_pixels=True)
    name, second = _parse(Path(detections_path), "detections", truth.images)
    if second.score is None and (first.score is not None or second.lists_images > first.lists_images):
        raise InputError(truth_path, "holds detections. The truth goes first, then the detections.")
    detections = _detections(Path(detections_path), name, second, labels, images, truth)
    own, label = _among(truth.labels, truth.label, detections.labels)
    return replace(truth, labels=own, label=label), detections


def read_against(
    truth: Truth, path: AnyPath, labels: LabelsSpec | None = None, images: ImagesSpec | None = None
) -> Detections:
    """Read detections with the truth's sizes and ids, and check that the two speak of the same things."""
    parsed = _parse(Path(path), "detections", truth.images)
    return _detections(Path(path), *parsed, *_given(labels, images), truth)


def _given(labels: LabelsSpec | None, images: ImagesSpec | None) -> tuple[Labels | None, Images | None]:
    return None if labels is None else read_labels(labels), None if images is None else read_images(images)


def _parse(path: Path, role: str, images: Images | None) -> tuple[str, Parsed]:
    found = recognise(path)
    if not (read := found.function(f"read_{role}")):
        raise InputError(
            path, f"is {found.title}, which holds no {role}. The truth goes first, then the detections."
        )
    with within_memory(path):
        return found.name, read(path, images)


def _no_sizes(path: Path, images: Images) -> InputError:
    example = image_name(images, int(np.isnan(images.sizes[:, 0]).argmax()))
    return InputError(
        path,
        f"its boxes are fractions of each image, and the size of {example!r} is not known. "
        "Give --images: the folder of pictures, or a COCO file that lists them.",
    )


def _truth(
    path: Path, parsed: Parsed, labels: Labels | None, known: Images | None, *, needs_pixels: bool = False
) -> Truth:
    objects = parsed.label >= 0
    rows = slice(None) if objects.all() else objects
    refuse_unusable(np.where(objects[:, None], parsed.xywh, 0), "box", str(path), parsed.records.where)
    images = _truth_images(path, parsed, known, needs_pixels)
    xywh = (parsed.xywh * parsed.scale(images.sizes, parsed.image))[rows]
    own, label = _truth_labels(path, parsed, parsed.label[rows], labels)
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
        coverage=parsed.coverage,
        origin=str(path),
    )
    check_boxes(truth, fractions=parsed.fractions)
    return truth


def _truth_images(path: Path, parsed: Parsed, known: Images | None, needs_pixels: bool) -> Images:
    images = parsed.images.with_known_sizes()
    if known is not None and known is not parsed.images:
        found = match_images(images, known, str(path))
        images = described_by(images, known, found, rename=False)
        if not parsed.lists_images and (found >= 0).all() and len(known) > len(images):
            empty = known.take(np.setdiff1d(np.arange(len(known)), found))
            log.info(
                "%s has no row for %d of the images given. They count as images without objects.",
                path,
                len(empty),
            )
            sizes = np.vstack([images.sizes, empty.sizes])
            images = Images(
                images.ids + empty.ids, images.file_names + empty.file_names, sizes, images.folder
            )
    if parsed.fractions and not images.has_sizes:
        if needs_pixels or not np.isnan(images.sizes).all():
            raise _no_sizes(path, images)
        return replace(images, sizes=np.ones_like(images.sizes))
    return images


def _truth_labels(path: Path, parsed: Parsed, label: Ints, given: Labels | None) -> tuple[Labels, Ints]:
    own = parsed.labels
    if given is not None and not own.named:
        own, position = completed(own, given, str(path), stated=True)
        if unlisted := [own.ids[i] for i in range(len(own)) if is_unlisted(own, i)]:
            cause = likely_cause(set(parsed.labels.ids), set(given.ids))
            raise InputError(
                path, f"--labels lacks {len(unlisted)} of its class ids, such as {unlisted[0]}. {cause}"
            )
        return own, position[label]
    checked(own, path)
    own = Labels(own.names, own.ids, own.named)
    spelled: dict[str, str] = {}
    for name in own.names:
        if (first := spelled.setdefault(normalise(name), name)) != name:
            log.warning(
                "%s: %r and %r count as two classes. If they are one, spell them alike.", path, first, name
            )
    return (own, label) if given is None else _among(own, label, given)


def _among(own: Labels, label: Ints, listed: Labels) -> tuple[Labels, Ints]:
    """Truth that knows its classes only from its objects takes on a list that has them all."""
    if has_ids(own) or not listed.named or any(is_unlisted(listed, i) for i in range(len(listed))):
        return own, label
    position = name_positions(own.names, listed.names)
    if len(set(position.tolist()) - {-1}) < len(own):
        return own, label
    return respelled(listed, own.names, position), position[label]


def _detections(
    path: Path,
    format_name: str,
    parsed: Parsed,
    labels: Labels | None,
    given: Images | None,
    truth: Truth | None = None,
) -> Detections:
    origin, score = str(path), parsed.score
    if score is None:
        log.info("%s has no scores, so every box gets the score 1.", path)
        score = np.ones(len(parsed.image))
    refuse_unusable(parsed.xywh, "box", origin, parsed.records.where)
    refuse_unusable(score, "score", origin, parsed.records.where)
    given, labelled = given or parsed.pictures, truth.images if truth is not None else None
    images, order = parsed.images.with_known_sizes(), np.arange(len(parsed.images))
    # A COCO file of images may be what links the ids here to the truth's names. A folder has no ids to give.
    for known in (given, labelled) if given and given.folder is None else (labelled, given):
        if known is not None:
            found = match_images(images, known, origin)
            rename = known is labelled or known is parsed.pictures or known.folder is None
            images = described_by(images, known, found, rename=rename)
            if known is labelled:
                order = np.argsort(found, kind="stable")  # So that joining to the truth moves no row.
    if parsed.fractions and len(images) and np.isnan(images.sizes).all() and given is labelled is None:
        raise _no_sizes(path, images)
    images = replace(images, fractions=parsed.fractions)
    detections = Detections.grouped(
        np.argsort(order).take(parsed.image),
        images=images.take(order),
        labels=parsed.labels,
        xywh=parsed.xywh * parsed.scale(images.sizes, parsed.image),
        label=parsed.label,
        score=score,
        row=np.arange(len(parsed.image)),
        probabilities=parsed.probabilities,
        origin=origin,
    )
    check_boxes(detections, fractions=parsed.fractions)
    if labels is not None:
        detections = with_labels(detections, labels, stated=True)
    if truth is not None:
        detections = with_labels(detections, truth.labels, stated=False)
        check_agreement(truth, detections)
    return replace(detections, source=Source(format_name, path.resolve(), parsed, images, detections.labels))
