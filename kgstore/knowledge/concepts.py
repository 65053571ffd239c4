"""Which concept each label means."""

import math
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import fuzz

from kgstore.db import schema
from kgstore.db.runs import View
from kgstore.db.spelling import concept_name
from kgstore.knowledge.names import LabelMap, forms, stated_by
from kgstore.support.errors import NoConceptsError
from reopt.data.names import normalise

OTHER_SENSE = "its word has facts of another sense"
_SUGGESTIONS = 3
_MIN_LIKENESS = 75
_CLOSE = 82
_LONGEST_TYPO = 30


@dataclass(frozen=True)
class ConceptMatch:
    """A label, and the concept that was found for it, if any."""

    label: str
    term: str
    """The label, or what the map makes of it."""
    concept: str | None = None
    how: str = "not found"
    node: int = -1
    """Neo4j's id of the concept."""

    def __str__(self) -> str:
        if self.how == OTHER_SENSE:
            return f"{self.label} ({OTHER_SENSE})"
        return self.label if self.term == self.label else f"{self.label} (mapped to {self.term})"


class Concepts:
    """The concepts that a view serves. One typed in Cypher as `Dining Table` counts as `dining_table`."""

    def __init__(self, view: View) -> None:
        self.view = view

    @cached_property
    def exist(self) -> bool:
        return bool(self.view.read("lookup/any_fact")[0]["found"])

    def require_any(self) -> None:
        if not self.exist:
            raise NoConceptsError(
                "The store has no concepts. Add ConceptNet with `kgstore import conceptnet`, "
                "or your own facts with `kgstore import edges`."
            )

    def named(self, names: Iterable[str]) -> dict[str, int]:
        """The ids of the concepts with exactly these names."""
        return {
            found["name"]: found["id"] for found in self.view.read("lookup/concepts", names=list(set(names)))
        }

    def nodes(self, names: Iterable[str]) -> dict[str, int]:
        """The ids of the concepts with these normalised names, and perhaps of others."""
        return self.named(names) | self._respelled[0]

    @cached_property
    def _respelled(self) -> tuple[dict[str, int], dict[int, int]]:
        """The ids of concepts whose names are not normalised, under both spellings; and `aliases`."""
        odd = [name for name in schema.typed_concepts(self.view.database) if normalise(name) != name]
        nodes = self.named([*odd, *map(normalise, odd)])
        aliases = {
            nodes[name]: nodes.setdefault(normalise(name), nodes[name]) for name in odd if name in nodes
        }
        return nodes, aliases

    @property
    def aliases(self) -> dict[int, int]:
        """From the id of a typed concept to the id of the one with its normalised name."""
        return self._respelled[1]

    def matches(self, labels: Sequence[str], mapping: LabelMap | None = None) -> list[ConceptMatch]:
        """By their names alone."""
        stated = stated_by(mapping)

        def mapped(label: str) -> str:
            return stated(label).concept

        options = [[(name, "map")] if (name := mapped(label)) else list(forms(label)) for label in labels]
        nodes = self.nodes(name for choices in options for name, _ in choices)
        matches = []
        for label, choices in zip(labels, options, strict=True):
            term = mapped(label) or label
            unknown = ConceptMatch(label, term, how="mapped to no concept" if mapped(label) else "not found")
            found = (
                ConceptMatch(label, term, name, how, nodes[name]) for name, how in choices if name in nodes
            )
            matches.append(next(found, unknown))
        return matches

    def suggestions(self, terms: Sequence[str]) -> dict[str, list[str]]:
        """Concepts that are spelled like each term, or are some of its words."""
        names = {term: concept_name(term) for term in terms}
        prefixes = list({name[:4] for name in names.values()})
        starting = dict(self.view.read("lookup/starting_with", prefixes=prefixes))
        alike = {term: _likeness(name, starting[name[:4]]) for term, name in names.items()}
        known = self.view.read("lookup/concepts", names=list(set().union(*alike.values())))
        # Of two that are about as alike, the better known one is more likely meant.
        bonus = {found["name"]: 3 * math.log10(found["links"]) for found in known}
        ranked = {
            term: sorted((-scores[name] - bonus[name], name) for name in scores.keys() & bonus.keys())
            for term, scores in alike.items()
        }
        return {term: [name for _, name in ranks[:_SUGGESTIONS]] for term, ranks in ranked.items()}


def _likeness(name: str, starting_alike: list[str]) -> dict[str, float]:
    """Names that may have been meant, with scores up to 100."""
    scores = {other: score for other in starting_alike if (score := fuzz.ratio(name, other)) >= _MIN_LIKENESS}
    # A phrase's last words usually say what the thing is.
    return scores | {
        other: max(_CLOSE, fuzz.ratio(name, other)) for other in (*_typos(name), *_endings(name))
    }


def _typos(name: str) -> Iterator[str]:
    """Names one slip away in the first letters, which a search by prefix would miss."""
    for at in range(min(len(name), 4) if len(name) <= _LONGEST_TYPO else 0):
        before, after = name[:at], name[at:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        for letter in string.ascii_lowercase:
            yield before + letter + after
            yield before + letter + after[1:]


def _endings(name: str) -> list[str]:
    words = name.partition("(")[0].strip("_").split("_")[-6:]
    return ["_".join(words[first:]) for first in range(len(words))]
