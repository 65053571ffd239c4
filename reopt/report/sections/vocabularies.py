"""How a map joins the detector's labels to the truth's, and how far each is trusted."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reopt.fitting.result import FitResult

_MOST_DRAWN, _LEAST_TRUSTED_DRAWN = 7, 2
_STRONG_SCORE = 97
"""The percentile of a detector's scores at which trust is shown."""


class Word(NamedTuple):
    """One of a detector's labels, on its way to one of the truth's."""

    name: str
    same_name: bool
    used: bool
    trust: float | None
    """The chance that a strong box under this label lies well on an object. None if that was not learned."""
    path: str


class Fan(NamedTuple):
    """The words that lead to one label, the most trusted first."""

    label: str
    words: list[Word]

    @property
    def drawn(self) -> list[Word | int]:
        """Both ends of a long list, around the number of words between them."""
        if len(self.words) <= _MOST_DRAWN:
            return list(self.words)
        first = _MOST_DRAWN - _LEAST_TRUSTED_DRAWN - 1
        return [*self.words[:first], len(self.words) - _MOST_DRAWN + 1, *self.words[-_LEAST_TRUSTED_DRAWN:]]


@dataclass(frozen=True)
class Vocabularies:
    """The counts are of the detectors' labels."""

    same_name: int
    by_map: int
    dropped: int
    fans: list[Fan]
    """For the labels that the map leads to, those with the most words in use first."""
    by_name_alone: int
    unreached: list[str]
    """Both are of the truth's labels."""
    strong_score: float | None
    """The score at which trust is shown, where there is one detector."""
    most_trust: float | None


def vocabularies_part(result: FitResult) -> Vocabularies | None:
    """None unless the fit went through a map."""
    pooling, detectors = result.model.pipeline.pooling, result.model.detectors
    if not result.translation or not pooling:
        return None
    sources = pooling.sources
    strong = np.array([float(f"{each.scores[_STRONG_SCORE]:.2g}") for each in detectors])
    every = np.arange(len(sources))
    trust = pooling.trust.chance(sources, every, strong[sources.detector]) if pooling.trust else None
    paths = {(entry.source, entry.target): entry.path for entry in result.translation.entries}
    words = defaultdict(list)
    for at in every:
        detector, label, used = (
            detectors[sources.detector[at]],
            sources.labels.names[sources.label[at]],
            bool(pooling.used[at]),
        )
        name = detector.labels.names[sources.own_label[at]]
        shown = name + f" ({detector.name})" * (len(detectors) > 1)
        its_trust = float(trust[at]) if trust is not None and used else None
        words[label].append(
            Word(shown, not sources.by_map[at], used, its_trust, paths.get((name, label), ""))
        )
    fans = [
        Fan(label, sorted(its, key=lambda word: (-(word.trust or 0), not word.same_name, word.name)))
        for label, its in words.items()
        if not all(word.same_name for word in its)
    ]
    own = np.column_stack([sources.detector, sources.own_label])
    reaching, same_name = (len(np.unique(each, axis=0)) for each in (own, own[~sources.by_map]))
    return Vocabularies(
        same_name,
        reaching - same_name,
        sum(len(each.labels) for each in detectors) - reaching,
        sorted(fans, key=lambda fan: (-sum(word.used for word in fan.words), -len(fan.words))),
        len(words) - len(fans),
        [name for name in result.truth.labels.names if name not in words],
        float(strong[0]) if len(detectors) == 1 else None,
        None if trust is None else float(trust[pooling.used].max()),
    )
