"""Giving names to the classes of an input that has numbers, and numbers to one that has names."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from reopt.data.builtin_labels import BUILTIN, COCO
from reopt.data.labels import Labels, Numbering
from reopt.data.names import positions
from reopt.support.arrays import Ints
from reopt.support.errors import InputError


def unnumbered(names: Iterable[str], first: int = -1) -> Labels:
    """Labels for an input that has names alone. Their ids are negative, so that no file's id joins them."""
    names = tuple(names)
    return Labels(names, tuple(range(first, first - len(names), -1)))


def only_names(names: Iterable[str]) -> Labels:
    """The classes in use in an input that has names alone."""
    return replace(unnumbered(names), numbering=Numbering.NAMES)


def has_ids(labels: Labels) -> bool:
    """Whether files can refer to these classes by number."""
    return any(key >= 0 for key in labels.ids)


def extended(labels: Labels, names: tuple[str, ...]) -> Labels:
    """The labels and then more, which have ids only if all are evidently from one built-in set."""
    ids = unnumbered(names, min([0, *labels.ids]) - 1).ids
    for builtin in BUILTIN.values():
        found = positions(labels.names + names, builtin.names)
        if min(found) >= 0 and tuple(builtin.ids[i] for i in found[: len(labels)]) == labels.ids != ():
            ids = tuple(builtin.ids[i] for i in found[len(labels) :])
            break
    return Labels(labels.names + names, labels.ids + ids)


def unlisted_name(key: int) -> str:
    """The name of a class id that the labels lack. It joins nothing, and is refused or left aside later."""
    return f"unlisted id {key}"


def is_unlisted(labels: Labels, position: int) -> bool:
    """Whether this class is only an id that the labels lacked."""
    return labels.names[position] == unlisted_name(labels.ids[position])


def completed(own: Labels, known: Labels, origin: str, *, stated: bool) -> tuple[Labels, Ints]:
    """The classes that an input's maker can give, in its numbering, and where each of `own` is among them.

    `known` was `stated` to be the maker's list, or else is the truth's or a model's.
    """
    classes = own.numbering
    if classes is Numbering.LISTED or (own.named and not known.named):
        return own, np.arange(len(own))
    if own.named:
        return _completed_names(own, known, numbered=classes is Numbering.NAMES_AND_IDS)
    if len(own) and len(known) and not has_ids(known):
        raise InputError(
            origin,
            "its classes are numbers, and the truth or model has only names. Give the detector's --labels.",
        )
    known = _numbered(own, classes, known, origin, stated)
    position = _positions_of_ids(known)
    if extra := tuple(key for key in own.ids if key not in position):
        position = position | {key: len(known) + i for i, key in enumerate(extra)}
        known = Labels(known.names + tuple(map(unlisted_name, extra)), known.ids + extra, known.named)
    return known, np.array([position[key] for key in own.ids], np.int64)


@lru_cache(maxsize=16)
def _positions_of_ids(labels: Labels) -> dict[int, int]:
    return {key: position for position, key in enumerate(labels.ids)}


def _completed_names(own: Labels, known: Labels, *, numbered: bool) -> tuple[Labels, Ints]:
    found = name_positions(own.names, known.names)
    taken = _positions_of_ids(known)
    if numbered and [taken.get(key, -1) for key in own.ids] != found.tolist():
        return own, np.arange(len(own))  # Its numbering is another, so the other classes' ids are unknown.
    known = respelled(known, own.names, found)
    if not (extra := np.flatnonzero(found < 0).tolist()):
        return known, found
    names, ids = tuple(own.names[i] for i in extra), tuple(own.ids[i] for i in extra)
    whole = Labels(known.names + names, known.ids + ids) if numbered else extended(known, names)
    return whole, np.where(found < 0, len(known) - 1 + np.cumsum(found < 0), found)


def respelled(known: Labels, names: tuple[str, ...], found: Ints) -> Labels:
    """`known`, with the class at `found[i]` spelled as `names[i]`: an input keeps its own spellings."""
    pairs, own = zip(names, found.tolist(), strict=True), set(names)
    if not (spelling := {at: name for name, at in pairs if at >= 0 and known.names[at] not in own}):
        return known
    return replace(known, names=tuple(spelling.get(at, name) for at, name in enumerate(known.names)))


@lru_cache(maxsize=16)
def name_positions(wanted: tuple[str, ...], among: tuple[str, ...]) -> Ints:
    """`positions`, remembered, because a video asks the same for each frame. Never change the result."""
    exact = _positions_of_names(among)
    if all(name in exact for name in wanted):
        return np.array([exact[name] for name in wanted], np.int64)
    return np.array(positions(wanted, among), np.int64)


@lru_cache(maxsize=16)
def _positions_of_names(names: tuple[str, ...]) -> dict[str, int]:
    return {name: position for position, name in reversed(list(enumerate(names)))}


@lru_cache(maxsize=16)
def class_positions(own: Labels, known: Labels) -> Ints:
    """Where each class is among the known ones, or -1: by name, unless just one side has names."""
    if own.named and known.named:
        return name_positions(own.names, known.names)
    if not (own.named or known.named):
        return np.array([_positions_of_names(known.names).get(name, -1) for name in own.names], np.int64)
    position = _positions_of_ids(known)
    return np.array([position.get(key, -1) for key in own.ids], np.int64)


def _numbered(own: Labels, classes: Numbering, known: Labels, origin: str, stated: bool) -> Labels:
    """`known` with the ids that this kind of input gives its classes."""
    from_zero = 0 in _positions_of_ids(known)
    if classes is Numbering.INDICES and not from_zero and len(own) and known.named:
        if not stated:
            raise InputError(
                origin,
                "classes here are indices from 0, and the ids of the truth or model are not. "
                "Name the detector's classes with --labels: its YAML, a list of names, or coco80 or voc.",
            )
        return Labels.of(name for _, name in sorted(zip(known.ids, known.names, strict=True)))
    if classes is not Numbering.ULTRALYTICS or not from_zero:
        return known
    from_one = Labels(known.names, tuple(key + 1 for key in known.ids), known.named)
    if len(known) != len(COCO) or positions(COCO.names[:3], known.names) != [0, 1, 2]:
        return from_one
    used = set(own.ids)
    if not used <= set(COCO.ids):
        return from_one
    if max(used, default=0) > len(COCO) or all(COCO.ids[key - 1] == key for key in used):
        return Labels(known.names, COCO.ids)
    raise InputError(
        origin,
        "Ultralytics numbers COCO's classes 1 to 90 on COCO and 1 to 80 elsewhere, and this fits both. "
        "Give --labels coco for the first, or a COCO file whose categories run from 1 to 80.",
    )


def likely_cause(used: set[int], known: set[int]) -> str:
    """Why a file's class ids may not be among the known ones."""
    return (
        other_numbering(used, known)
        or "If the detector numbers its classes in another way, give its --labels."
    )


def other_numbering(used: set[int], known: set[int]) -> str:
    """A numbering under which all of a file's class ids would be known, if there is one."""
    if used <= set(range(len(known))) and max(known, default=0) > len(known):
        return "They look like indices from 0, not ids: give the detector's --labels, such as coco80."
    for shift, start in ((1, "0 where the labels start at 1"), (-1, "1 where the labels start at 0")):
        if {key + shift for key in used} <= known:
            return f"They may be off by one, counting from {start}: give the detector's --labels."
    if used <= set(COCO.ids) and len(known) == len(COCO):
        return "They look like COCO's ids, 1 to 90: give --labels coco."
    return ""
