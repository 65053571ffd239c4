"""The part of WordNet that one question needs, read from the graph as it is asked for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from kgstore.db.runs import View
from kgstore.knowledge.names import SENSE_NAME
from reopt.data.names import normalise

_NEAR = 2


@dataclass(eq=False)
class Sense:
    """One meaning, which all its words share."""

    node: int
    name: str
    words: list[str]
    definition: str
    category: str
    """WordNet's broad class, such as `animal` or `artifact`."""
    kinds: int
    parts: int
    is_instance: bool
    wholes: list[list[str]]
    """The words of each thing that it is a part of."""
    parents: list["Sense"] = field(default_factory=list, repr=False)

    @cached_property
    def names(self) -> list[str]:
        """Its words, as concepts are spelled."""
        return [normalise(word) for word in self.words]

    @cached_property
    def above(self) -> dict["Sense", int]:
        """Itself and all that it is a kind of, each with the fewest steps to it, nearest first."""
        steps, reached = {self: 0}, [self]
        for sense in reached:
            for parent in sense.parents:
                if parent not in steps:
                    steps[parent] = steps[sense] + 1
                    reached.append(parent)
        return steps

    def merely_has(self, other: "Sense") -> bool:
        """Whether its definition names the other only as a part: a wheeled vehicle "has a container"."""
        what, *rest = re.split(r" (?:has|with) an? ", self.definition, maxsplit=1)
        return other.words[0] in "".join(rest) and other.words[0] not in what

    def is_like(self, other: "Sense") -> bool:
        """Whether two senses of one word are two views of one thing: a bowl as a vessel and as a dish."""
        if {self.category, other.category} in ({"plant", "food"}, {"plant"}):
            return True
        near = {sense for sense, steps in self.above.items() if steps <= _NEAR}
        return (
            self in other.above
            or other in self.above
            or any(other.above.get(sense, _NEAR + 1) <= _NEAR for sense in near)
        )


class Usage(NamedTuple):
    """One word in one sense, with the properties of its `HAS_WORD` link."""

    word: str
    sense: Sense
    rank: int
    uses: int
    mentions: int
    compounds: int
    as_adjective: int


class WordCount(NamedTuple):
    """How familiar a word is in one sense."""

    word: str
    uses: int
    mentions: int


class Taxonomy:
    """The senses that a view serves. Without WordNet it has none."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._senses: dict[int, Sense] = {}
        self._links: dict[str, list[list[Any]]] = {}

    def _rows(self, statement: str, **parameters: list[Any]) -> list[list[Any]]:
        if not (self.view.wordnet and all(parameters.values())):
            return []
        return list(self.view.read(statement, run=self.view.wordnet.id, **parameters)[0]["rows"])

    def known(self, words: Iterable[str]) -> set[str]:
        """Those of the words that WordNet has."""
        words = set(words)
        new: dict[str, list[list[Any]]] = {word: [] for word in words - self._links.keys()}
        for word, *link in self._rows("meaning/words", words=list(new)):
            new[word].append(link)
        self._links |= new
        return {word for word in words if self._links[word]}

    def usages(self, words: Iterable[str]) -> dict[str, list[Usage]]:
        """The senses of each word that WordNet has, in its order."""
        known = self.known(words)
        self.load(link[0] for word in known for link in self._links[word])
        return {
            word: sorted(
                (
                    Usage(word, self._senses[node], *rest)
                    for node, *rest in self._links[word]
                    if node in self._senses
                ),
                key=lambda usage: (usage.rank, usage.sense.name),
            )
            for word in known
        }

    def first_senses(self, words: Iterable[str]) -> dict[str, Sense]:
        """The usual sense of each word that WordNet has."""
        nodes = {word: min(self._links[word], key=lambda link: link[1])[0] for word in self.known(words)}
        self.load(nodes.values())
        return {word: self._senses[node] for word, node in nodes.items() if node in self._senses}

    def load(self, nodes: Iterable[int]) -> None:
        """Read these senses, and all above them."""
        rows = self._rows("meaning/senses", ids=list(set(nodes) - self._senses.keys()))
        new = [row for row in rows if row[0] not in self._senses]
        self._senses |= {row[0]: Sense(*row[:-1]) for row in new}
        for node, *_, parents in new:
            found = (self._senses[parent] for parent in parents if parent in self._senses)
            sense = self._senses[node]
            kinds = [parent for parent in found if len(parents) == 1 or not sense.merely_has(parent)]
            sense.parents = sorted(kinds, key=lambda parent: parent.name)

    def named(self, names: Iterable[str]) -> dict[str, Sense]:
        """The senses that go by these names. Any of a sense's words will do, as in `aeroplane.n.1`."""
        wanted = {name: found for name in names if (found := SENSE_NAME.fullmatch(name))}
        usages, senses = self.usages(normalise(found[1]) for found in wanted.values()), {}
        for name, found in wanted.items():
            word, rank = found[1].lower(), int(found[2])
            ranked = [usage.sense for usage in usages.get(normalise(word), ()) if usage.rank == rank]
            # `golf-club` and `golf_club` are one concept, and each has a first sense.
            if ranked:
                spelled = word.replace("_", " ")
                senses[name] = max(ranked, key=lambda sense: spelled in map(str.lower, sense.words))
        return senses

    def words_below(self, senses: Iterable[Sense]) -> list[WordCount]:
        """The words of these senses and of all their kinds."""
        rows = self._rows("meaning/words_below", ids=[sense.node for sense in senses])
        return [WordCount(*row) for row in rows]
