"""Matrices that a user hands to `fit`."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reopt.data.cooccurrence import count_pairs, frequency_values
from reopt.data.names import positions
from reopt.data.similarity import Similarity
from reopt.data.truth import Truth
from reopt.fitting.experiment import Knowledge
from reopt.support.arrays import Bools

log = logging.getLogger(__name__)


def as_knowledge(matrices: Sequence[Similarity], truth: Truth) -> Knowledge:
    """The same matrices for every fold, but for one that was counted from the truth itself.

    That one knows the held-out images' objects, so it is counted afresh from each fold's training images.
    """
    names = [s.name for s in matrices]
    given = [
        replace(s, name=f"{s.name}-{at + 1}") if names.count(s.name) > 1 else s
        for at, s in enumerate(matrices)
    ]
    whole = _frequency(truth, "") if given else None
    leaking = [s for s in given if whole and _same(s, whole)]
    for s in leaking:
        log.info(
            "%s was counted from the truth itself, so each fold gets its own, from its training images.",
            s.name,
        )

    def knowledge(images: Bools) -> list[Similarity]:
        return [
            _frequency(truth.take_rows(images[truth.image]), s.name) if s in leaking else s for s in given
        ]

    return knowledge


def _frequency(truth: Truth, name: str) -> Similarity:
    return Similarity(truth.labels.names, frequency_values(*count_pairs(truth), len(truth)), name)


def _same(s: Similarity, whole: Similarity) -> bool:
    shared = [
        label for label, at in zip(whole.labels, positions(whole.labels, s.labels), strict=True) if at >= 0
    ]
    theirs, ours = s.select(shared).values, whole.select(shared).values
    return bool(ours.any()) and np.allclose(theirs, ours, rtol=1e-3, atol=1e-6)
