"""Putting several sets of detections on one list of images."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.joining.images import image_name, match_images
from reopt.support.arrays import Ints
from reopt.support.errors import InputError


def on_shared_images(parts: Sequence[Detections]) -> list[Detections]:
    """Several detectors' output on all the images that any of them has. One may have nothing on some."""
    images = parts[0].images
    places: list[Ints] = [np.arange(len(images))]
    for part in parts[1:]:
        own = part.images
        same = own.ids == images.ids and (len(own) == 1 or own.file_names == images.file_names)
        found = np.arange(len(own)) if same else match_images(own, images, part.origin)
        if len(part) and len(parts[0]) and (found < 0).all():
            raise InputError(
                part.origin,
                f"shares no image with {parts[0].origin}: it has {image_name(own, 0)!r}, and that has "
                f"{image_name(images, 0)!r}. Give each detector's output on the same images, and "
                "--images to link ids to names.",
            )
        if len(new := np.flatnonzero(found < 0)):
            found[new] = len(images) + np.arange(len(new))
            images = _extended(images, own.take(new))
        if not images.has_sizes:
            sizes = images.sizes.copy()
            sizes[found] = np.where(np.isnan(sizes[found]), own.sizes, sizes[found])
            images = replace(images, sizes=sizes)
        places.append(found)
    return [_placed(part, images, found) for part, found in zip(parts, places, strict=True)]


def one_after_another(frames: Sequence[Detections]) -> Detections:
    """The frames of a loop as one batch, for statistics. They have the same labels."""
    columns = {
        name: np.concatenate([getattr(each, name) for each in frames])
        for name in ("xywh", "label", "score", "row")
    }
    counts = np.concatenate([np.diff(each.offsets) for each in frames])
    return Detections.grouped(
        np.repeat(np.arange(len(counts)), counts),
        images=Images.of(list(range(len(counts)))),
        labels=frames[0].labels,
        origin=frames[0].origin,
        **columns,
    )


def _extended(images: Images, more: Images) -> Images:
    names, sizes = images.file_names + more.file_names, np.vstack([images.sizes, more.sizes])
    return replace(images, ids=images.ids + more.ids, file_names=names, sizes=sizes)


def _placed(part: Detections, images: Images, found: Ints) -> Detections:
    if part.images is images:
        return part
    if len(found) == len(images) == 1:
        return replace(part, images=images)
    return part.on_images(images, found)
