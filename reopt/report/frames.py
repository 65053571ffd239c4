"""A close view of some boxes in an image, with a tag on each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reopt.data.geometry import to_corners
from reopt.data.images import Images
from reopt.report.drawing import short
from reopt.report.pictures import data_url, open_picture
from reopt.support.arrays import Floats

Box = tuple[float, float, float, float]

_SIZE = np.array([400, 300])
"""Of every frame, in units of its own."""
_MARGIN, _CLOSEST = 1.3, 0.3
"""A view is this much larger than its boxes, and at least this share of the image."""
_TAG_HEIGHT, _TAG_PADDING, _LETTER_WIDTH, _LONGEST_TAG = 25, 16, 9, 26
"""Tags keep their size on every screen. These are in the units of the narrowest frame."""


class Mark(NamedTuple):
    """A box to draw."""

    xywh: Box
    role: str
    """Its style: `hit`, `loose`, `miss`, `ignored`, `cause`, `former`, `suspect`, `object` or `bystander`."""
    tag: str = ""


class Tag(NamedTuple):
    """A mark's text. The place of its top left corner is in percent of the frame."""

    text: str
    role: str
    left: float
    top: float


@dataclass(frozen=True)
class Frame:
    """Boxes are in the frame's units."""

    name: str
    extent: Box
    """The part of the frame that the image covers."""
    picture: str | None
    """A data URL."""
    marks: list[Mark]
    """From the back to the front."""
    tags: list[Tag]


def frame_of(images: Images, image: int, marks: Sequence[Mark], others: Sequence[Mark] = ()) -> Frame:
    """A view that holds all `marks`. `others` lie behind them, and get a tag only where there is room."""
    picture, size = open_picture(images, image), images.sizes[image]
    corners = to_corners(np.array([mark.xywh for mark in marks], float))
    if not (size > 0).all():
        size = np.array(picture.size if picture else 1.03 * corners[:, 2:].max(axis=0, initial=1e-6), float)
    low, high = (np.clip(each, 0, size) for each in (corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)))
    wanted = np.clip((high - low) * _MARGIN, _CLOSEST * size.min(), size)
    view = _SIZE * (wanted / _SIZE).max()
    start = np.where(view < size, np.clip((low + high - view) / 2, 0, size - view), (size - view) / 2)

    def framed(xywh: Box | Floats) -> Box:
        left, top, width, height = ((np.array(xywh) - [*start, 0, 0]) * _SIZE[0] / view[0]).round(1).tolist()
        return left, top, max(width, 0), max(height, 0)

    first, last = np.maximum(start, 0), np.minimum(start + view, size)
    needed, optional = ([each._replace(xywh=framed(each.xywh)) for each in some] for some in (marks, others))
    return Frame(
        images.file_names[image] or f"Image {images.ids[image]}",
        framed(np.concatenate([first, last - first])),
        data_url(picture, (*first / size, *last / size)) if picture else None,
        [*optional, *reversed(needed)],
        _tags(needed, optional),
    )


def _tags(needed: list[Mark], optional: list[Mark]) -> list[Tag]:
    """Each at a corner of its box, inside the frame and clear of the earlier ones."""
    tags = []
    taken: list[tuple[float, float, float]] = []
    for number, ((left, top, width, height), role, tag) in enumerate([*needed, *optional]):
        text, right, bottom = short(tag, _LONGEST_TAG), left + width, top + height
        if not text or right <= 0 or bottom <= 0 or left >= _SIZE[0] or top >= _SIZE[1]:
            continue
        length = _TAG_PADDING + _LETTER_WIDTH * len(text)
        rows = [top - _TAG_HEIGHT, bottom, top, bottom - _TAG_HEIGHT]
        rows += [top + step * _TAG_HEIGHT for step in (1, -2, 2, -3, 3, 4) if number < len(needed)]
        spots = np.clip(
            [(x, y) for y in rows for x in (left, right - length)], 0, _SIZE - (length, _TAG_HEIGHT)
        )
        free = [
            (x, y)
            for x, y in spots.tolist()
            if all(abs(y - b) >= _TAG_HEIGHT or x >= a + its or a >= x + length for a, b, its in taken)
        ]
        if free or number < len(needed):
            x, y = free[0] if free else spots[0]
            taken.append((x, y, length))
            tags.append(Tag(text, role, round(100 * x / _SIZE[0], 1), round(100 * y / _SIZE[1], 1)))
    return tags
