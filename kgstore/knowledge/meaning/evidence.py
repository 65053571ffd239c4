"""What speaks for each sense of a label, and how much. The chances are a softmax of the weighted sum.

`python -m benchmarks.accuracy.sense_weights` fits the weights, on half of LVIS and some small vocabularies.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kgstore.knowledge.meaning.phrases import stems
from kgstore.knowledge.meaning.taxonomy import Sense, Usage
from reopt.data.names import singulars

WEIGHTS = {
    "uses": 0.7,
    "place": -2.2,
    "compounds": 0.7,
    "parts": 0.7,
    "kinds": 0.2,
    "proper name": -0.4,
    "other word": -1.8,
    "uses before computers": 1.0,
    "physical": 1.6,
    "artifact": 0.5,
    "animal": 0.3,
    "food": 0.8,
    "person": -1.1,
    "communication": 1.4,
    "electronic": 0.5,
    "clue above": 1.4,
    "clue in definition": 2.2,
    "clue nearby": 0.3,
    "qualifier": 3.4,
    "other names": 3.0,
    "definition": 12.0,
    "walk": 1.1,
    "category": 1.6,
    "taken": -1.1,
    "among electronics": 0.5,
}
_CATEGORIES = ("artifact", "animal", "food", "person", "communication")
_ELECTRONIC = stems("computer electronic")

Evidence = dict[str, float]


class Hints(NamedTuple):
    """What a label says of itself, besides its noun."""

    qualifier: str = ""
    """What it has in brackets. Unlike the other clues, that is there only to pick the sense."""
    clues: str = ""
    """The words before its noun, and what it is said to be a kind of."""
    names: frozenset[str] = frozenset()
    """Its synonyms and other spellings."""
    definition: str = ""


def text_of(sense: Sense) -> frozenset[str]:
    """The stems of its words and its definition."""
    return stems(f"{' '.join(sense.words)} {sense.definition}")


def own_evidence(usages: Sequence[Usage], hints: Hints) -> list[Evidence]:
    """For each candidate, all that does not depend on the other labels."""
    most_uses = max((usage.uses for usage in usages if usage.sense.category != "artifact"), default=0)
    # Its own singular is no other name, or `stairs` would always be two of a `stair`.
    others = hints.names.difference(*([usage.word, *singulars(usage.word)] for usage in usages[:1]))
    return [
        {
            **_of_usage(usage),
            **_of_hints(usage.sense, hints),
            "other word": usage.word != usages[0].word,
            "other names": math.sqrt(len(others.intersection(usage.sense.names))),
            # The tagged texts are of 1961, when a mouse was always an animal.
            "uses before computers": is_electronic(usage.sense) * math.log1p(most_uses),
        }
        for usage in usages
    ]


def _of_usage(usage: Usage) -> Evidence:
    sense = usage.sense
    place = sense.names.index(usage.word) if usage.word in sense.names else 0
    return {
        "uses": math.log1p(usage.uses),
        # A sense's best known word comes first, and a label is likelier to use that than its third.
        "place": math.log1p(place),
        "compounds": math.log1p(usage.compounds),
        "parts": math.log1p(sense.parts),
        "kinds": math.log1p(sense.kinds),
        "proper name": sense.is_instance or sense.words[place][0].isupper(),
        "physical": any(each.name == "physical_entity.n.01" for each in sense.above),
        **{category: sense.category == category for category in _CATEGORIES},
        "electronic": is_electronic(sense),
    }


def is_electronic(sense: Sense) -> bool:
    """Whether it is of the things that took old words for their names, such as a mouse or a monitor."""
    return sense.category == "artifact" and not _ELECTRONIC.isdisjoint(text_of(sense))


def _of_hints(sense: Sense, hints: Hints) -> Evidence:
    evidence = {}
    if clues := stems(f"{hints.qualifier} {hints.clues}"):
        above = " ".join(word for each in sense.above for word in each.words)
        nearby = " ".join(each.definition for each, steps in sense.above.items() if 0 < steps <= 2)
        texts = {"above": above, "in definition": sense.definition, "nearby": nearby}
        for where, text in texts.items():
            evidence[f"clue {where}"] = len(clues & stems(text)) / len(clues)
        # `(for plants)` or `(non jewelry)` does not say what the thing is, or is a part of.
        if (named := stems(hints.qualifier)) and len(named) == len(hints.qualifier.split()):
            wholes = " ".join(word for whole in sense.wholes for word in whole)
            evidence["qualifier"] = named <= stems(f"{above} {sense.definition} {wholes}")
    if given := stems(hints.definition):
        own = stems(sense.definition)
        evidence["definition"] = len(given & own) / math.sqrt(len(given) * max(len(own), 1))
    return evidence


def chances(evidence: Sequence[Evidence]) -> list[float]:
    """Each candidate's chance of being the one that is meant."""
    scores = [sum(WEIGHTS[name] * value for name, value in each.items()) for each in evidence]
    best = max(scores, default=0.0)
    odds = [math.exp(score - best) for score in scores]
    total = sum(odds)
    return [each / total for each in odds]
