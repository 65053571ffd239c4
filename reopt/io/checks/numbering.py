"""Telling from the truth how a file numbers its classes."""

import logging
from collections.abc import Iterator

import numpy as np

from reopt.data.builtin_labels import COCO
from reopt.data.joining.classes import class_positions, completed, has_ids
from reopt.data.labels import Labels, Numbering
from reopt.data.names import positions
from reopt.io.checks.agreement import BesideTruth, far_better
from reopt.support.arrays import Ints
from reopt.support.errors import InputError

log = logging.getLogger(__name__)

_ENOUGH = 3
_GIVE_IDS = "Give --labels with each of the detector's ids, as a CSV file of `id, name`."
_CURES = {
    Numbering.LISTED: "Correct its own list of classes.",
    Numbering.INDICES: "Give --labels with a name a line for each number from 0, used or not.",
}


def better_numbering(beside: BesideTruth, given: Labels | None, *, may_differ: bool) -> Labels | None:
    """The classes under other ids, if the boxes show that the file means those. None if it is as it seems.

    Unless the file `may_differ` from the list that it was read with, such a finding is an error.
    """
    truth, own, origin = beside.truth, beside.parsed.labels, beside.origin
    listed = own if own.numbering is Numbering.LISTED else given or truth.labels
    if own.numbering in (Numbering.NAMES, Numbering.NAMES_AND_IDS) or not has_ids(listed):
        return None
    try:
        labels, position = completed(own, listed, origin, stated=given is not None)
        as_read = class_positions(labels, truth.labels)[position]
        listed = labels.take(range(len(listed)))  # Without the ids that it lacks, which come last.
    except InputError:  # It will be raised again if no numbering is found.
        as_read = np.full(len(own), -1)
    label, right = beside.hits()
    used = np.bincount(beside.parsed.label, minlength=len(own)) > 0
    impossible = (as_read[used] < 0).any() or not np.isin(as_read[used], truth.label).any()
    readings = [
        (reading, other, _in_truth(own, other, listed, truth.labels))
        for reading, other in _numberings(listed)
    ]
    # Of those that fit alike, one that knows every id comes first.
    merits = [((joined[label] == right).sum(), (joined[used] >= 0).all()) for _, _, joined in readings]
    best = [each for each, merit in zip(readings, merits, strict=True) if merit == max(merits)]
    reading, other, joined = best[0]
    may_differ &= all(np.array_equal(rival[used], joined[used]) for _, _, rival in best)
    agrees, agreed = (np.asarray(each[label] == right, np.int64) for each in (joined, as_read))
    # Only rows that the two differ on can tell them apart: on COCO, `person` is 1 either way.
    differing = np.count_nonzero(joined[label] != as_read[label])
    knows_all = set(np.array(own.ids)[used].tolist()) <= set(other.ids)
    if not far_better(agrees, agreed, max(1 if impossible and knows_all else _ENOUGH, differing / 3)):
        return None
    # A detector may well take one class for its neighbour in the list, but hardly two.
    several = len(np.unique(right[agrees > agreed])) > 1
    if not several and agreed.any() and not (impossible and knows_all):
        return None
    key = own.ids[label[np.argmax(agrees > agreed)]]
    finding = f"{reading}, so that {key} is {other.names[other.ids.index(key)]!r}"
    # Without the truth, YOLO's numbers are always read from 0, so a model must not learn them otherwise.
    may_differ &= own.numbering is not Numbering.INDICES or 0 in other.ids
    if may_differ and knows_all and (several or impossible) and own.numbering is not Numbering.LISTED:
        log.info(
            "%s: its classes are taken to be %s, since its boxes fit the truth that way.", origin, finding
        )
        return other
    problem = (
        f"its boxes fit the objects of {truth.origin}, but its classes do so only if they are {finding}."
    )
    raise InputError(origin, f"{problem} {_CURES.get(own.numbering, _GIVE_IDS)}")


def _in_truth(own: Labels, numbered: Labels, listed: Labels, truth: Labels) -> Ints:
    """The truth's label for each of a file's ids, or -1. `numbered` is `listed` under other ids."""
    position = dict(zip(numbered.ids, class_positions(listed, truth).tolist(), strict=True))
    return np.array([position.get(key, -1) for key in own.ids], np.int64)


def _numberings(listed: Labels) -> Iterator[tuple[str, Labels]]:
    """The same classes under each numbering that detectors are known to use."""
    ids = np.array(listed.ids)
    rank, place = np.argsort(np.argsort(ids)), np.arange(len(ids))
    numberings = {
        "the ids as listed": ids,
        "indices from 0": rank,
        "positions from 1": rank + 1,
        "off by one, too low": ids - 1,
        "off by one, too high": ids + 1,
        "indices from 0 in the order listed": place,
        "indices from 0 in the order of the alphabet": np.argsort(np.argsort(listed.names)),
    }
    if len(listed) == len(COCO) and min(found := positions(listed.names, COCO.names)) >= 0:
        numberings["COCO's ids, from 1 to 90"] = np.array(COCO.ids)[found]
    for reading, keys in numberings.items():
        yield reading, Labels(listed.names, tuple(keys.tolist()), listed.named)
