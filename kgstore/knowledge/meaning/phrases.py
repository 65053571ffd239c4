"""Which of a name's words say what the thing is, and which only describe it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from kgstore.db.spelling import PREPOSITIONS, concept_name
from kgstore.knowledge.names import QUALIFIED, alternatives, respellings
from reopt.data.names import singulars, spellings
from reopt.data.translation import ADJECTIVES, DETERMINERS

_MOST_WORDS = 12
_STEM_LETTERS = 5
_FUNCTION_WORDS = re.compile(
    rf"{PREPOSITIONS}|the|and|that|which|are|used|usually|any|its|one|having|has|especially|type|kind|non"
    "|other|such|into|often|typically|various|something|etc"
)
_AMOUNT = re.compile(r"(?:pair|group|herd|flock|bunch|slice|piece|pile|stack|row|set|picture|image)s?_of_")
_AFTER_THE_NOUN = re.compile(
    rf"_(?:{PREPOSITIONS}|without|next|that|which|who|is|are)_"
    rf"|_[a-z]+(?:ing|ed)_(?:{PREPOSITIONS}|an?|the|next|down|up)_|_(?:wearing|holding|riding|carrying)_"
    r"|_(?:\d+|standing|sitting|lying|walking|running|sleeping|flying|grazing|parked)$"
)
_AND = re.compile(r",?_(?:and|or|&)_|,_?")
_OPENINGS = (ADJECTIVES | DETERMINERS) - {"and"}
NOT_THE_THING = {"no", "non", "not", "without", "missing", "toy", "model", "fake", "stuffed", "artificial"}


class Reading(NamedTuple):
    """One way to look a name up."""

    nouns: tuple[tuple[str, ...], ...]
    """For each thing that it names, as `pen/pencil` names two, the spellings to try in order."""
    qualifier: str = ""
    """What says which sense is meant."""
    modifier: str = ""
    """The words around the noun, if the name is narrower than that: `stop` in `stop sign`."""
    is_list: bool = False
    """Whether it means all of its nouns, and not the one or the other."""


def readings(label: str) -> Iterator[Reading]:
    """The whole name first, and then ever fewer of its words.

    >>> [(each.nouns[0][0], each.modifier) for each in readings("Two red sports cars on a road.")][-3:]
    [('red_sports_cars', 'on a road'), ('sports_cars', 'red on a road'), ('cars', 'red sports on a road')]
    """
    name, qualifier = concept_name(label), ""
    if qualified := QUALIFIED.fullmatch(name):
        yield Reading(((*spellings(name), name),))
        name, qualifier = qualified[1], qualified[2].replace("_", " ")
    nouns = [_spellings(name)]
    if qualifier:
        nouns.append((f"{qualifier.replace(' ', '_')}_{name}",))
    yield Reading(tuple(nouns), qualifier)
    # In `black and white dog`, the `and` joins no things.
    listed = name if _OPENINGS.intersection(re.split("[_,]", name)) else _AND.sub("/", name)
    if "/" in listed:
        sides = [tuple(form for each in side for form in _spellings(each)) for side in alternatives(listed)]
        yield Reading(tuple(sides), qualifier, is_list=True)
    words = list(filter(None, re.split(r"[_.,;:!?\"/]", _AMOUNT.sub("", name))))
    while len(words) > 1 and (words[0] in DETERMINERS or words[0].isdecimal()):
        words = words[1:]
    phrase = "_".join(words)
    yield Reading((_spellings(phrase),), qualifier)
    cut = _AFTER_THE_NOUN.search(phrase)
    words, after = phrase[: cut.start() if cut else None].split("_"), phrase[cut.start() :] if cut else ""
    for first in range(max(len(words) - _MOST_WORDS, 0), len(words)):
        if not NOT_THE_THING.isdisjoint(words[:first]):
            return
        if modifier := " ".join([*words[:first], *after.split("_")[1:]]):
            yield Reading((_spellings("_".join(words[first:])),), qualifier, modifier)


def _spellings(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([name, *spellings(name), *(form for form, _ in respellings(name))]))


def is_description(noun: str) -> bool:
    """Whether it reads as a thing and its colour or size, even if WordNet has it: a white horse is a wave."""
    first, _, rest = noun.partition("_")
    return bool(rest) and first in ADJECTIVES


@lru_cache(maxsize=2**15)
def stems(text: str) -> frozenset[str]:
    """The beginnings of its words, by which texts are compared.

    >>> sorted(stems("for decorative ribbons and bows"))
    ['bow', 'decor', 'ribbo']
    """
    return frozenset(_stem(word) for word in content_words(text))


@lru_cache(maxsize=2**15)
def _stem(word: str) -> str:
    return [*singulars(word), word][0][:_STEM_LETTERS]


def content_words(text: str) -> list[str]:
    """Its words, but for those such as `with` that any text has."""
    return [word for word in re.findall(r"[^\W\d_]{3,}", text.lower()) if not _FUNCTION_WORDS.fullmatch(word)]
