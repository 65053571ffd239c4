"""The images that re-scoring helped most and hurt most."""

import base64
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from PIL import Image, ImageOps

from reopt.data.images import Images
from reopt.metrics import Matches
from reopt.metrics.movement import partners
from reopt.model.reasons import Explanation
from reopt.support.arrays import Floats, Ints

_WIDTH = 480
"""Of a frame, in the page's units. A panorama gets twice that, and a row to itself."""
_IMAGES, _MOVES, _OBJECTS, _REASONS = 3, 3, 60, 2
_WORTH_SHOWING = 0.01
_PICTURE_PIXELS = 720
_FLAG = (92, 30)
_ROW_NUMBER = re.compile(r" \(row \d+\)| of row \d+|(?<=\()row \d+, ")
"""Reasons point to other rows by number, which the page does not show."""

Explain = Callable[[int], list[Explanation]]
Spot = tuple[float, float]
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class State:
    """A box under one scoring."""

    label: str
    score: float
    kind: str
    """`hit`, `loose` (a hit at under half of the IoU thresholds), `miss`, or `ignored`."""

    @classmethod
    def of(cls, matches: Matches, row: int) -> "State | None":
        """None for row −1."""
        if row < 0:
            return None
        detections, share = matches.detections, int(matches.hit[row]).bit_count() / len(matches.protocol.ious)
        kind = "hit" if share >= 0.5 else "loose" if share else "miss" if matches.counted[row] else "ignored"
        return cls(detections.labels.names[detections.label[row]], float(detections.score[row]), kind)


@dataclass(frozen=True)
class Move:
    """A box whose score mattered to its image. One side may lack it."""

    box: Box
    flag: Spot
    """Where its letter and score go."""
    before: State | None
    after: State | None
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Example:
    """One image, in the units of its frame."""

    position: int
    name: str
    width: float
    height: float
    picture: str | None
    """A data URL."""
    objects: list[tuple[Box, str]]
    moves: list[Move]


def helped_and_hurt(before: Matches, after: Matches, explain: Explain | None) -> dict[str, list[Example]]:
    """Rank images by how much closer their scores came to the truth, in squared error."""
    old, new = before.detections, after.detections
    if not len(old) or not len(new):
        return {}
    partner = partners(old, new)
    dropped = np.flatnonzero(np.bincount(partner[partner >= 0], minlength=len(old)) == 0)
    lost = _credit(before, old.score)
    # A change of scale alone does nothing for AP, and a change of rank alone cannot be seen on the page.
    # So a row's gain is the lesser of two: by its new score, and by the old score of its new rank.
    of_rank = np.empty(len(new))
    of_rank[np.argsort(-new.score)] = np.sort(old.score)[::-1].take(np.arange(len(new)), mode="clip")
    gains = [
        _credit(after, score) - np.where(partner >= 0, lost[partner], 0) for score in (new.score, of_rank)
    ]
    gain = np.clip(0, np.minimum(*gains), np.maximum(*gains))
    changes = _Changes(
        before,
        after,
        np.concatenate([partner, dropped]),
        np.concatenate([np.arange(len(new)), np.full(len(dropped), -1)]),
        np.concatenate([new.image, old.image[dropped]]),
        np.concatenate([gain, -lost[dropped]]),
    )
    totals = np.bincount(changes.image, changes.gain, len(old.images))
    return {
        title: [
            changes.example(image, sign, explain(image) if explain else [])
            for image in np.argsort(-sign * totals, kind="stable")[:_IMAGES].tolist()
            if sign * totals[image] > _WORTH_SHOWING
        ]
        for title, sign in (("Helped most", 1), ("Hurt most", -1))
    }


def _credit(matches: Matches, score: Floats) -> Floats:
    """How much less squared error each row has than it would with a score of 0."""
    low, high = score.min(initial=0), score.max(initial=1)
    score = (score - low) / (high - low)
    return 2 * score * matches.hit_share - score**2 * matches.counted_share


@dataclass(frozen=True)
class _Changes:
    """Every row of either side: its position before and after (or −1), its image and its gain."""

    before: Matches
    after: Matches
    old: Ints
    new: Ints
    image: Ints
    gain: Floats

    def example(self, image: int, sign: int, explanations: list[Explanation]) -> Example:
        truth, old, new = self.before.truth, self.before.detections, self.after.detections
        objects, *found = (boxes.take_images(np.array([image])) for boxes in (truth, old, new))
        width, height = truth.images.sizes[image]
        picture, picture_size = _picture(truth.images, image)
        if not width > 0 or not height > 0:
            corners = np.vstack([boxes.xyxy[:, 2:] for boxes in (objects, *found)])
            width, height = picture_size or 1.03 * corners.max(axis=0, initial=1e-6)
        frame_width = _WIDTH * (2 if width > 2.2 * height else 1)
        frame = (frame_width, round(float(frame_width * height / width), 1))

        def framed(xywh: Floats) -> Box:
            left, top, across, down = (xywh * frame_width / width).round(1).tolist()
            return left, top, max(across, 0), max(down, 0)

        reasons = {(each.row, each.label): each.reasons[:_REASONS] for each in explanations}
        here = np.flatnonzero(self.image == image)
        here = here[np.argsort(-sign * self.gain[here], kind="stable")[:_MOVES]]
        moves: list[Move] = []
        for at in here[sign * self.gain[here] > 0.15 * sign * self.gain[here[0]]]:
            was, now = State.of(self.before, self.old[at]), State.of(self.after, self.new[at])
            box = framed(new.xywh[self.new[at]] if now else old.xywh[self.old[at]])
            why = reasons.get((int(new.row[self.new[at]]), now.label), ()) if now else ()
            why = tuple(_ROW_NUMBER.sub("", reason) for reason in why)
            moves.append(Move(box, _free_spot(box, frame, [move.flag for move in moves]), was, now, why))
        name = truth.images.file_names[image] or f"Image {truth.images.ids[image]}"
        outlines = list(zip(map(framed, objects.xywh[:_OBJECTS]), objects.names, strict=False))
        return Example(image, name, *frame, picture, outlines, moves)


def _free_spot(box: Box, frame: Spot, taken: list[Spot]) -> Spot:
    """A place for a flag above or below the box, inside the frame and clear of other flags."""
    (width, height), (frame_width, frame_height) = _FLAG, frame
    left, top = min(max(box[0], 0), frame_width - width), min(max(box[1], 0), frame_height - height)
    spots = [(left, box[1] - height), (left, box[1] + box[3] + 2)]
    spots += [(left, top + rows * height) for rows in (0, -2, 1, -3, 2, 3)]
    free = (
        (x, y)
        for x, y in spots
        if 0 <= y <= frame_height - height
        and all(abs(x - a) > width or abs(y - b) > height - 1 for a, b in taken)
    )
    return next(free, (left, top))


def _picture(images: Images, image: int) -> tuple[str | None, tuple[int, int] | None]:
    """The picture as a small JPEG without its metadata, and its own size."""
    name = PurePath(images.file_names[image])
    # The page gets passed around, so a name in an annotation file may not reach outside the folder.
    if images.folder is None or name.anchor or ".." in name.parts:
        return None, None
    buffer = io.BytesIO()
    try:
        with Image.open(images.folder / name) as picture:
            ImageOps.exif_transpose(picture, in_place=True)
            size = picture.size
            picture.thumbnail((_PICTURE_PIXELS, _PICTURE_PIXELS))
            picture.convert("RGB").save(buffer, "JPEG", quality=80)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None, None
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode(), size
