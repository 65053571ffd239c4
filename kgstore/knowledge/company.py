"""Which of a word's senses its facts are about.

A concept is a word, and has the facts of all its senses. Each concept that it is linked to votes for the
senses that WordNet describes with the same words: `mammal` for one bat, and `baseball` for another.
"""

from collections.abc import Collection

from kgstore.knowledge.meaning.evidence import text_of
from kgstore.knowledge.meaning.phrases import stems
from kgstore.knowledge.meaning.taxonomy import Sense, Taxonomy

_VOTERS = 300
_STEPS_UP = 4
_MEAT = stems("meat flesh")
_VOTES_OF_USAGE = 2
"""How often WordNet's texts use each sense counts as facts of this weight, and decides where no fact does."""


class Company:
    """What some words are linked to."""

    def __init__(self, taxonomy: Taxonomy, words: Collection[str]) -> None:
        view = taxonomy.view
        dump = next((run.id for run in view.served.values() if run.kind == "conceptnet"), None)
        found = view.read("lookup/company", names=list(words), limit=_VOTERS, dump=dump)
        self._others: dict[str, list[tuple[str, float]]] = {row["name"]: row["others"] for row in found}
        self.with_own_facts = {row["name"] for row in found if row["has_own"]}
        self._usages = taxonomy.usages(words)
        self._votes: dict[str, dict[Sense, float]] = {}
        senses = {usage.sense.node: usage.sense for its in self._usages.values() if its[1:] for usage in its}
        self._stems = {
            senses[node]: _description(senses[node], around)
            for node, around in view.read("lookup/words_around", ids=list(senses))
        }

    def weight(self, word: str) -> float:
        """Of its strongest facts together."""
        return sum(weight for _, weight in self._others[word])

    def leads_to(self, word: str, other: str | None) -> float:
        """The chance that a walk's first step from the word is to that other one."""
        return sum(weight for name, weight in self._others[word] if name == other) / (self.weight(word) or 1)

    def votes(self, word: str) -> dict[Sense, float]:
        """For each sense of a word that has several, the weight of the facts that speak for it."""
        if word not in self._votes:
            uses = {usage.sense: usage.uses + 1 / usage.rank for usage in self._usages.get(word, ())}
            votes = {sense: _VOTES_OF_USAGE * count / sum(uses.values()) for sense, count in uses.items()}
            for other, weight in self._others[word] if len(votes) > 1 else ():
                said = stems(other) - stems(word)
                fitting = [sense for sense in votes if not said.isdisjoint(self._stems[sense])]
                for sense in fitting:
                    votes[sense] += weight / len(fitting)
            self._votes[word] = votes
        return self._votes[word]

    def share(self, word: str, sense: Sense) -> float:
        """How the thing that has this sense fares against its strongest rival for the word, from 0 to 1."""
        votes = self.votes(word)
        if not (rivals := [each for each in votes if not _is_same_thing(sense, each)]):
            return 1.0
        own = sum(count for each, count in votes.items() if each not in rivals)
        against = max(sum(votes[each] for each in rivals if _is_same_thing(rival, each)) for rival in rivals)
        return own / (own + against)


def _is_same_thing(one: Sense, other: Sense) -> bool:
    """As far as facts go, a crab and its meat are one."""
    animal, food = sorted([one, other], key=lambda sense: sense.category)
    is_meat = (animal.category, food.category) == ("animal", "food") and not _MEAT.isdisjoint(text_of(food))
    return is_meat or one.is_like(other)


def _description(sense: Sense, around: list[str]) -> frozenset[str]:
    above = [word for each, steps in sense.above.items() if steps <= _STEPS_UP for word in each.words]
    return text_of(sense) | stems(" ".join([*above, *around]))
