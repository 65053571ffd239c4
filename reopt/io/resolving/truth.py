"""Ground truth, on its images and with its classes."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from reopt.data.columns import refuse_unusable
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
from reopt.data.labels import Labels, checked
from reopt.data.names import normalise
from reopt.data.truth import Truth
from reopt.io.checks.boxes import check_boxes, unknown_size
from reopt.io.folders import mention_pictureless
from reopt.io.parsed import Parsed
from reopt.support.arrays import Ints
from reopt.support.errors import InputError

log = logging.getLogger(__name__)


def as_truth(
    path: Path, parsed: Parsed, labels: Labels | None, known: Images | None, *, needs_pixels: bool = False
) -> Truth:
    """Without `needs_pixels`, fractions on images of which no size is known stay fractions."""
    refuse_unusable(
        np.where(parsed.label[:, None] >= 0, parsed.xywh, 0), "box", str(path), parsed.records.where
    )
    parsed = _on_images(path, parsed, known or parsed.pictures)
    images = parsed.images
    if parsed.fractions and not images.has_sizes:
        if needs_pixels or not np.isnan(images.sizes).all():
            raise unknown_size(path, images, int(np.isnan(images.sizes[:, 0]).argmax()))
        images = replace(images, sizes=np.ones_like(images.sizes))
    rows = np.flatnonzero(parsed.label >= 0)
    xywh = (parsed.xywh * parsed.scale(images.sizes, parsed.image))[rows]
    own, label = _classes(path, parsed.labels, parsed.label[rows], labels)
    area = parsed.flags["area"][rows] if "area" in parsed.flags else np.nan
    crowd, difficult, ignore, dont_care = (
        parsed.flags[name][rows] > 0 if name in parsed.flags else np.zeros(len(rows), bool)
        for name in ("iscrowd", "difficult", "ignore", "dont_care")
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
        crowd=crowd | dont_care,
        difficult=difficult | ignore | dont_care,
        extra={"dont_care": dont_care} if dont_care.any() else {},
        coverage=parsed.coverage,
        origin=str(path),
    )
    check_boxes(truth, parsed)
    return truth


def _on_images(path: Path, parsed: Parsed, known: Images | None) -> Parsed:
    """With what `known` says of its images. Those define the set for an input that cannot list its own."""
    images = parsed.images.with_known_sizes()
    if known is None:
        return replace(parsed, images=images)
    found = match_images(images, known, str(path))
    if parsed.fractions and not parsed.lists_images and not images.has_sizes:
        if len(found) and (found < 0).all():
            example = f"{image_name(images, 0)!r}{f' and {image_name(known, 0)!r}' if len(known) else ''}"
            raise InputError(
                path, f"none of its images is among the pictures: compare {example}. Check --images."
            )
        mention_pictureless(path, [image_name(images, at) for at in np.flatnonzero(found < 0).tolist()])
        image = found[parsed.image]
        return replace(
            parsed, images=known, image=np.maximum(image, 0), label=np.where(image < 0, -1, parsed.label)
        )
    images = described_by(images, known, found, rename=False)
    if not parsed.lists_images and (found >= 0).all() and len(known) > len(images):
        empty = known.take(np.setdiff1d(np.arange(len(known)), found))
        log.info(
            "%s has no row for %d of the images given. They count as images without objects.",
            path,
            len(empty),
        )
        sizes = np.vstack([images.sizes, empty.sizes])
        images = Images(images.ids + empty.ids, images.file_names + empty.file_names, sizes, images.folder)
    return replace(parsed, images=images)


def _classes(path: Path, own: Labels, label: Ints, given: Labels | None) -> tuple[Labels, Ints]:
    if given is not None and not own.named:
        named, position = completed(own, given, str(path), stated=True)
        if unlisted := [named.ids[i] for i in range(len(named)) if is_unlisted(named, i)]:
            cause = likely_cause(set(own.ids), set(given.ids))
            raise InputError(
                path, f"--labels lacks {len(unlisted)} of its class ids, such as {unlisted[0]}. {cause}"
            )
        return named, position[label]
    checked(own, path)
    spelled: dict[str, str] = {}
    for name in own.names:
        if (first := spelled.setdefault(normalise(name), name)) != name:
            log.warning(
                "%s: %r and %r count as two classes. If they are one, spell them alike.", path, first, name
            )
    own = Labels(own.names, own.ids, own.named)
    return (own, label) if given is None else among(own, label, given)


def among(own: Labels, label: Ints, listed: Labels) -> tuple[Labels, Ints]:
    """Truth that knows its classes only from its objects takes on a list that has them all."""
    if has_ids(own) or not listed.named or any(is_unlisted(listed, i) for i in range(len(listed))):
        return own, label
    position = name_positions(own.names, listed.names)
    if len(set(position.tolist()) - {-1}) < len(own):
        return own, label
    return respelled(listed, own.names, position), position[label]
