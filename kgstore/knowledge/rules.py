"""The user's own facts, as rules on the labels of one vocabulary."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from kgstore.db.runs import View
from kgstore.db.spelling import denies_kind, is_negative, makes_rule, states_need, words
from kgstore.knowledge.edges import bad_weight
from kgstore.knowledge.meaning.maps import kinds_of
from kgstore.knowledge.meaning.own_kinds import OwnKinds
from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.names import WITHOUT_QUALIFIER, LabelMap, forms, stated_by
from kgstore.support.errors import NotFoundError
from reopt.data.names import normalise, singulars
from reopt.data.rules import NEEDS, NEVER_WITH, Rule, Rules
from reopt.support.errors import SettingError
from reopt.support.limits import MAX_RULES
from reopt.support.wording import some

log = logging.getLogger(__name__)

_WITHIN = ("in", "inside", "at")


class Fact(NamedTuple):
    """An own fact that can become rules."""

    start: str
    relation: str
    end: str
    weight: float

    @property
    def rule(self) -> str:
        return NEVER_WITH if is_negative(self.relation) else NEEDS

    def __str__(self) -> str:
        return f"{_spoken(self.start)} {self.relation} {_spoken(self.end)}"


def no_facts() -> NotFoundError:
    """The error for a store in which no fact is a rule."""
    return NotFoundError(
        "None of your own facts is a rule. Import rows such as 'surfboard,never in,kitchen' or "
        "'helmet,needs,person' with `kgstore import edges FILE.csv --name NAME`."
    )


def rules(view: View, labels: Sequence[Label], mapping: LabelMap | None) -> Rules:
    """Each rule that the facts make for these labels. What gives none is logged."""
    if not (facts := _facts(view)):
        raise no_facts()
    kinds = _labels_of(view, labels, {term for fact in facts for term in (fact.start, fact.end)}, mapping)
    own, names = OwnKinds(view), {normalise(label.name) for label in labels}
    scenes = {
        term: [_spoken(each) for each in _with_own_kinds(term, own) if each not in names] for term in kinds
    }
    entries: list[Rule] = []
    idle = []
    for fact in facts:
        made = dict.fromkeys(islice(_rules_of(fact, kinds, scenes), 2 * MAX_RULES + 1))
        entries += made
        if len(entries) > MAX_RULES:
            raise SettingError(
                f"With {str(fact)!r} there are over {MAX_RULES:,} rules, which is the limit. "
                "State it of a narrower concept, or give fewer --labels."
            )
        if fact.rule == NEEDS and (unmet := _unmet(fact, kinds, made)):
            log.warning(
                "No rule for %s from %r: no other label is %s, or a kind of that. Name one with an IsA fact.",
                some(unmet),
                str(fact),
                _spoken(fact.end),
            )
        elif not made:
            idle.append(repr(str(fact)))
    if not entries:
        raise NotFoundError(
            f"None of your facts ({some([repr(str(fact)) for fact in facts], 5)}) makes a rule for "
            f"these labels ({some([label.name for label in labels], 5)}). {_how_to_join(view)}"
        )
    if idle:
        log.info("No rule for these labels comes of %s. %s", some(idle), _how_to_join(view))
    if named := sorted({entry.other for entry in entries} - {label.name for label in labels}):
        log.info("These are no labels, so their rules act only in a scene of that name: %s.", some(named, 40))
    return Rules(tuple(entries), "your own facts")


def _facts(view: View) -> list[Fact]:
    """Of those that say the same, only the strongest: saying it twice must not lower a score twice."""
    left_out = [run.id for run in view.runs if run.kind == "conceptnet" or run.state != "served"]
    negative = [each for each in view.negative if not denies_kind(each)]
    strongest: dict[tuple[str, ...], Fact] = {}
    passed_over = []
    for relation in (*negative, *filter(states_need, view.relations)):
        is_rule = makes_rule(relation)
        for start, end, weight in view.database.read("export/own_facts", relation, left_out=left_out):
            if not math.isfinite(weight):
                raise bad_weight(start, end)
            fact = Fact(normalise(start), relation, normalise(end), min(weight, 1.0))
            if not is_rule:
                passed_over.append(repr(str(fact)))
            elif fact.weight > 0 and fact.start != fact.end:
                ends = sorted([fact.start, fact.end]) if fact.rule == NEVER_WITH else [fact.start, fact.end]
                rival = strongest.get(key := (fact.rule, *ends), fact)
                strongest[key] = min(fact, rival, key=lambda each: (-each.weight, each))
    if passed_over:
        log.warning(
            "These do not say that two things are never together, so they make no rule: %s. "
            "For one, use the relation 'never with' or 'needs'.",
            some(sorted(passed_over)),
        )
    return sorted(strongest.values())


def _labels_of(
    view: View, labels: Sequence[Label], terms: Collection[str], mapping: LabelMap | None
) -> dict[str, list[str]]:
    """The labels that are each term, or a kind of it, in the vocabulary's order."""
    pairs = {(entry.target, entry.source) for entry in kinds_of(view, labels, sorted(terms), mapping)}
    spelled: dict[str, list[str]] = {}
    for term in terms:
        for form in (term, *singulars(term)):
            spelled.setdefault(form, []).append(term)
    names = list(dict.fromkeys(label.name for label in labels))
    for name, stated in zip(names, map(stated_by(mapping), names), strict=True):
        # With WordNet, it is for the senses to say whether `bat (animal)` is the `bat` of a fact.
        its = [form for form, how in forms(name) if not (view.wordnet and how.startswith(WITHOUT_QUALIFIER))]
        found = next((form for form in ([stated.concept] if stated.concept else its) if form in spelled), "")
        pairs |= {(term, name) for term in spelled.get(found, ())}
    kinds: dict[str, list[str]] = {term: [] for term in terms}
    position = {name: at for at, name in enumerate(names)}
    for term, name in sorted(pairs, key=lambda pair: position[pair[1]]):
        kinds[term].append(name)
    return kinds


def _with_own_kinds(scene: str, own: OwnKinds) -> list[str]:
    """A scene, its other names and its kinds, by the user's own facts."""
    found = [scene]
    for term in found:
        kinds = [kind for kind, parents in own.parents.items() if term in parents]
        found += [each for each in dict.fromkeys([*own.synonyms.get(term, ()), *kinds]) if each not in found]
    return found


def _rules_of(fact: Fact, kinds: dict[str, list[str]], scenes: dict[str, list[str]]) -> Iterator[Rule]:
    starts, ends = kinds[fact.start], kinds[fact.end]
    sides = [(starts, ends)]
    if fact.rule == NEVER_WITH:
        # A shop is still a place to be in where one of the labels, such as newsstand, is a kind of shop.
        is_place = not (ends and set(words(fact.relation)).isdisjoint(_WITHIN))
        sides = [(starts, ends + scenes[fact.end] * is_place), (ends, starts or scenes[fact.start])]
    statement = str(fact)
    for side in sides:
        named = ([(name, normalise(name)) for name in names] for names in side)
        for (label, one), (other, another) in product(*named):
            if one != another:
                yield Rule(label, fact.rule, other, fact.weight, statement)


def _unmet(need: Fact, kinds: dict[str, list[str]], made: Collection[Rule]) -> list[str]:
    """The labels that have this need, and no other label to meet it."""
    met = {rule.label for rule in made}
    return [label for label in kinds[need.start] if label not in met]


def _how_to_join(view: View) -> str:
    cure = "An IsA fact says that a label is a kind of a term"
    return f"{cure}." if view.wordnet else f"{cure}, and so does WordNet after `kgstore import wordnet`."


def _spoken(term: str) -> str:
    return term.replace("_", " ")
