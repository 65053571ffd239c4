"""Which of some labels another label is, or is a kind of."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgstore.knowledge.meaning.evidence import text_of
from kgstore.knowledge.meaning.hierarchy import Hierarchy, Node, Route
from kgstore.knowledge.meaning.phrases import content_words, stems
from kgstore.knowledge.meaning.senses import Meaning
from kgstore.knowledge.meaning.taxonomy import Sense, Taxonomy
from reopt.data.names import singulars

SURE_ENOUGH = 0.6
"""The least chance at which a label counts as a kind of another."""
_WORTH_SHOWING = 0.25
_GEAR = ("equipment", "device", "implement", "gear", "apparatus")


class Join(NamedTuple):
    """One label that another leads to."""

    target: int
    """Its position."""
    how: str
    path: str
    chance: float
    node: Node | None = None

    @property
    def is_kind(self) -> bool:
        """Whether the target is broader."""
        return self.how.startswith("kind")


def _other_gear(meaning: Meaning) -> list[str]:
    """WordNet keeps `electronic device` apart from `electronic equipment`, and few people do."""
    field, _, noun = meaning.sense.names[0].rpartition("_") if meaning.sense else ("", "", "")
    if meaning.modifier or not field or noun not in _GEAR:
        return []
    return [f"{field}_{other}" for other in _GEAR if other != noun]


def _unexplained(source: Meaning, route: Route, modifier: str) -> tuple[frozenset[str], list[str]]:
    """The stems of a modifier that nothing along a route says, and the words that might be kinds of those."""
    below = [step.node for step in route.steps()[:-1] if isinstance(step.node, Sense)]
    own = f"{source.modifier} {source.qualifier}"
    if not (lacking := stems(modifier) - stems(own).union(*map(text_of, below))):
        return lacking, []
    text = " ".join([own, *(f"{' '.join(sense.words)} {sense.definition}" for sense in below)])
    return lacking, [form for word in content_words(text) for form in (word, *singulars(word))]


class Targets:
    """The labels to lead to."""

    def __init__(self, taxonomy: Taxonomy, hierarchy: Hierarchy, meanings: Sequence[Meaning]) -> None:
        self._taxonomy, self._hierarchy, self.meanings = taxonomy, hierarchy, meanings
        self._at: dict[Node, list[int]] = defaultdict(list)
        gear = taxonomy.first_senses(word for meaning in meanings for word in _other_gear(meaning))
        self._with_senses: dict[frozenset[Sense], list[int]] = defaultdict(list)
        for at, meaning in enumerate(meanings):
            if not meaning.modifier:
                self._with_senses[frozenset(meaning.chances)].append(at)
            nodes: list[Node] = [meaning.term, *meaning.thing] if meaning.term else [*meaning.thing]
            for node in (*nodes, *(gear[word] for word in _other_gear(meaning) if word in gear)):
                self._at[node].append(at)

    def joins(self, sources: Sequence[Meaning]) -> list[list[Join]]:
        """For each, every label that it may be, or be a kind of. It counts if its chance is `SURE_ENOUGH`."""
        # One look-up for all that `_fits` will ask about.
        self._taxonomy.first_senses(
            word
            for source in sources
            for routes in self._routes(source).values()
            for at, route in self._reached(routes)
            if (modifier := self.meanings[at].modifier)
            for word in _unexplained(source, route, modifier)[1]
        )
        return list(map(self._joins, sources))

    def _routes(self, source: Meaning) -> dict[Node, dict[Node, Route]]:
        """Upward from its own term and from each possible sense."""
        starts: list[Node] = [source.term, *source.possible] if source.term else [*source.possible]
        return {start: self._hierarchy.above(start, own_sense=isinstance(start, Sense)) for start in starts}

    def _joins(self, source: Meaning) -> list[Join]:
        routes = self._routes(source)
        denied = {
            at
            for each in [*routes.values()][: 1 + bool(source.term)]
            for node in self._hierarchy.denied(each)
            for at in self._at.get(node, ())
        }
        found: dict[int, list[tuple[Node, Join]]] = defaultdict(list)
        for start, each in routes.items():
            chance = source.chance_of_thing(start) if isinstance(start, Sense) else 1.0
            for at, route in self._reached(each):
                modifier = self.meanings[at].modifier
                if at not in denied and (not modifier or self._fits(source, route, modifier)):
                    found[at].append((start, self._join(source, at, route, chance)))
        for at, chance in self._namesakes(source):
            if source.sense and at not in denied:
                found[at].append((source.sense, self._join(source, at, Route(source.sense), chance)))
        joins = []
        for options in found.values():
            best = max(
                (join for _, join in options),
                key=lambda join: (join.chance >= SURE_ENOUGH and not join.is_kind, join.chance),
            )
            together = sum(
                source.chances.get(start, 0)
                for start in {start for start, _ in options}
                if isinstance(start, Sense)
            )
            joins.append(best._replace(chance=max(best.chance, min(together, 1.0))))
        return sorted((join for join in joins if join.chance >= _WORTH_SHOWING), key=lambda join: join.target)

    def _namesakes(self, source: Meaning) -> Iterator[tuple[int, float]]:
        """The labels that are its main noun, each with how far the two agree on its senses, from 0 to 1.

        A `stop sign` is a `sign`, though neither is sure of its sense.
        """
        for at in self._with_senses.get(frozenset(source.chances), ()) if source.modifier else ():
            theirs = self.meanings[at].chances
            yield at, sum(math.sqrt(chance * theirs[sense]) for sense, chance in source.chances.items())

    def _reached(self, routes: dict[Node, Route]) -> Iterator[tuple[int, Route]]:
        return ((at, route) for node, route in routes.items() for at in self._at.get(node, ()))

    def _join(self, source: Meaning, at: int, route: Route, chance: float) -> Join:
        target, narrower = self.meanings[at], bool(source.modifier)
        path = route.path(source.label.name, target.label.name, narrower)
        if target.modifier:
            how = "kind, by its definition"
        elif narrower or route.is_kind:
            how = "kind, by its main word" if narrower else "kind"
        else:
            how = "same sense" if route.before is None and isinstance(route.node, Sense) else "synonym"
        return Join(at, how, path, chance, route.node)

    def _fits(self, source: Meaning, route: Route, modifier: str) -> bool:
        """Whether a kind of a compound's noun has the rest of it too.

        A tennis ball is a `sports ball`, since its definition speaks of tennis, and that is a sport.
        """
        lacking, words = _unexplained(source, route, modifier)
        for first in self._taxonomy.first_senses(words).values():
            lacking -= stems(
                " ".join(word for sense in first.above for word in sense.words if " " not in word)
            )
        return bool(stems(modifier)) and not lacking

    def nearest(self, joins: Sequence[Join]) -> list[Join]:
        """Without those that are broader than another of them: a beagle is a dog, rather than an animal."""
        if equal := [join for join in joins if not join.is_kind]:
            return equal

        def is_below(join: Join, other: Join) -> bool:
            if join.node is None or self.meanings[other.target].modifier:
                return False
            routes = self._hierarchy.above(join.node)
            narrower = bool(self.meanings[join.target].modifier)
            return any(
                other.target in self._at.get(node, ()) and (narrower or route.is_kind)
                for node, route in routes.items()
            )

        kept = [
            join for join in joins if not any(is_below(other, join) for other in joins if other is not join)
        ]
        return kept or list(joins)
