"""Putting detections on the labels and images of a truth or a model, and back again."""

import logging
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import numpy as np

from reopt.data.detections import Detections, repeats
from reopt.data.images import Images
from reopt.data.joining.classes import (
    class_positions,
    completed,
    extended,
    is_unlisted,
    likely_cause,
    other_numbering,
)
from reopt.data.joining.images import image_name, match_images
from reopt.data.labels import Labels, Numbering
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.errors import InputError
from reopt.support.wording import counted, some


@dataclass(frozen=True)
class Aside:
    """What a join left out. It is false if that is nothing."""

    rows: Ints
    """Positions among the rows of the detections that were joined."""
    labels: tuple[str, ...] = ()
    """The unknown classes that have rows."""
    images: tuple[int, ...] = ()
    """The unknown images that have rows, as positions among the detections' own images."""

    def __bool__(self) -> bool:
        return bool(len(self.rows))

    def __str__(self) -> str:
        causes = [counted(len(self.images), "unknown image")] if self.images else []
        if self.labels:
            causes.append(f"{counted(len(self.labels), 'unknown class')} ({some(self.labels, 5)})")
        return f"Left aside {counted(len(self.rows), 'detection')}, of {' and '.join(causes) or 'nothing'}."


log = logging.getLogger(__name__)

_told: set[frozenset[str]] = set()
"""The spellings that a message has joined, so that a video does not repeat it for each frame."""
ROWS_TO_TELL = 100
"""Fewer rows say too little about how their classes are numbered."""
_LEAVE_ASIDE = "To leave them aside, give --ignore-unknown."
_NOTHING = Aside(np.empty(0, np.int64))


@dataclass(frozen=True)
class Joined:
    """Detections on another's labels and images, and the way back."""

    detections: Detections
    aside: Aside
    original: Detections
    """The input, with names for its classes."""

    def restore(self, changed: Detections) -> Detections:
        """Re-scored rows on the input's own labels and images, with those that were left aside put back.

        `changed.row` says which record each row stands for; rows may have been dropped or repeated.
        """
        original = self.original
        if self.detections is original and changed.row is original.row and _only_rescored(changed, original):
            return changed
        labels, label = self._own_labels(changed)
        if not self.aside and (changed.row is original.row or np.array_equal(changed.row, original.row)):
            new: dict[str, Any] = {"label": label, "score": changed.score, "xywh": changed.xywh}
            return replace(_relabelled(original, labels), **new)
        position = np.empty(original.row.max(initial=-1) + 1, np.int64)
        position[original.row] = np.arange(len(original))
        rows = np.concatenate([self.aside.rows, position[changed.row]])
        # Within its image, a second label follows the input's own rows.
        place = np.where(repeats(rows), 2 * original.offsets[original.image[rows] + 1] - 1, 2 * rows)
        order = np.argsort(place, kind="stable")
        new = {
            name: np.concatenate([getattr(original, name)[self.aside.rows], column])[order]
            for name, column in (("label", label), ("score", changed.score), ("xywh", changed.xywh))
        }
        return replace(_relabelled(original.take_rows(rows[order]), labels), **new)

    def _own_labels(self, changed: Detections) -> tuple[Labels, Ints]:
        own = self.original.labels
        if changed.labels is own or _positions(changed.labels, own) is None:
            return own, changed.label
        position = class_positions(changed.labels, own)
        label = position[changed.label]
        if label.min(initial=0) >= 0:
            return own, label
        new = np.unique(changed.label[label < 0])
        names = tuple(changed.labels.names[i] for i in new.tolist())
        whole = extended(own, names)
        position = position.copy()
        position[new] = len(own) + np.arange(len(new))
        return whole, position[changed.label]


def _only_rescored(changed: Detections, original: Detections) -> bool:
    same = ("images", "labels", "offsets", "probabilities", "source")
    return all(getattr(changed, name) is getattr(original, name) for name in same) and not (
        changed.extra or original.extra
    )


def join(
    detections: Detections,
    labels: Labels,
    images: Images | None = None,
    *,
    ignore_unknown: bool = False,
    owner: str | None = None,
) -> Joined:
    """Join classes by name, or by id where the detections have no names, and images by file name or id.

    Rows of other classes or images are an error, or with `ignore_unknown` are left aside.
    `owner` is what messages call the one whose labels these are.
    """
    owner = owner or ("the model" if images is None else "the truth")
    original = joined = with_labels(detections, labels, stated=False)
    strange_class = strange_image = None
    position = _positions(original.labels, labels)
    if position is not None and position.min(initial=0) < 0 and (position[original.label] < 0).any():
        strange_class = position[original.label] < 0
    found = (
        None
        if images is None or images is original.images
        else match_images(original.images, images, original.origin)
    )
    strange = None if found is None else found < 0
    if original.images.fractions:
        unsized = np.isnan(original.images.sizes[:, 0])
        strange = unsized if strange is None else strange | unsized
    if strange is not None and np.diff(original.offsets)[strange].any():
        strange_image = strange[original.image]

    aside = _NOTHING
    if strange_class is not None or strange_image is not None:
        none = np.zeros(len(original), bool)
        by_class, by_image = (none if rows is None else rows for rows in (strange_class, strange_image))
        if by_class.any():
            _refuse_other_numbering(original, by_class)
        if not ignore_unknown:
            if by_image.any():
                raise _unknown_images(original, by_image, images, owner)
            raise _unknown_classes(original, by_class, labels, owner)
        aside = Aside(
            np.flatnonzero(by_class | by_image),
            tuple(original.labels.names[i] for i in np.unique(original.label[by_class]).tolist()),
            tuple(np.unique(original.image[by_image]).tolist()),
        )
        joined = joined.take_rows(~(by_class | by_image))
    if position is not None:
        probabilities = _columns(joined, position, len(labels))
        joined = replace(joined, labels=labels, label=position[joined.label], probabilities=probabilities)
    if found is not None and images is not None:
        joined = joined.on_images(images, found)
    return Joined(joined, aside, original)


@lru_cache(maxsize=16)
def _positions(own: Labels, known: Labels) -> Ints | None:
    """`class_positions`, or None for the very same labels. It tells of the names that differ, once."""
    if own == known:
        return None
    position = class_positions(own, known)
    pairs = zip(own.names, position.tolist(), strict=True) if own.named and known.named else ()
    joins = [(name, known.names[at]) for name, at in pairs if at >= 0 and known.names[at] != name]
    if new := [pair for pair in joins if frozenset(pair) not in _told]:
        _told.update(map(frozenset, new))
        log.info(
            "Classes joined across spellings: %s.", some([f"{one!r} is {other!r}" for one, other in new])
        )
    return position


def detector_labels(detections: Detections, reference: Labels) -> Labels:
    """The classes that the detector can give, with names, and with the ids that its file uses."""
    labels = with_labels(detections, reference, stated=False).labels
    kept = [i for i in range(len(labels)) if not is_unlisted(labels, i)]
    return labels if len(kept) == len(labels) else labels.take(kept)


def with_labels(detections: Detections, known: Labels, *, stated: bool) -> Detections:
    """Detections that list all their detector's classes, from `known` unless they do so already."""
    own = detections.labels
    if own is known or own.numbering is Numbering.LISTED:
        return detections
    labels, position = completed(own, known, detections.origin, stated=stated)
    if labels is own:
        return detections
    probabilities = _columns(detections, position, len(labels))
    return replace(detections, labels=labels, label=position[detections.label], probabilities=probabilities)


def _columns(detections: Detections, position: Ints, count: int) -> Floats | None:
    """The probabilities with column i moved to `position[i]`, or dropped for -1."""
    given = detections.probabilities
    if given is None or np.array_equal(position, np.arange(count)):
        return given
    column = np.full(count, -1)
    column[position[position >= 0]] = np.flatnonzero(position >= 0)
    moved = given.take(column, axis=1)
    moved[:, column < 0] = 0
    return moved


def _relabelled(detections: Detections, labels: Labels) -> Detections:
    """The same rows under labels that start with their own."""
    if labels is detections.labels:
        return detections
    probabilities = _columns(detections, np.arange(len(detections.labels)), len(labels))
    return replace(detections, labels=labels, probabilities=probabilities)


def _unknown_images(detections: Detections, rows: Bools, images: Images | None, owner: str) -> InputError:
    strangers = np.unique(detections.image[rows])
    example = image_name(detections.images, int(strangers[0]))
    if images is None:
        owner, cure = "--images", f"Their boxes are fractions, so their sizes are needed. {_LEAVE_ASIDE}"
    elif rows.all() and len(images):
        cure = (
            f"Not one of its images is there; the first there is {image_name(images, 0)!r}. "
            "If they are the same under other names, give --images: a COCO file with their ids and names."
        )
    else:
        cure = f"Perhaps only some images are labelled. {_LEAVE_ASIDE}"
    return InputError(
        detections.origin,
        f"has {counted(rows.sum(), 'detection')} on {counted(len(strangers), 'image')} that {owner} lacks, "
        f"such as {example!r}. {cure}",
    )


def refuse_unlisted(detections: Detections, ignore_unknown: bool) -> None:
    """Raise for class ids that the list of labels lacks, as a join would: it may be the wrong list."""
    unlisted = _unlisted(detections.labels)
    if len(unlisted) and (rows := np.isin(detections.label, unlisted)).any():
        _refuse_other_numbering(detections, rows)
        if not ignore_unknown:
            raise _unknown_classes(detections, rows, detections.labels, "the list of classes")


@lru_cache(maxsize=16)
def _unlisted(labels: Labels) -> Ints:
    return np.flatnonzero([is_unlisted(labels, at) for at in range(len(labels))])


def _used_and_listed(detections: Detections) -> tuple[set[int], set[int]]:
    own = detections.labels
    used = {own.ids[i] for i in np.unique(detections.label).tolist()}
    return used, {key for i, key in enumerate(own.ids) if not is_unlisted(own, i)}


def _refuse_other_numbering(detections: Detections, unknown: Bools) -> None:
    """Raise if the ids plainly count from another start. The known ones then stand for other classes."""
    used, listed = _used_and_listed(detections)
    telling = len(detections) >= ROWS_TO_TELL and used - listed and (0 in used) != (0 in listed)
    if telling and (cause := other_numbering(used, listed)):
        raise InputError(
            detections.origin,
            f"has {counted(unknown.sum(), 'detection')} of unknown classes, such as category id "
            f"{min(used - listed)}. {cause} With --ignore-unknown, the others would be of the wrong classes.",
        )


def _unknown_classes(detections: Detections, rows: Bools, labels: Labels, owner: str) -> InputError:
    own, strangers = detections.labels, np.unique(detections.label[rows]).tolist()
    name = own.names[strangers[0]]
    if own.named and not labels.named and len(labels):
        problem = f"its classes have names, such as {name!r}, and those of {owner} are only numbers."
        return InputError(detections.origin, f"{problem} Give --labels, with the name of each number.")
    if unlisted := [i for i in strangers if is_unlisted(own, i) or not own.named]:
        example, cause = f"category id {own.ids[unlisted[0]]}", likely_cause(*_used_and_listed(detections))
    elif any(each.startswith("/m/") for each in (name, *labels.names[:1])):
        example, cause = repr(name), "For Open Images' codes, give its class descriptions as --labels."
    else:
        near = get_close_matches(name, labels.names, 1)
        example = repr(name)
        cause = (
            f"Classes join by name{f', and the nearest there is {near[0]!r}' if near else ''}. If these are "
            "its classes in other words, or kinds of them, give --translate a map from `kgstore translate`."
        )
    # Leaving every row aside would only give an empty result.
    is_empty = rows.all() and owner == "the truth"
    aside = "" if is_empty else " If they are other classes, give --ignore-unknown."
    return InputError(
        detections.origin,
        f"has {counted(rows.sum(), 'detection')} of {counted(len(strangers), 'class')} that {owner} lacks, "
        f"such as {example}. {cause}{aside}",
    )
