"""The user's own facts about what is what: `IsA`, `Synonym`, and their negations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from kgstore.db.runs import View
from kgstore.db.spelling import denies_kind, states_kind
from kgstore.support.errors import ForeignDataError
from reopt.data.names import normalise


class OwnKinds:
    """Those that were imported with `import edges`, or typed in Cypher. Terms are normalised."""

    def __init__(self, view: View) -> None:
        kinds = filter(states_kind, view.relations)
        self.parents = _by_start(fact for relation in kinds for fact in _facts(view, relation))
        synonyms = list(_facts(view, "Synonym"))
        self.synonyms = _by_start([*synonyms, *((end, start) for start, end in synonyms)])
        denials = filter(denies_kind, view.negative)
        self.denied = _by_start(fact for relation in denials for fact in _facts(view, relation))
        """What each term is said not to be, whatever WordNet has."""
        links = (self.parents, self.synonyms, self.denied)
        self.terms = {term for each in links for start, ends in each.items() for term in (start, *ends)}

    def refuse_cycles(self, terms: Iterable[str]) -> None:
        """Raise if some of these terms are kinds of each other."""
        try:
            TopologicalSorter({term: self.parents.get(term, ()) for term in sorted(terms)}).prepare()
        except CycleError as error:
            raise ForeignDataError(
                f"Your own IsA facts form a cycle: {' > '.join(reversed(error.args[1]))}. Remove one of "
                "them, or use Synonym where two words mean the same, and import the facts again."
            ) from None


def _facts(view: View, relation: str) -> Iterator[tuple[str, str]]:
    left_out = [run.id for run in view.runs if run.kind == "conceptnet" or run.state != "served"]
    (found,) = view.database.read("meaning/own_kinds", relation, left_out=left_out)
    pairs = ((normalise(str(start)), normalise(str(end))) for start, end in found["rows"])
    return (pair for pair in pairs if pair[0] != pair[1])


def _by_start(facts: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    ends = defaultdict(list)
    for start, end in sorted(set(facts)):
        ends[start].append(end)
    return dict(ends)
