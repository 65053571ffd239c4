"""Which sense each label of a vocabulary has."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from kgstore.knowledge.meaning.context import context_evidence
from kgstore.knowledge.meaning.evidence import Evidence, Hints, chances, own_evidence
from kgstore.knowledge.meaning.own_kinds import OwnKinds
from kgstore.knowledge.meaning.phrases import NOT_THE_THING, Reading, is_description, readings
from kgstore.knowledge.meaning.taxonomy import Sense, Taxonomy, Usage
from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.names import LabelMap, Stated, stated_by
from kgstore.support.errors import NotFoundError
from reopt.data.names import normalise, singulars, spellings

PLAUSIBLE = 0.25
"""A sense that is at least this likely, as a share of the likeliest, is still in the running."""
_POSSIBLE = 0.1
_BROAD = 10
"""A sense with so many direct kinds is a broad class."""


@dataclass(frozen=True, eq=False)
class Meaning:
    """What is known of one label's meaning."""

    label: Label
    chances: dict[Sense, float] = field(default_factory=dict)
    """Its possible senses, the likeliest first."""
    stated: bool = False
    """Whether the user or the vocabulary named the sense."""
    qualifier: str = ""
    modifier: str = ""
    """If there is one, the senses are those of its main noun, and the label is a kind of that."""
    term: str | None = None
    """Its name in the user's own facts about kinds."""
    sides: tuple[tuple[Sense, ...], ...] = ()
    """If it lists several things, as `cat or dog` does, the candidates for each."""

    @property
    def sense(self) -> Sense | None:
        """The likeliest."""
        return next(iter(self.chances), None)

    def odds(self, least: float = PLAUSIBLE) -> dict[Sense, float]:
        """Each sense's chance as a share of the likeliest's, if that is at least so much."""
        best = max(self.chances.values(), default=1.0)
        return {sense: chance / best for sense, chance in self.chances.items() if chance >= least * best}

    def with_odds(self, odds: dict[Sense, float]) -> "Meaning":
        """With chances in proportion to these."""
        total, ranked = sum(odds.values()), sorted(odds.items(), key=lambda pair: -pair[1])
        return replace(self, chances={sense: each / total for sense, each in ranked})

    @cached_property
    def possible(self) -> list[Sense]:
        """The senses that are worth following up."""
        return list(self.odds(_POSSIBLE))

    def chance_of_thing(self, sense: Sense) -> float:
        """The chance of this sense, or of another that is a view of the same thing."""
        return sum(chance for other, chance in self.chances.items() if sense.is_like(other))

    @cached_property
    def thing(self) -> list[Sense]:
        """The possible senses of the likeliest thing. `food` is both what nourishes and what is eaten."""
        if len(self.sides) > 1:
            odds = (
                {each: self.chances[each] for each in side if each in self.chances} for side in self.sides
            )
            return [sense for its in odds for sense in replace(self, sides=()).with_odds(its).thing]
        if not (best := max(self.possible, key=self.chance_of_thing, default=None)):
            return []
        # WordNet splits some classes in two, and the rarer half has kinds that the other lacks.
        halves = [
            each
            for each in self.chances
            if each.names[0] == best.names[0]
            and (each.kinds >= _BROAD or (each.kinds and each.parents == best.parents))
        ]
        return [sense for sense in dict.fromkeys([*self.possible, *halves]) if best.is_like(sense)]

    @property
    def doubt(self) -> str:
        """Why it is unsure, or nothing. This names the likeliest sense first."""
        if not self.sense or not (self.modifier or len(self.odds()) > 1):
            return ""
        listed = " or ".join(f"{sense.name} ({self.chances[sense]:.0%})" for sense in self.odds())
        return f"a kind of {listed}" if self.modifier else listed


@dataclass(frozen=True)
class Choice:
    """A label with the candidates for its sense, and what speaks for each."""

    meaning: Meaning
    senses: list[Sense]
    evidence: list[Evidence]

    @property
    def chances(self) -> dict[Sense, float]:
        """By the evidence so far."""
        return dict(zip(self.senses, chances(self.evidence), strict=True))

    def decided(self) -> Meaning:
        """The meaning, with its chances."""
        return self.meaning.with_odds(self.chances)


def meanings(
    taxonomy: Taxonomy, labels: Sequence[Label], mapping: LabelMap | None = None, own: OwnKinds | None = None
) -> list[Meaning]:
    """Each label's meaning, by what it says of itself and by the company that it keeps."""
    return [choice.decided() for choice in in_context(taxonomy, choices(taxonomy, labels, mapping, own))]


def as_wanted(labels: Sequence[Meaning]) -> list[Meaning]:
    """Where a qualifier picks no sense, as in `light (red)` beside `light (green)`, the label is narrower."""
    shared = Counter(meaning.sense for meaning in labels if not meaning.modifier)

    def is_narrower(meaning: Meaning) -> bool:
        picks_nothing = shared[meaning.sense] > 1 or meaning.qualifier in NOT_THE_THING
        return bool(meaning.qualifier) and picks_nothing and not (meaning.stated or meaning.modifier)

    return [replace(each, modifier=each.qualifier) if is_narrower(each) else each for each in labels]


def in_context(taxonomy: Taxonomy, found: Sequence[Choice]) -> list[Choice]:
    """With the evidence of the other labels, whatever their order."""
    known = sorted(
        (choice for choice in found if choice.senses), key=lambda each: normalise(each.meaning.label.name)
    )
    if len(known) > 1 and any(len(choice.senses) > 1 for choice in known):
        context = context_evidence(taxonomy.view.database, [choice.chances for choice in known])
        for choice, more in zip(known, context, strict=True):
            choice.evidence[:] = [own | other for own, other in zip(choice.evidence, more, strict=True)]
    return list(found)


def choices(
    taxonomy: Taxonomy, labels: Sequence[Label], mapping: LabelMap | None = None, own: OwnKinds | None = None
) -> list[Choice]:
    """Each label's candidates, with the evidence of that label alone."""
    said = list(map(stated_by(mapping), (label.name for label in labels)))
    named = taxonomy.named([*(each.sense for each in said), *(label.synset for label in labels)])
    for label, each in zip(labels, said, strict=True):
        if each.sense and each.sense not in named and (taxonomy.view.wordnet or not each.concept):
            raise _no_such_sense(taxonomy, label, each.sense)
    terms = own.terms if own else set()
    found = _first_readings(taxonomy, list(map(_readings, labels, said)), terms)
    stated = [
        named.get(each.sense) or named.get(label.synset) for label, each in zip(labels, said, strict=True)
    ]
    usages = taxonomy.usages(
        word for (_, words), sense in zip(found, stated, strict=True) if not sense for word in words
    )
    made = []
    for label, sense, (reading, words) in zip(labels, stated, found, strict=True):
        candidates: dict[Sense, Usage] = {}
        for usage in (usage for word in words for usage in usages.get(word, ())):
            candidates.setdefault(usage.sense, usage)
        # Facts about `bat` need not be about `bat (animal)`, and are reached through their own sense.
        named_alike = (
            () if (reading.qualifier and (sense or candidates)) or (sense and reading.modifier) else words
        )
        term = next((word for word in named_alike if word in terms), None)
        if sense:
            made.append(
                Choice(Meaning(label, stated=True, qualifier=reading.qualifier, term=term), [sense], [{}])
            )
            continue
        broader = [*label.broader, *(own.parents.get(term, ()) if own and term else ())]
        spelled = [*(each for noun in reading.nouns for each in noun), *map(normalise, label.synonyms)]
        clues = " ".join([reading.modifier, *broader])
        hints = Hints(reading.qualifier, clues, frozenset(spelled), label.definition)
        listed = (_known_words(Reading((noun,)), usages, ()) for noun in reading.nouns if reading.is_list)
        sides = tuple(tuple(usage.sense for word in its for usage in usages[word]) for its in listed)
        meaning = Meaning(
            label, qualifier=reading.qualifier, modifier=reading.modifier, term=term, sides=sides
        )
        made.append(Choice(meaning, list(candidates), own_evidence(list(candidates.values()), hints)))
    return made


def _readings(label: Label, said: Stated) -> list[Reading]:
    """Of the concept that the user's map gives it, of its name and of its synonyms; whole ones first."""
    names = filter(None, (said.concept, label.name, *label.synonyms))
    return sorted((each for name in names for each in readings(name)), key=lambda each: bool(each.modifier))


def _first_readings(
    taxonomy: Taxonomy, options: list[list[Reading]], terms: Collection[str]
) -> list[tuple[Reading, list[str]]]:
    """For each label, the first reading that WordNet or the own facts know, and its words that they do."""
    found = [(Reading(()), list[str]())] * len(options)
    # Most labels are known as a whole, which spares looking up their parts.
    for whole in (True, False):
        left = {
            at: [reading for reading in its if bool(reading.modifier) != whole]
            for at, its in enumerate(options)
            if not found[at][1]
        }
        known = taxonomy.known(
            word for its in left.values() for each in its for noun in each.nouns for word in noun
        )
        for word, usages in taxonomy.usages(filter(is_description, known)).items():
            if not any(usage.sense.names[0] == word or usage.uses for usage in usages):
                known.remove(word)
        for at, its in left.items():
            tried = ((reading, _known_words(reading, known, terms)) for reading in its)
            found[at] = next((pair for pair in tried if pair[1]), found[at])
    return found


def _known_words(reading: Reading, known: Collection[str], terms: Collection[str]) -> list[str]:
    """Each noun's first spelling in WordNet, its singular and its usual spelling; and its own term."""
    words = []
    for noun in reading.nouns:
        if first := next((word for word in noun if word in known), None):
            others = [*[word for word in singulars(first) if word in known][:1], spellings(noun[0])[0]]
            words += [first, *(word for word in others if word in known)]
        words += [word for word in noun if word in terms][:1]
    return words


def _no_such_sense(taxonomy: Taxonomy, label: Label, name: str) -> NotFoundError:
    problem = f"--map gives {label.name!r} the sense {name!r}"
    if not taxonomy.view.wordnet:
        return NotFoundError(f"{problem}, and the store has no senses. Run `kgstore import wordnet`.")
    return NotFoundError(
        f"{problem}, which WordNet 3.0 lacks. `kgstore neighbors WORD` lists a word's senses."
    )
