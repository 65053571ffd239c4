"""Giving names to the classes of an input that has numbers, and numbers to one that has names."""

from functools import lru_cache

import numpy as np

from reopt.arrays import Ints
from reopt.errors import InputError
from reopt.formats.builtin_labels import COCO
from reopt.formats.parsed import Classes
from reopt.labels import Labels, positions


def unlisted_name(key: int) -> str:
    """The name of a class id that the labels lack. It joins nothing, and is refused or left aside later."""
    return f"unlisted id {key}"


def is_unlisted(labels: Labels, position: int) -> bool:
    """Whether this class is only an id that the labels lacked."""
    return labels.names[position] == unlisted_name(labels.ids[position])


def completed(
    own: Labels, classes: Classes, known: Labels, origin: str, *, stated: bool
) -> tuple[Labels, Ints]:
    """The classes that an input's maker can give, in its numbering, and where each of `own` is among them.

    `known` was `stated` to be the maker's list, or else is the truth's or a model's.
    """
    if classes is Classes.LISTED or (own.named and not known.named):
        return own, np.arange(len(own))
    if own.named:
        return _completed_names(own, known, has_ids=classes is Classes.NAMES_AND_IDS)
    known = _numbered(own, classes, known, origin, stated)
    position = _positions_of_ids(known)
    if extra := tuple(key for key in own.ids if key not in position):
        position = position | {key: len(known) + i for i, key in enumerate(extra)}
        known = Labels(known.names + tuple(map(unlisted_name, extra)), known.ids + extra, known.named)
    return known, np.array([position[key] for key in own.ids], np.int64)


@lru_cache(maxsize=16)
def _positions_of_ids(labels: Labels) -> dict[int, int]:
    return {key: position for position, key in enumerate(labels.ids)}


def _completed_names(own: Labels, known: Labels, *, has_ids: bool) -> tuple[Labels, Ints]:
    found = list(name_positions(own.names, known.names))
    taken = _positions_of_ids(known)
    if has_ids and any(taken.get(key, -1) != at for key, at in zip(own.ids, found, strict=True)):
        return own, np.arange(
            len(own)
        )  # It numbers its classes in another way, so the others' ids are unknown.
    names, ids = list(known.names), list(known.ids)
    for i, name in enumerate(own.names):
        if found[i] < 0:
            found[i] = len(names)
            names.append(name)
            ids.append(own.ids[i] if has_ids else max(ids, default=-1) + 1)
    return Labels(tuple(names), tuple(ids)), np.array(found, np.int64)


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


def _numbered(own: Labels, classes: Classes, known: Labels, origin: str, stated: bool) -> Labels:
    """`known` with the ids that this kind of input gives its classes."""
    from_zero = 0 in _positions_of_ids(known)
    if classes is Classes.INDICES and not from_zero and len(own) and known.named:
        if not stated:
            raise InputError(
                origin,
                "classes here are indices from 0, and the ids of the truth or model are not. "
                "Name the detector's classes with --labels: its YAML, a list of names, or coco80 or voc.",
            )
        return Labels.of(name for _, name in sorted(zip(known.ids, known.names, strict=True)))
    if classes is not Classes.ULTRALYTICS or not from_zero:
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
        "Ultralytics numbers COCO's classes 1 to 90 on COCO itself and 1 to 80 elsewhere, and this file fits both. "
        "Give --labels coco for the first, or a COCO file whose categories run from 1 to 80.",
    )


def likely_cause(used: set[int], known: set[int]) -> str:
    """Why a file's class ids may not be among the known ones."""
    if used <= set(range(len(known))) and max(known, default=0) > len(known):
        return "They look like indices from 0, not ids: give the detector's --labels, such as coco80."
    for shift, start in ((1, "0 where the labels start at 1"), (-1, "1 where the labels start at 0")):
        if {key + shift for key in used} <= known:
            return f"They may be off by one, counting from {start}: give the detector's --labels."
    if used <= set(COCO.ids) and len(known) == len(COCO):
        return "They look like COCO's ids, 1 to 90: give --labels coco."
    return "If the detector numbers its classes in another way, give its --labels."
