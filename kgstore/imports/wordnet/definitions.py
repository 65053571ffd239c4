"""What WordNet's definitions say that its links do not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from kgstore.db.spelling import PREPOSITIONS
from kgstore.imports.wordnet.files import Synset

_OPENING = re.compile(r"^\(.*?\) *")
_AFTER_THE_NOUN = re.compile(
    rf"[;:,(]| (?:{PREPOSITIONS}|as|between|like|that|which|who|whose|where|without|made|used|especially"
    r"|usually|\w{3,}ing (?!(?:of|for|in|that|with|used)\b)(?=\w))\b"
)
_FEWEST_KINDS = 3
_NEAR, _MOST_STEPS = 2, 3
_FEWEST_LEVELS = 6
"""Fewer levels from the root lie senses such as `artifact`, which nearly any two things share."""


def defined_as(senses: Sequence[Synset]) -> Iterator[tuple[int, int]]:
    """Each sense whose definition calls it a kind of another, where the links do not.

    A bus is "a vehicle carrying many passengers", yet WordNet has it only under public transport. The noun
    is taken in its first sense, and only if that is a near relative: both are conveyances.
    An artifact that is made up of members is also what all of those are, as a train is a wheeled vehicle.
    """
    parents = [[end for relation, end in sense.links if relation == "KIND_OF"] for sense in senses]
    kinds = Counter(parent for its in parents for parent in its)
    named = {
        sense.words[0]: at
        for at, sense in enumerate(senses)
        if sense.ranks[0] == 1 and kinds[at] >= _FEWEST_KINDS
    }

    def above(start: int) -> dict[int, int]:
        steps, level = {start: 0}, [start]
        for at in level:
            for parent in parents[at]:
                if parent not in steps:
                    steps[parent] = steps[at] + 1
                    level.append(parent)
        return steps

    members = defaultdict(list)
    for at, sense in enumerate(senses):
        for relation, end in sense.links:
            if relation == "MEMBER_OF" and senses[end].category == "artifact":
                members[end].append([each for each, steps in above(at).items() if 0 < steps <= _NEAR])
    for whole, (first, *others) in members.items():
        shared = [each for each in first if others and all(each in its for its in others)]
        if shared and shared[-1] not in above(whole):
            yield whole, shared[-1]

    for at, sense in enumerate(senses):
        words = _AFTER_THE_NOUN.split(_OPENING.sub("", sense.definition), maxsplit=1)[0].split()
        if "and" in words:
            continue
        genus = named.get(" ".join(words[-2:]), named.get("".join(words[-1:])))
        if genus is None or genus in parents[at] or senses[genus].category != sense.category:
            continue
        own, noun = above(at), senses[genus].words[0]
        if any(noun in senses[each].words for each in own) or at in above(genus):
            continue
        if any(
            own.get(parent, _MOST_STEPS + 1) <= _MOST_STEPS and len(above(parent)) >= _FEWEST_LEVELS
            for parent in parents[genus]
        ):
            yield at, genus


def mentions(senses: Sequence[Synset]) -> Counter[str]:
    """How often the definitions use each word, and each two words in a row. Familiar things come up often."""
    words = re.findall(r"[a-z']+|[^\s-]", " ; ".join(sense.definition for sense in senses).lower())
    return Counter(chain(words, map("_".join, pairwise(words))))
