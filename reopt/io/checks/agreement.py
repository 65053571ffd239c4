"""Trying every other way to read a file's images and boxes against the truth.

A poor detector is no error. Another reading counts only if the very same numbers then fit the truth far more
often, on enough objects to rule out chance.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reopt.data.geometry import CENTRE, CORNERS, TOP_LEFT, from_centres, from_corners, to_corners
from reopt.data.images import Images
from reopt.data.joining.images import ids_as_names, match_images, picture_stem
from reopt.data.truth import Truth
from reopt.io.parsed import Parsed
from reopt.support.arrays import Floats, Ints, group_of, offsets_of, rows_of
from reopt.support.errors import InputError

log = logging.getLogger(__name__)

_IMAGES, _OBJECTS_AN_IMAGE, _ROWS_AN_IMAGE = 60, 5, 100
_SAME_BOX, _VERY_CLOSE = 0.7, 0.9
_MANY_OBJECTS = 30
_ORDERS = {
    "": [0, 1, 2, 3],
    ", with x and y swapped": [1, 0, 3, 2],
    ", as x, x, y, y": [0, 2, 1, 3],
    ", in the opposite order": [2, 3, 0, 1],
}
_TITLES = {
    TOP_LEFT: "`xywh` or `left, top, width, height`",
    CORNERS: "`xyxy` or `xmin, ymin, xmax, ymax`",
    CENTRE: "`cxcywh` or `x_center, y_center, width, height`",
}


def far_better(other: Ints, as_read: Ints, least: float) -> bool:
    """Whether a reading's points, object by object, beat those of the first beyond chance."""
    gained, lost = np.maximum(other - as_read, 0).sum(), np.maximum(as_read - other, 0).sum()
    return bool(gained >= max(least, 4 * lost, 1))


@dataclass(frozen=True)
class _Pairs:
    """On some images, a few objects, each beside the image's best rows."""

    rows: Ints
    objects: Ints
    starts: Ints
    """Where each object's pairs begin."""
    owner: Ints
    """Each object's image, as a position among those that were chosen."""
    sizes: Floats
    """The width, height, width and height of each pair's image."""

    def overlaps(self, boxes: Floats, wanted: Floats) -> Floats:
        from reopt.data.overlap import paired_iou  # It loads Numba, which reading alone does not need.

        with np.errstate(all="ignore"):
            return np.nan_to_num(paired_iou(boxes, wanted))

    def points(self, boxes: Floats, wanted: Floats) -> Ints:
        """For each object, 1 if a box fits it and 3 if very closely, which chance hardly ever does."""
        best = np.maximum.reduceat(self.overlaps(boxes, wanted), self.starts)
        return np.asarray((best >= _SAME_BOX) + 2 * (best >= _VERY_CLOSE))


class BesideTruth:
    """A file of detections beside the truth. `found` is each of its images' position there, or -1."""

    def __init__(self, truth: Truth, parsed: Parsed, score: Floats, images: Images, origin: str) -> None:
        self.truth, self.parsed, self.score, self.images, self.origin = truth, parsed, score, images, origin
        self._rows_an_image = np.bincount(parsed.image, minlength=len(images))
        self._objects_an_image = np.append(np.diff(truth.offsets), 0)
        self.found = match_images(images, truth.images, origin)
        self._pairs = self._paired(self.found, self._chosen(self.found))
        if not any(images.file_names):
            self._try_other_images()
        if not self._fits():
            self._refuse_other_boxes()
        self._mention_gaps()

    def hits(self) -> tuple[Ints, Ints]:
        """For objects that a box fits: the label of the best such row, and the object's own."""
        pairs = self._pairs
        close = np.flatnonzero(pairs.overlaps(*self._as_read(pairs)) >= _SAME_BOX)
        first = close[np.unique(pairs.objects[close], return_index=True)[1]]
        return self.parsed.label[pairs.rows[first]], self.truth.label[pairs.objects[first]]

    def _chosen(self, *readings: Ints) -> Ints:
        """Images, spread over the file, that have rows and under one of the readings objects."""
        labelled = np.any([self._objects_an_image[found] > 0 for found in readings], axis=0)
        busy = np.flatnonzero(labelled & (self._rows_an_image > 0))
        return busy[:: max(1, len(busy) // _IMAGES)]

    def _paired(self, found: Ints, chosen: Ints) -> _Pairs:
        place = np.full(len(self.images), -1, np.int32)
        place[chosen] = np.arange(len(chosen))
        rows = np.flatnonzero((place >= 0)[self.parsed.image])
        image = place[self.parsed.image[rows]]
        rows, offsets = rows[np.lexsort((-self.score[rows], image))], offsets_of(image, len(chosen))
        count = np.minimum(self._objects_an_image[found[chosen]], _OBJECTS_AN_IMAGE)
        owner, nth = np.nonzero(np.arange(_OBJECTS_AN_IMAGE) < count[:, None])
        # A crowded image needs more rows, or its first objects might have none.
        most = np.maximum(_ROWS_AN_IMAGE, 2 * self._objects_an_image[found[chosen]])
        kept = np.arange(len(rows)) - offsets[group_of(offsets)] < most[group_of(offsets)]
        at, starts = rows_of(offsets_of(group_of(offsets)[kept], len(chosen)), owner)
        pair = group_of(starts)
        theirs, own = self.truth.images.sizes[found[chosen[owner]]], self.images.sizes[chosen[owner]]
        sizes = np.tile(np.where(np.isnan(theirs), own, theirs), 2)[pair]
        objects = self.truth.offsets[found[chosen[owner]]] + nth
        return _Pairs(rows[kept][at], objects[pair], starts[:-1], owner, sizes)

    def _as_read(self, pairs: _Pairs) -> tuple[Floats, Floats]:
        scale = pairs.sizes if self.parsed.fractions else 1
        return self.parsed.xywh[pairs.rows] * scale, self.truth.xywh[pairs.objects]

    def _points(self, pairs: _Pairs) -> Ints:
        return pairs.points(*self._as_read(pairs))

    def _fits(self) -> bool:
        """Whether so many objects are found that no other reading needs a try."""
        points = self._points(self._pairs)
        return len(points) >= _MANY_OBJECTS and 2 * int(np.count_nonzero(points)) >= len(points)

    def _try_other_images(self) -> None:
        """Ids that are file names are taken as such. Ids that are shifted are refused."""
        for reading, found in self._image_readings():
            if np.array_equal(found, self.found):
                continue
            chosen = self._chosen(self.found, found)
            pairs = [self._paired(each, chosen) for each in (found, self.found)]
            other, as_read = (np.bincount(each.owner, self._points(each), len(chosen)) for each in pairs)
            if not far_better(other, as_read, max(3, len(pairs[0].owner) / 4)):
                continue
            if "off by one" in reading or "positions" in reading:
                problem = f"its boxes fit the objects of {self.truth.origin} only if {reading}."
                raise InputError(self.origin, f"{problem} Give each row the truth's id, or a `file_name`.")
            log.info("%s: %s, since its boxes fit the truth that way.", self.origin, reading)
            self.found, self._pairs = found, self._paired(found, self._chosen(found))
            return

    def _image_readings(self) -> Iterator[tuple[str, Ints]]:
        own, known = self.images, self.truth.images
        if self._fits() and not _named_by_numbers(known):
            return
        found = ids_as_names(own, known)
        if (found >= -1).all() and np.bincount(found[found >= 0]).max(initial=0) < 2:
            yield "its image ids are taken for the names of files", found
        if all(type(key) is int for key in own.ids):
            position = {key: at for at, key in enumerate(known.ids)}
            by_place = dict(enumerate(range(len(known))))
            for reading, lookup, shift in (
                ("its image ids are taken for the truth's ids", position, 0),
                ("its image ids are off by one, too low", position, 1),
                ("its image ids are off by one, too high", position, -1),
                ("its image ids are positions from 0", by_place, 0),
                ("its image ids are positions from 1", by_place, -1),
            ):
                yield reading, np.array([lookup.get(int(key) + shift, -1) for key in own.ids], np.int64)

    def _refuse_other_boxes(self) -> None:
        pairs, (boxes, wanted) = self._pairs, self._as_read(self._pairs)
        as_read = pairs.points(boxes, wanted)
        truth, least = self.truth.origin, max(3, len(as_read) / 4)
        points, reading, cure = max(
            ((pairs.points(other, wanted), reading, cure) for other, reading, cure in self._box_readings()),
            key=lambda each: each[0].sum(),
        )
        for way in (CORNERS, CENTRE):
            # The same mistake, made in the detections too, would fit at least as well.
            theirs = pairs.points(boxes, way.to_xywh(wanted))
            if far_better(theirs, as_read, least) and np.count_nonzero(theirs) > 0.75 * np.count_nonzero(
                points
            ):
                problem = f"few boxes fit those of {self.origin}, but many do if its numbers are {way.name}."
                raise InputError(truth, f"{problem} Convert them to what its format asks for.")
        if far_better(points, as_read, least):
            problem = f"few boxes fit those of {truth}, but many do if its numbers {reading}."
            raise InputError(self.origin, f"{problem} {cure}")

    def _box_readings(self) -> Iterator[tuple[Floats, str, str]]:
        """The rows' boxes in pixels under each other reading, with what it is and the cure."""
        parsed, pairs = self.parsed, self._pairs
        scale = pairs.sizes if parsed.fractions else 1
        xywh, score = parsed.xywh[pairs.rows], self.score[pairs.rows, None]
        raw = parsed.convention.from_xywh(xywh)
        convert = (
            f"Write them as {parsed.convention.name}, in {'fractions' if parsed.fractions else 'pixels'}."
        )
        for way, titles in _TITLES.items():
            for order, columns in _ORDERS.items():
                rename = f"Call the box's fields {titles}." if parsed.has_titles and not order else convert
                yield way.to_xywh(raw[:, columns]) * scale, f"are {way.name}{order}", rename
                thousandths = way.to_xywh(raw[:, columns]) * pairs.sizes / 1000
                yield thousandths, f"are {way.name}{order}, in thousandths of the image", convert
            for place, other, numbers in (
                ("before", "after", np.hstack([raw[:, 1:], score])),
                ("after", "before", np.hstack([score, raw[:, :3]])),
            ):
                cure = (
                    "Put the titles in their true order."
                    if parsed.has_titles
                    else f"Move it {other} the box."
                )
                yield (
                    way.to_xywh(numbers) * scale,
                    f"have the confidence {place} the box, as {way.name}",
                    cure,
                )
        # A converter may have made the mistake, and then written this format rightly.
        for mistake, boxes in (
            ("corners taken for width and height", from_corners(xywh) * scale),
            ("a centre taken for the top left", from_centres(xywh) * scale),
            ("a width and height taken for corners", to_corners(xywh) * scale),
            ("boxes with x and y swapped", (xywh * scale)[:, [1, 0, 3, 2]]),
        ):
            yield boxes, f"were made from {mistake}", "Convert them again from the detector's output."

    def _mention_gaps(self) -> None:
        origin, truth, points = self.origin, self.truth, self._points(self._pairs)
        if len(points) >= _MANY_OBJECTS and np.count_nonzero(points) < len(points) / 50:
            log.warning(
                "Hardly any box of %s fits an object of %s. Are both of the same pictures, at the same size?",
                origin,
                truth.origin,
            )
        unvisited = np.diff(truth.offsets) > 0
        labelled = unvisited.sum()
        unvisited[self.found[(self.found >= 0) & (self._rows_an_image > 0)]] = False
        if 12 <= unvisited.sum() < labelled < 3 * unvisited.sum():
            log.warning(
                "%s has nothing on %d of the %d images with objects, which all count as missed. "
                "If the detector saw only a part of %s, give that part.",
                origin,
                unvisited.sum(),
                labelled,
                truth.origin,
            )


def _named_by_numbers(images: Images) -> bool:
    """Whether the first file's name is a number other than its id, as with frames of a video."""
    stem = picture_stem(images.file_names[0])
    return stem.isdecimal() and stem.lstrip("0") != str(images.ids[0]).lstrip("0")
