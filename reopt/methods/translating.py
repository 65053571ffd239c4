"""Applying a map of labels to detections, with nothing learned."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.join import refuse_unlisted
from reopt.data.labels import Labels
from reopt.data.names import positions
from reopt.data.translation import Translation
from reopt.methods.pooling.pooling import Pooling
from reopt.methods.pooling.sources import Sources
from reopt.support.errors import InputError
from reopt.support.wording import counted, some

log = logging.getLogger(__name__)

Targets = list[list[int] | None]
"""For each of a detector's labels, the positions that it leads to. None where that is not known."""


def translate(
    detections: Detections,
    translation: Translation,
    ignore_unknown: bool = False,
    *,
    onto: Labels | None = None,
) -> Detections:
    """The detections under the map's labels, or those `onto` which it leads. Rows on one object are merged.

    A label that the map lacks is an error, or with `ignore_unknown` its boxes are dropped.
    """
    labels = translation.targets if onto is None else onto
    refuse_unnamed(detections)
    targets, pooling = _plan(detections.labels, translation, labels, ignore_unknown)
    report_dropped(detections, targets, translation.origin, ignore_unknown)
    if pooling is None:
        return replace(detections[:0], labels=labels, probabilities=None)
    return on_records(detections, pooling.apply(pooling.sources.gather([detections], [0])))


@lru_cache(maxsize=16)
def _plan(
    own: Labels, translation: Translation, labels: Labels, ignore_unknown: bool
) -> tuple[Targets, Pooling | None]:
    targets = targets_of(own, translation, labels, ignore_unknown)
    if not any(targets):
        return targets, None
    sources = Sources.of(labels, [own], [[its or [] for its in targets]])
    return targets, Pooling(sources, np.ones(len(sources), bool))


def refuse_unnamed(detections: Detections) -> None:
    """Raise if the classes are only numbers."""
    if len(detections) and not detections.labels.named:
        problem = "its classes are numbers, and a map has names."
        raise InputError(detections.origin, f"{problem} Give the detector's classes with --labels.")


def targets_of(own: Labels, translation: Translation, labels: Labels, ignore_unknown: bool) -> Targets:
    """Where each of a detector's labels leads among `labels`."""
    names = translation.targets.names
    place = dict(zip(names, positions(names, labels.names), strict=True))
    if not ignore_unknown and (unknown := [name for name in names if place[name] < 0]):
        raise InputError(
            translation.origin,
            f"leads to {counted(len(unknown), 'label')} that the truth lacks: {some(unknown, 5)}. "
            "Correct its column `to`, or drop their boxes with --ignore-unknown.",
        )
    place |= {name: at for at, name in enumerate(labels.names)}
    return [
        None if its is None else sorted({place[name] for name in its} - {-1})
        for its in translation.targets_of(own.names, labels.names)
    ]


def report_dropped(
    detections: Detections, targets: Sequence[Sequence[int] | None], owner: str, ignore_unknown: bool
) -> None:
    """Say how many boxes lead nowhere, and raise for those whose label is not known at all."""
    refuse_unlisted(detections, ignore_unknown)
    rows = np.bincount(detections.label, minlength=len(targets))
    dropped = [at for at in np.flatnonzero(rows).tolist() if not targets[at]]

    def described(chosen: list[int]) -> str:
        names = [detections.labels.names[at] for at in sorted(chosen, key=lambda at: -rows[at])]
        return f"{counted(rows[chosen].sum(), 'box')} of {counted(len(chosen), 'label')} ({some(names, 5)})"

    if not ignore_unknown and (unknown := [at for at in dropped if targets[at] is None]):
        raise InputError(
            detections.origin,
            f"has {described(unknown)} that {owner} lacks. "
            "Add each to the map, with an empty `to` to drop it, or give --ignore-unknown.",
        )
    if dropped and len(detections.images) > 1:  # A video loop would say it for every frame.
        log.info("%s: dropped %s, which lead to no label.", detections.origin, described(dropped))


def on_records(original: Detections, changed: Detections, first_row: int = 0) -> Detections:
    """The rows of `original` that `changed` stands for, with its labels, boxes and scores."""
    position = np.empty(original.row.max(initial=-1) + 1, np.int64)
    position[original.row] = np.arange(len(original))
    rows = position[changed.row - first_row]
    order = np.argsort(original.image[rows], kind="stable")
    return replace(
        replace(original, probabilities=None)[rows[order]],
        labels=changed.labels,
        label=changed.label[order],
        xywh=changed.xywh[order],
        score=changed.score[order],
    )
