"""Detections, on their images and with their classes."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from reopt.data.columns import refuse_unusable
from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.joining.images import described_by, match_images
from reopt.data.joining.join import with_labels
from reopt.data.labels import Labels, Numbering
from reopt.data.truth import Truth
from reopt.io.checks.agreement import BesideTruth
from reopt.io.checks.boxes import check_boxes, refuse_track_ids, unknown_size
from reopt.io.checks.numbering import better_numbering
from reopt.io.parsed import Parsed, Source
from reopt.support.arrays import Bools, Floats
from reopt.support.errors import InputError

log = logging.getLogger(__name__)


def as_detections(
    path: Path,
    form: str,
    parsed: Parsed,
    labels: Labels | None,
    given: Images | None,
    truth: Truth | None,
    *,
    from_yaml: bool,
    same_classes: bool,
) -> Detections:
    """`from_yaml` says that `labels` are Ultralytics', whose JSON has counted from 0 and also from 1.

    `same_classes` says that the detector's are the truth's.
    """
    origin, score = str(path), _scores(path, parsed)
    refuse_unusable(parsed.xywh, "box", origin, parsed.records.where)
    either_way = from_yaml and form == "coco" and parsed.labels.numbering is Numbering.IDS
    own, known = parsed.labels, labels
    images, given = parsed.images.with_known_sizes(), given or parsed.pictures
    # A COCO file of images may be what links the ids here to the truth's names. A folder has no ids to give.
    links = (
        given is not None
        and (given.folder is None or given is parsed.pictures)
        and not _is_truth(given, truth)
    )
    order, needed = np.arange(len(images)), np.full(len(images), given is None)
    if given is not None and links:
        found = match_images(images, given, origin)
        images, needed = described_by(images, given, found, rename=True), found >= 0
    if truth is not None:
        beside = BesideTruth(truth, parsed, score, images, origin)
        images = described_by(images, truth.images, beside.found, rename=True)
        order = np.argsort(beside.found, kind="stable")  # So that joining to the truth moves no row.
        needed = beside.found >= 0
        if same_classes and (
            better := better_numbering(beside, labels, may_differ=labels is None or either_way)
        ):
            own, known = replace(own, numbering=Numbering.IDS), better
    elif either_way and labels is not None and _counts_from_one(path, parsed, labels):
        own = replace(own, numbering=Numbering.ULTRALYTICS)
    if given is not None and not links:
        images = described_by(images, given, match_images(images, given, origin), rename=False)
    if parsed.fractions:
        _refuse_unknown_sizes(path, parsed, images, needed)
    images = replace(images, fractions=parsed.fractions)
    detections = Detections.grouped(
        np.argsort(order).take(parsed.image),
        images=images.take(order),
        labels=own,
        xywh=parsed.xywh * parsed.scale(images.sizes, parsed.image),
        label=parsed.label,
        score=score,
        row=np.arange(len(score)),
        probabilities=parsed.probabilities,
        origin=origin,
    )
    check_boxes(detections, parsed)
    refuse_track_ids(detections)
    if known is not None:
        detections = with_labels(detections, known, stated=True)
    if truth is not None and same_classes:
        detections = with_labels(detections, truth.labels, stated=False)
    return replace(detections, source=Source(form, path.resolve(), parsed, images, detections.labels))


def _scores(path: Path, parsed: Parsed) -> Floats:
    if parsed.score is None:
        log.info("%s has no scores, so every box gets the score 1.", path)
        return np.ones(len(parsed.image))
    refuse_unusable(parsed.score, "score", str(path), parsed.records.where)
    return parsed.score


def _is_truth(given: Images, truth: Truth | None) -> bool:
    """Whether `--images` is the truth itself, or as good as. It then has nothing to link."""
    return truth is not None and (given.ids, given.file_names) == (truth.images.ids, truth.images.file_names)


def _refuse_unknown_sizes(path: Path, parsed: Parsed, images: Images, needed: Bools) -> None:
    """Images that the truth or `--images` lacks are left to the join, which may leave them aside."""
    unsized = needed & np.isnan(images.sizes[:, 0]) & (np.bincount(parsed.image, minlength=len(images)) > 0)
    if unsized.any():
        raise unknown_size(path, images, int(unsized.argmax()))


def _counts_from_one(path: Path, parsed: Parsed, labels: Labels) -> bool:
    """Whether JSON whose image ids are names, as Ultralytics wrote it before `file_name`, counts from 1."""
    used = set(parsed.labels.ids)
    if 0 in used or not any(isinstance(key, str) for key in parsed.images.ids):
        return False
    if used <= set(labels.ids):
        raise InputError(
            path,
            "Ultralytics has numbered classes from 0 and from 1, and this fits both. Leave --labels out if a "
            "model knows them, or give it the detector's own ids, as a CSV file of `id, name`.",
        )
    log.info("%s: its classes are taken to be positions from 1, as Ultralytics writes them.", path)
    return True
