"""From a path in any format to checked `Truth` and `Detections`."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from reopt.data.columns import refuse_unusable
from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.joining.classes import completed, has_ids, is_unlisted, likely_cause, name_positions
from reopt.data.joining.images import described_by, image_name, match_images
from reopt.data.joining.join import with_labels
from reopt.data.labels import Labels
from reopt.data.names import normalise
from reopt.data.truth import Truth
from reopt.io import checks
from reopt.io.agreement import check_agreement
from reopt.io.columns import TableRecords
from reopt.io.label_files import LabelsSpec, checked, read_labels
from reopt.io.parsed import Parsed, Source
from reopt.io.pictures import ImagesSpec, read_images
from reopt.io.registry import recognise
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError
from reopt.support.files import AnyPath

log = logging.getLogger(__name__)


def read_truth(path: AnyPath, labels: LabelsSpec | None = None, images: ImagesSpec | None = None) -> Truth:
    """Read ground truth in any format. `labels` serves a file that does not list its own classes.

    YOLO boxes whose pictures cannot be found stay fractions, on images of size 1 × 1.
    """
    return _truth(Path(path), "truth", *_given(labels, images))


def read_truth_images(path: Path) -> Images:
    """The images of ground truth that says how large they are."""
    images = _with_known_sizes(_parse(path, "truth", None)[1].images)
    if np.isnan(images.sizes).all():
        raise InputError(
            path, "holds no pictures or sizes. Give a folder of pictures, or truth that has sizes."
        )
    return images


def read_background(path: AnyPath, labels: LabelsSpec | None = None) -> Truth:
    """Read labelled images to take knowledge from: as `read_truth`, but a YOLO dataset's `train` split."""
    role = "background" if recognise(Path(path)).function("read_background") else "truth"
    return _truth(Path(path), role, *_given(labels, None))


def has_background(path: AnyPath) -> bool:
    """Whether this truth brings other images for `read_background`, as a YOLO dataset does."""
    ask = recognise(Path(path)).function("has_background")
    return bool(ask and ask(Path(path)))


def read_detections(
    path: AnyPath, labels: LabelsSpec | None = None, images: ImagesSpec | None = None
) -> Detections:
    """Read a detector's output in any format. `labels` names its classes, and `images` gives sizes."""
    return _detections(Path(path), *_given(labels, images))


def read_pair(
    truth_path: AnyPath,
    detections_path: AnyPath,
    labels: LabelsSpec | None = None,
    images: ImagesSpec | None = None,
) -> tuple[Truth, Detections]:
    """Read truth, and detections that are to be compared with it. `labels` names the detector's classes."""
    labels, images = _given(labels, images)
    parsed = _parse(Path(truth_path), "truth", images)[1]
    truth = _truth(Path(truth_path), "truth", labels, images, needs_pixels=True, parsed=parsed)
    detections = read_against(truth, detections_path, labels, images)
    assert isinstance(detections.source, Source)
    second = detections.source.parsed
    scored_table = isinstance(parsed.records, TableRecords) and parsed.has_scores
    if not second.has_scores and (scored_table or (second.labels.named and not parsed.labels.named)):
        raise InputError(truth_path, "holds detections. The truth goes first, then the detections.")
    own, label = _among(truth.labels, truth.label, detections.labels)
    return replace(truth, labels=own, label=label), detections


def read_against(
    truth: Truth, path: AnyPath, labels: LabelsSpec | None = None, images: ImagesSpec | None = None
) -> Detections:
    """Read detections with the truth's sizes and ids, and check that the two speak of the same things."""
    detections = _detections(Path(path), *_given(labels, images), truth.images)
    detections = with_labels(detections, truth.labels, stated=False)
    check_agreement(truth, detections)
    return detections


def _given(labels: LabelsSpec | None, images: ImagesSpec | None) -> tuple[Labels | None, Images | None]:
    return None if labels is None else read_labels(labels), None if images is None else read_images(images)


def _parse(path: Path, role: str, images: Images | None) -> tuple[str, Parsed]:
    found = recognise(path)
    if not (read := found.function(f"read_{role}")):
        raise InputError(
            path, f"is {found.title}, which holds no {role}. The truth goes first, then the detections."
        )
    parsed: Parsed = read(path, images)
    return found.name, parsed


def _with_known_sizes(images: Images) -> Images:
    """Tools write 0 for a size that they do not know."""
    known = ((images.sizes > 0) & np.isfinite(images.sizes)).all(axis=1, keepdims=True)
    return replace(images, sizes=np.where(known, images.sizes, np.nan))


def _in_pixels(parsed: Parsed, images: Images) -> Floats:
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


def _truth(
    path: Path,
    role: str,
    labels: Labels | None,
    known: Images | None,
    *,
    needs_pixels: bool = False,
    parsed: Parsed | None = None,
) -> Truth:
    parsed = parsed or _parse(path, role, known)[1]
    objects = parsed.label >= 0
    rows = slice(None) if objects.all() else objects
    refuse_unusable(np.where(objects[:, None], parsed.xywh, 0), "box", str(path), parsed.records.where)
    images = _truth_images(path, parsed, known, needs_pixels)
    xywh = _in_pixels(parsed, images)[rows]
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
    checks.check_boxes(truth, fractions=parsed.fractions)
    return truth


def _truth_images(path: Path, parsed: Parsed, known: Images | None, needs_pixels: bool) -> Images:
    images = _with_known_sizes(parsed.images)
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
        own, position = completed(replace(own, numbering=parsed.classes), given, str(path), stated=True)
        if unlisted := [own.ids[i] for i in range(len(own)) if is_unlisted(own, i)]:
            cause = likely_cause(set(parsed.labels.ids), set(given.ids))
            raise InputError(
                path, f"--labels lacks {len(unlisted)} of its class ids, such as {unlisted[0]}. {cause}"
            )
        return own, position[label]
    if len(set(own.names)) < len(own):
        # Roboflow adds an unused category for the whole set, and may name it like a real one.
        count, used = Counter(own.names), np.bincount(label, minlength=len(own)) > 0
        kept = np.flatnonzero(used | [count[name] == 1 for name in own.names])
        own, label = (
            Labels(tuple(own.names[i] for i in kept), tuple(own.ids[i] for i in kept)),
            np.searchsorted(kept, label),
        )
    checked(own, path)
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
    return (listed, position[label]) if len(set(position.tolist()) - {-1}) == len(own) else (own, label)


def _detections(
    path: Path, labels: Labels | None, given: Images | None, labelled: Images | None = None
) -> Detections:
    origin, (format_name, parsed) = (
        str(path),
        _parse(path, "detections", given if labelled is None else labelled),
    )
    assert parsed.score is not None
    if not parsed.has_scores:
        log.info("%s has no scores, so every box gets the score 1.", path)
    refuse_unusable(parsed.xywh, "box", origin, parsed.records.where)
    refuse_unusable(parsed.score, "score", origin, parsed.records.where)
    images, order = _with_known_sizes(parsed.images), None
    # A COCO file of images may be what links the ids here to the truth's names. A folder has no ids to give.
    for known in (given, labelled) if given and given.folder is None else (labelled, given):
        if known is not None:
            found = match_images(images, known, origin)
            images = described_by(images, known, found, rename=known is labelled or known.folder is None)
            if known is labelled:
                order = np.argsort(found, kind="stable")  # So that joining to the truth moves no row.
    if parsed.fractions and len(images) and np.isnan(images.sizes).all() and given is labelled is None:
        raise _no_sizes(path, images)
    images = replace(images, fractions=parsed.fractions)
    detections = Detections.grouped(
        parsed.image if order is None else np.argsort(order).take(parsed.image),
        images=images if order is None else images.take(order),
        labels=replace(parsed.labels, numbering=parsed.classes),
        xywh=_in_pixels(parsed, images),
        label=parsed.label,
        score=parsed.score,
        row=np.arange(len(parsed.image)),
        probabilities=parsed.probabilities,
        source=Source(format_name, path.resolve(), parsed),
        origin=origin,
    )
    checks.check_boxes(detections, fractions=parsed.fractions)
    return detections if labels is None else with_labels(detections, labels, stated=True)
