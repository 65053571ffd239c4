"""Which pairs of images the boxes show to be related."""

from dataclasses import dataclass

import numpy as np

from reopt.metrics.groups.alignment import compare
from reopt.metrics.groups.candidates import candidates
from reopt.metrics.groups.landmarks import Landmarks
from reopt.support.arrays import Bools, Ints

_BY_CHANCE = 3.5
"""Among n unrelated images, under one in a hundred has a match with more evidence than this plus log n."""
_LEAST_EVIDENCE = 4.5
_SOME_RELATED, _MOST_RELATED = 0.3, 0.65
"""As the share of images with a clear match rises between these, the evidence needed falls to the least."""
_RANDOM_PAIRS = 1000
_LEAST_EXCESS = 0.1


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of related images, the strongest first."""

    images: Ints
    partners: Ints
    """As from `compare`."""
    clear: Bools
    """Whether a link would hold even in a set that had no others."""
    telling: list[bool]
    """For each order, whether neighbours in it tend to be related."""


def links_of(marks: Landmarks, orders: list[Ints]) -> Links:
    """`orders` lists pairs of images that are neighbours, such as by id and by frame number."""
    count = len(marks.offsets) - 1
    anchors = candidates(marks)
    evidence, partners = compare(marks, anchors)
    by_chance = np.log(count) + _BY_CHANCE
    clear = evidence > by_chance
    related = len(np.unique(marks.rows["image"][anchors[clear]])) / count
    kept = evidence > np.interp(related, [_SOME_RELATED, _MOST_RELATED], [by_chance, _LEAST_EVIDENCE])
    found = [(anchors[kept], evidence[kept], partners[kept], clear[kept])]

    # Where neighbours match far more often than random pairs do, any evidence at all links them.
    random = np.random.default_rng(0).integers(count, size=(_RANDOM_PAIRS, 2))
    usual = int((compare(marks, _first_landmarks(marks, random))[0] > 0).sum()) / _RANDOM_PAIRS
    telling = []
    for pairs in orders:
        anchors = _first_landmarks(marks, pairs)
        evidence, partners = compare(marks, anchors)
        telling.append(int(np.count_nonzero(evidence > 0)) > len(pairs) * (1.5 * usual + _LEAST_EXCESS))
        kept = evidence > (0 if telling[-1] else by_chance)
        found.append((anchors[kept], evidence[kept] + by_chance, partners[kept], kept[kept]))

    anchors, evidence, partners, clear = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-evidence, kind="stable")
    return Links(marks.rows["image"][anchors[order, ::2]], partners[order], clear[order], telling)


def _first_landmarks(marks: Landmarks, pairs: Ints) -> Ints:
    """Anchors for those pairs of different images that both have landmarks."""
    usable = (np.diff(marks.offsets)[pairs] > 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])
    return np.repeat(marks.offsets[pairs[usable]], 2, axis=1)
