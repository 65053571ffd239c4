"""Each label's concept, where WordNet can tell that its name alone would give a wrong one, or none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kgstore.db.database import Database
from kgstore.db.runs import View
from kgstore.knowledge.company import Company
from kgstore.knowledge.concepts import OTHER_SENSE, ConceptMatch, Concepts
from kgstore.knowledge.meaning.joining import SURE_ENOUGH
from kgstore.knowledge.meaning.own_kinds import OwnKinds
from kgstore.knowledge.meaning.senses import Meaning, meanings
from kgstore.knowledge.meaning.taxonomy import Sense, Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.names import WITHOUT_QUALIFIER, LabelMap, stated_by
from reopt.data.names import normalise

SYNONYM = "synonym"
# The least share of a word's facts that must be about a label's sense, for each way to come by that word.
_AS_OWN_NAME, _AS_NOUN, _AS_SYNONYM = 1 / 3, 2 / 3, 3 / 4
_MOST_LEADING_BACK = 1 / 4
"""A synonym whose facts lead back to the label's ambiguous word would only bring all of that word's along."""


class _Case(NamedTuple):
    """A label whose concept its sense may change."""

    named: ConceptMatch
    synonyms: dict[str, int]
    """Those that are concepts, with their ids."""
    sense: Sense
    is_plain: bool
    """Whether its name is a concept, and nobody has said that the word is ambiguous."""

    def options(self, company: Company) -> list[ConceptMatch] | None:
        """The concepts that would do, the best first. None if the name stands."""
        name = self.named.concept
        share = company.share(name, self.sense) if name else 0.0
        fitting = [
            word
            for word in sorted(self.synonyms, key=company.weight, reverse=True)
            if company.share(word, self.sense) >= _AS_SYNONYM
            and company.leads_to(word, name) <= _MOST_LEADING_BACK
        ]
        if name and self.is_plain:
            # A rare word, such as `red hot` for `hot dog`, knows less of the thing than the ambiguous one.
            fitting = [word for word in fitting if company.weight(word) >= share * company.weight(name)]
            # Users write their facts about their labels, whatever else the words may mean.
            if share >= _AS_OWN_NAME or name in company.with_own_facts or not fitting:
                return None
        others = [
            replace(self.named, concept=word, how=SYNONYM, node=self.synonyms[word]) for word in fitting
        ]
        return [self.named] * (share >= _AS_NOUN) + others


def matches(
    concepts: Concepts, labels: Sequence[Label], mapping: LabelMap | None = None
) -> tuple[list[ConceptMatch], list[Meaning]]:
    """Each label's concept and meaning. Without WordNet its name decides, and no meaning has a sense."""
    view, names = concepts.view, [label.name for label in labels]
    by_name, said = concepts.matches(names, mapping), list(map(stated_by(mapping), names))
    if not (view.wordnet or any(each.sense for each in said)):
        return by_name, list(map(Meaning, labels))
    taxonomy = Taxonomy(view)
    meant = meanings(taxonomy, labels, mapping, OwnKinds(view))
    # A compound that WordNet lacks has only the sense of its main noun, whose facts are not its own.
    senses = {
        at: meaning.sense
        for at, meaning in enumerate(meant)
        if meaning.sense and not (meaning.modifier or said[at].concept)
    }
    synonyms = {at: _synonyms(meant[at], sense) for at, sense in senses.items()}
    nodes = concepts.nodes(word for its in synonyms.values() for word in its)
    cases = {}
    for at, sense in senses.items():
        named = by_name[at]
        others = {word: nodes[word] for word in synonyms[at] if word in nodes and word != named.concept}
        is_plain = bool(named.concept) and not (said[at].sense or named.how.startswith(WITHOUT_QUALIFIER))
        # Where facts and a guessed sense disagree, the guess may be what is wrong: `glasses` is no plural.
        is_sure = not meant[at].doubt and named.concept in sense.names
        if not is_plain or (is_sure and others):
            cases[at] = _Case(named, others, sense, is_plain)
    company = Company(
        taxonomy, {word for case in cases.values() for word in (case.named.concept, *case.synonyms) if word}
    )
    options = {at: its for at, case in cases.items() if (its := case.options(company)) is not None}
    return _shared_out(by_name, options, meant, company), meant


def _synonyms(meaning: Meaning, sense: Sense) -> list[str]:
    """Those that the vocabulary gives, and the words of a sense that is sure enough."""
    sure = meaning.chance_of_thing(sense) >= SURE_ENOUGH
    return list(dict.fromkeys([*sense.names * sure, *map(normalise, meaning.label.synonyms)]))


def _shared_out(
    by_name: list[ConceptMatch],
    options: dict[int, list[ConceptMatch]],
    meant: list[Meaning],
    company: Company,
) -> list[ConceptMatch]:
    """No label takes a concept that a different one has by name, or has a better claim to."""
    found = list(by_name)
    holders = {match.node: meant[at] for at, match in enumerate(by_name) if at not in options}

    def claim(at: int) -> tuple[bool, float, str]:
        first, sense = (options[at] or [by_name[at]])[0], meant[at].sense
        votes = company.votes(first.concept).get(sense, 0) if first.concept and sense else 0
        return first.how == SYNONYM, -votes, first.label

    for at in sorted(options, key=claim):
        meaning, named = meant[at], by_name[at]
        free = (each for each in options[at] if _agree(holders.setdefault(each.node, meaning), meaning))
        none = ConceptMatch(named.label, named.term, how=OTHER_SENSE) if named.concept else named
        found[at] = next(free, none)
    return found


def _agree(one: Meaning, other: Meaning) -> bool:
    return one.sense is other.sense and len({one.qualifier, other.qualifier} - {""}) < 2


def link_labels(database: Database) -> None:
    """Give each dataset's label a `MEANS` relationship to its concept, for those who browse."""
    if not (datasets := database.read("imports/label_names")):
        return
    concepts = Concepts(View.of(database))
    database.write("imports/unlink_labels")
    for run, names in datasets if concepts.exist else ():
        found, _ = matches(concepts, list(map(Label, names)))
        database.write("imports/link_labels", run=run, concepts={match.label: match.node for match in found})
