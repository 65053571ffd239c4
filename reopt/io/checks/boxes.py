"""What can be known to be wrong with boxes from one input alone."""

import logging
from pathlib import Path

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.joining.images import image_name
from reopt.io.parsed import Parsed
from reopt.support.arrays import Floats
from reopt.support.errors import InputError
from reopt.support.limits import MAX_BOXES_IN_IMAGE, refuse_over

log = logging.getLogger(__name__)

_SAMPLE = 1000
_MOST = 0.9
_FEW = 3
_MANY = 100
_LARGEST_FRACTION = 1.5


def check_boxes(boxes: Boxes, parsed: Parsed) -> None:
    """Raise for an image past the limit, or for boxes that follow another convention."""
    _refuse_crowded(boxes)
    _refuse_wrong_convention(boxes, parsed.fractions)
    if len(rows := np.flatnonzero(np.minimum(parsed.xywh[:, 2], parsed.xywh[:, 3]) < 0)):
        log.warning(
            "%s, %s: the box has a negative size, as if its corners were swapped, and matches nothing.%s",
            boxes.origin,
            parsed.records.where(int(rows[0])),
            f" So do {len(rows) - 1:,} more." if len(rows) > 1 else "",
        )


def refuse_track_ids(detections: Detections) -> None:
    """Raise for scores that are whole numbers, count up with few gaps, and never repeat within an image."""
    score = detections.score
    if (score[:10] % 1).any() or (score % 1).any() or score.max(initial=0) <= 1 or score.min() < 0:
        return
    ids, counts = np.unique(score), np.diff(detections.offsets)
    in_image = len(np.unique(detections.image * (ids[-1] + 1) + score))
    if len(score) > len(ids) > ids[-1] / 2 and in_image == len(score) and counts.max() > 1:
        raise InputError(
            detections.origin,
            f"its scores count from {ids[0]:.0f} to {ids[-1]:.0f} and never repeat in an image, "
            "as a tracker's ids do. Save the confidences as `score`, and ids under another title.",
        )


def unknown_size(path: Path, images: Images, position: int) -> InputError:
    """The error for fractions of an image whose size nothing gives."""
    return InputError(
        path,
        f"its boxes are fractions of each image, and the size of {image_name(images, position)!r} is not "
        "known. Give --images that has it: the folder of pictures, or a COCO file with their sizes.",
    )


def check_frames(boxes: Boxes) -> None:
    """`check_boxes` for a video loop: the full check runs only if the first box gives cause."""
    _refuse_crowded(boxes)
    if len(boxes):
        (x, y, width, height), (right, bottom) = boxes.xywh[0].tolist(), boxes.images.sizes[0].tolist()
        if min(width, height) <= _LARGEST_FRACTION or x + width > right or y + height > bottom:
            _refuse_wrong_convention(boxes, fractions=False)


def _refuse_crowded(boxes: Boxes) -> None:
    if len(boxes) > MAX_BOXES_IN_IMAGE:
        counts = np.diff(boxes.offsets)
        fullest = int(counts.argmax())
        where = f"image {image_name(boxes.images, fullest)!r}"
        cure = "Keep the best boxes of each image, or cut it into tiles."
        refuse_over(MAX_BOXES_IN_IMAGE, int(counts[fullest]), "boxes", boxes.origin, cure, where)


def _refuse_wrong_convention(boxes: Boxes, fractions: bool) -> None:
    """Raise if nine in ten boxes are impossible as they were read."""
    if not len(boxes):
        return
    rows = np.arange(0, len(boxes), max(1, len(boxes) // _SAMPLE))
    xywh = boxes.xywh[rows]
    start, extent = xywh[:, :2], xywh[:, 2:]
    size = boxes.images.sizes[np.searchsorted(boxes.offsets, rows, "right") - 1]
    if fractions:
        size = np.where(np.isnan(size), 1, size)
    slack = size * 0.02 + (size > 1)
    tiny = (
        (np.abs(xywh) <= _LARGEST_FRACTION).all(axis=1)
        & (xywh % 1 != 0).any(axis=1)
        & ~(size <= 2).any(axis=1)
    )
    outside = (start + extent > size + slack).any(axis=1)
    negative = (extent < 0).any(axis=1)
    fit_as_corners = ((extent >= start) & ~(extent > size + slack)).all(axis=1)
    if tiny.mean() >= _MOST:
        share, fault = (
            tiny.mean(),
            "lie within the first pixel. They look like fractions of the image, not pixels",
        )
    elif len(rows) >= _FEW and negative.mean() >= _MOST:
        share, fault = (
            negative.mean(),
            "have a negative size. They look like widths and heights given as corners",
        )
    elif (len(rows) >= _FEW or (extent > 3 * size).all()) and (outside | negative).mean() >= _MOST:
        share, fault = (outside | negative).mean(), "reach outside their image. They look like "
        if (fractions or (size <= 1).all()) and np.median(extent / size) > _LARGEST_FRACTION:
            fault += "pixels, where fractions of the image are due"
        elif fit_as_corners.mean() >= _MOST:
            fault += "corners (x1, y1, x2, y2) given as x, y, width and height"
        else:
            fault += "corners or centres given as x, y, width and height, or boxes of resized pictures"
    elif len(rows) >= _MANY and _ordered_like_corners(start, extent):
        share, fault = 1.0, "have a width above their x and a height above their y. They look like corners"
    else:
        return
    raise InputError(boxes.origin, f"{share:.0%} of the boxes {fault}. Convert them; see docs/formats.md.")


def _ordered_like_corners(start: Floats, extent: Floats) -> bool:
    """Whether boxes hardly ever start further in than they are wide or high, and grow towards the right.

    Real boxes that all start so early are large, and have the less room the further right they start.
    """
    if (extent < start).any(axis=1).mean() > 0.01:
        return False
    x, width = start[:, 0], extent[:, 0]
    varied = min(x.std(), width.std(), (width - x).std()) > 1
    return bool(varied and np.corrcoef(x, width)[0, 1] > 0.3 and (x > 0.7 * width).mean() > 0.1)
