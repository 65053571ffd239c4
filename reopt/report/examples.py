"""The images that re-scoring helped most and hurt most."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from PIL import Image, ImageOps

from reopt.arrays import Floats, Ints
from reopt.images import Images
from reopt.metrics import Matches
from reopt.metrics.movement import partners
from reopt.reasons import Explanation

WIDTH = 480
"""Of a frame, in the page's units."""
_IMAGES, _MOVES, _OBJECTS, _REASONS = 3, 3, 60, 3
_WORTH_SHOWING = 0.01
_PICTURE_PIXELS = 720
_FLAG = (92, 30)

Explain = Callable[[int], list[Explanation]]
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Move:
    """A box whose score mattered to its image. A score is None on the side that lacks the box."""

    box: Box
    flag: tuple[float, float]
    """Where its letter and score go."""
    label: str
    kind: str
    """`hit`, `loose` (a hit at under half of the IoU thresholds) or `miss`."""
    before: float | None
    after: float | None
    old_label: str
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Example:
    """One image, in a frame `WIDTH` wide."""

    position: int
    name: str
    height: float
    picture: str | None
    """A data URL."""
    objects: list[Box]
    moves: list[Move]


def helped_and_hurt(before: Matches, after: Matches, explain: Explain | None) -> dict[str, list[Example]]:
    """Rank images by how much closer their scores came to the truth, in squared error."""
    old, new = before.detections, after.detections
    if not len(old) or not len(new):
        return {}
    # Only the order of scores matters to AP, so each new score stands in for the old score of its rank.
    scale = np.sort(old.score)[::-1]
    ranks = np.searchsorted(np.sort(-new.score), -new.score).clip(max=len(scale) - 1)
    low, high = min(scale[-1], 0), max(scale[0], 1)
    gain = _credit(after, (scale[ranks] - low) / (high - low))
    lost = _credit(before, (old.score - low) / (high - low))
    partner = partners(old, new)
    paired = partner >= 0
    gain[paired] -= lost[partner[paired]]
    dropped = np.setdiff1d(np.arange(len(old)), partner)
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

        def framed(xywh: Floats) -> Box:
            left, top, across, down = (xywh * WIDTH / width).round(1).tolist()
            return left, top, max(across, 0), max(down, 0)

        reasons = {(each.row, each.label): each.reasons[:_REASONS] for each in explanations}
        here = np.flatnonzero(self.image == image)
        here = here[np.argsort(-sign * self.gain[here], kind="stable")[:_MOVES]]
        moves: list[Move] = []
        frame_height = round(float(WIDTH * height / width), 1)
        for at in here[sign * self.gain[here] > 0.15 * sign * self.gain[here[0]]]:
            was, now = self.old[at], self.new[at]
            matches, row = (self.after, now) if now >= 0 else (self.before, was)
            label = truth.labels.names[matches.detections.label[row]]
            share = int(matches.hit[row]).bit_count() / len(matches.protocol.ious)
            box = framed(matches.detections.xywh[row])
            moves.append(
                Move(
                    box,
                    _free_spot(box, frame_height, [move.flag for move in moves]),
                    label,
                    "hit" if share >= 0.5 else "loose" if share else "miss",
                    float(old.score[was]) if was >= 0 else None,
                    float(new.score[now]) if now >= 0 else None,
                    truth.labels.names[old.label[was]] if was >= 0 else label,
                    reasons.get((int(new.row[now]), label), ()) if now >= 0 else (),
                )
            )
        name = truth.images.file_names[image] or f"Image {truth.images.ids[image]}"
        outlines = [framed(box) for box in objects.xywh[:_OBJECTS]]
        return Example(image, name, frame_height, picture, outlines, moves)


def _free_spot(box: Box, frame_height: float, taken: list[tuple[float, float]]) -> tuple[float, float]:
    """A place for a flag at the box's top left, inside the frame and clear of other flags."""
    width, height = _FLAG
    left, top = min(max(box[0], 0), WIDTH - width), max(min(box[1] - height, frame_height - height), 0)
    spots = [(left, top + rows * height) for rows in (0, 1, -1, 2, -2, 3, -3, 4, -4)]
    free = (
        (x, y)
        for x, y in spots
        if 0 <= y <= frame_height - height
        and all(abs(x - a) > width or abs(y - b) > height - 1 for a, b in taken)
    )
    return next(free, spots[0])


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
