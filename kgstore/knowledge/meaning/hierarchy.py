"""WordNet's kinds and the user's own as one hierarchy, and the ways up through it."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgstore.knowledge.meaning.own_kinds import OwnKinds
from kgstore.knowledge.meaning.senses import Meaning, choices
from kgstore.knowledge.meaning.taxonomy import Sense, Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label
from reopt.data.names import normalise

Node = Sense | str
"""A sense, or a term of the user's own facts."""


class Route(NamedTuple):
    """How a node was reached."""

    node: Node
    before: "Route | None" = None
    rises: bool = False
    """Whether the last step was to something broader, and not to another name for the same."""
    is_kind: bool = False
    """Whether any step was."""

    def steps(self) -> list["Route"]:
        """From the start to here."""
        steps = [self]
        while before := steps[-1].before:
            steps.append(before)
        return steps[::-1]

    def path(self, first: str, last: str, narrower: bool = False) -> str:
        """As in `beagle > hound > dog`, between two labels. A `narrower` first label is below its node."""
        start, *rest = self.steps()
        names = [(True, _word(start.node))] if narrower else []
        names += [(step.rises, _word(step.node)) for step in rest]
        text, previous = first, first
        for rises, name in [*names[:-1], (names[-1][0] if names else False, last)]:
            if rises or normalise(name) != normalise(previous) or name is last:
                text += f" {'>' if rises else '='} {name}"
            previous = name
        return text


def _word(node: Node) -> str:
    return node.words[0] if isinstance(node, Sense) else node.replace("_", " ")


class Hierarchy:
    """An own term has the sense of the label by its name, or else its usual one, if WordNet has it."""

    def __init__(self, taxonomy: Taxonomy, own: OwnKinds, labels: Sequence[Meaning]) -> None:
        self.own = own
        meant = {
            meaning.term: meaning for meaning in reversed(labels) if meaning.term and not meaning.modifier
        }
        others = sorted(own.terms - meant.keys())
        meant |= zip(
            others,
            (each.decided() for each in choices(taxonomy, list(map(Label, others)), own=own)),
            strict=True,
        )
        self.sense_of = {term: meaning.sense for term, meaning in meant.items() if meaning.sense}
        self._terms_of: dict[Sense, list[str]] = defaultdict(list)
        for term, sense in sorted(self.sense_of.items()):
            self._terms_of[sense].append(term)
        self._routes: dict[tuple[Node, bool], dict[Node, Route]] = {}

    def above(self, start: Node, own_sense: bool = True) -> dict[Node, Route]:
        """All that it is, or is a kind of, by the fewest steps. A term may go without its `own_sense`."""
        if (start, own_sense) not in self._routes:
            self._routes[start, own_sense] = self._search(start, own_sense)
        return self._routes[start, own_sense]

    def _search(self, start: Node, own_sense: bool) -> dict[Node, Route]:
        routes: dict[Node, Route] = {}
        waiting = deque([Route(start)])
        while waiting:
            if (route := waiting.popleft()).node in routes:
                continue
            routes[route.node] = route
            for node, rises in self._steps(route.node):
                if own_sense or route.before or isinstance(node, str):
                    further = Route(node, route, rises, route.is_kind or rises)
                    (waiting.append if rises else waiting.appendleft)(further)
        if terms := [node for node in routes if isinstance(node, str)]:
            self.own.refuse_cycles(terms)
        return routes

    def denied(self, routes: dict[Node, Route]) -> set[Node]:
        """What the own facts say that the start of these routes is not."""
        terms = [term for node in routes if isinstance(node, str) for term in self.own.denied.get(node, ())]
        return {*terms, *(self.sense_of[term] for term in terms if term in self.sense_of)}

    def _steps(self, node: Node) -> Iterator[tuple[Node, bool]]:
        if isinstance(node, Sense):
            yield from ((term, False) for term in self._terms_of.get(node, ()))
            yield from ((parent, True) for parent in node.parents)
            return
        yield from ((term, False) for term in self.own.synonyms.get(node, ()))
        yield from ((term, True) for term in self.own.parents.get(node, ()))
        if node in self.sense_of:
            yield self.sense_of[node], False
