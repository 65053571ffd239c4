"""Which pairs of images the boxes show to be related."""

from dataclasses import dataclass

import numpy as np

from reopt.metrics.groups.alignment import compare
from reopt.metrics.groups.candidates import candidates
from reopt.metrics.groups.landmarks import Landmarks
from reopt.metrics.groups.motion import likeness
from reopt.support.arrays import Bools, Ints

_BY_CHANCE = 3.5
"""Among n unrelated images, under one in a hundred has a match with more evidence than this plus log n."""
_LEAST_EVIDENCE = 4.5
_SOME_RELATED, _MOST_RELATED = 0.3, 0.65
"""As the share of images with a clear match rises between these, the evidence needed falls to the least."""
_RANDOM_PAIRS = 1000
_RARELY = 0.03
"""Neighbours are alike if only this share of random pairs are more so."""
_LEAST_EXCESS = 0.15
"""An order tells if its neighbours match half again as often as random pairs, and by this share more."""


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
    pairs, (evidence, partners) = marks.rows["image"][anchors[:, ::2]], compare(marks, anchors)
    by_chance = np.log(count) + _BY_CHANCE
    clear = evidence > by_chance
    related = len(np.unique(pairs[clear])) / count
    kept = evidence > np.interp(related, [_SOME_RELATED, _MOST_RELATED], [by_chance, _LEAST_EVIDENCE])
    found = [(pairs[kept], evidence[kept], partners[kept], clear[kept])]

    # Where neighbours match far more often than random pairs do, little evidence is enough to link them.
    random = _comparable(marks, np.random.default_rng(0).integers(count, size=(_RANDOM_PAIRS, 2)))
    random_evidence, random_likeness = compare(marks, _anchored(marks, random))[0], likeness(marks, random)[0]
    unusual = np.quantile(np.append(random_likeness, 0), 1 - _RARELY)
    usual = ((random_evidence > 0) | (random_likeness > unusual)).sum() / max(len(random), 1)
    telling = []
    for pairs in (_comparable(marks, order) for order in orders):
        (evidence, partners), (alike, moved) = compare(marks, _anchored(marks, pairs)), likeness(marks, pairs)
        matched = (evidence > 0) | (alike > unusual)
        telling.append(bool(matched.sum() > len(pairs) * (1.5 * usual + _LEAST_EXCESS)))
        kept = matched if telling[-1] else evidence > by_chance
        partners = np.where(
            ((moved >= 0).sum(axis=1) > (partners >= 0).sum(axis=1))[:, None], moved, partners
        )
        strength = by_chance + np.maximum(evidence, alike)
        found.append((pairs[kept], strength[kept], partners[kept], kept[kept]))

    pairs, strength, partners, clear = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-strength, kind="stable")
    return Links(pairs[order], partners[order], clear[order], telling)


def _comparable(marks: Landmarks, pairs: Ints) -> Ints:
    """The pairs of different images that both have landmarks."""
    return pairs[(np.diff(marks.offsets)[pairs] > 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])]


def _anchored(marks: Landmarks, pairs: Ints) -> Ints:
    return np.repeat(marks.offsets[pairs], 2, axis=1)
