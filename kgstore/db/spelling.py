"""How the graph spells terms and relations, and which relations are negative."""

import re

from reopt.data.names import normalise
from reopt.support.errors import SettingError

_MAX_NAME = 100
_NEGATIVE = [
    "Antonym", "DistinctFrom", "NotCapableOf", "NotDesires", "NotHasProperty", "NotUsedFor", "ObstructedBy",
]  # fmt: skip
_POSITIVE = [
    "AtLocation", "CapableOf", "Causes", "CausesDesire", "CreatedBy", "DefinedAs", "DerivedFrom", "Desires",
    "Entails", "EtymologicallyDerivedFrom", "EtymologicallyRelatedTo", "FormOf", "HasA", "HasContext",
    "HasFirstSubevent", "HasLastSubevent", "HasPrerequisite", "HasProperty", "HasSubevent", "InstanceOf",
    "IsA", "LocatedNear", "MadeOf", "MannerOf", "MotivatedByGoal", "PartOf", "ReceivesAction", "RelatedTo",
    "SimilarTo", "SymbolOf", "Synonym", "UsedFor",
]  # fmt: skip
CONCEPTNET_RELATIONS = frozenset(_NEGATIVE + _POSITIVE)
_BY_LETTERS = {relation.lower(): relation for relation in (*CONCEPTNET_RELATIONS, "Needs")}

_NEGATIONS = ("not", "never", "no", "cannot")
_NECESSITIES = ("without", "need", "needs", "needed", "require", "requires", "required")

PREPOSITIONS = "above|at|behind|below|beside|by|for|from|in|inside|near|of|on|over|to|under|with|within"
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Words may run together, as in `isnotin`. Only familiar ones are split off, to spare `notifies` and `knot`.
_VERBS = "am|are|be|can|could|did|do|does|had|has|have|is|may|must|need|shall|should|was|were|will|would"
_FOLLOWING = "|".join([*_BY_LETTERS, PREPOSITIONS, _VERBS, "an?|allowed|found|located|next|part|seen|used"])
_NEGATION = re.compile(
    rf"(?:{_VERBS}){{,2}}(?:not|no(?!on$))(?:{_FOLLOWING}){{,3}}|(?:{_VERBS}|ca|wo)nt"
    r"|.*(?:(?<!whe)never(?!theless)|without).*"
)


def check_printable(name: str, option: str) -> None:
    """Refuse a name for an import or a saved S that `status` could not show."""
    if not (name.strip() and name.isprintable() and len(name) <= _MAX_NAME):
        raise SettingError(f"{option} must be 1 to {_MAX_NAME} printable characters.")


def concept_name(term: str) -> str:
    """A term as the graph spells it.

    >>> concept_name("Dining Table"), concept_name("/c/en/cat/n/wn/animal")
    ('dining_table', 'cat')
    """
    return normalise(term.split("/")[3] if term.startswith("/c/en/") else term)


def relation_name(relation: str) -> str:
    """The usual spelling of `Needs` and of ConceptNet's relations. Any other stays as it was typed.

    >>> relation_name("at location"), relation_name("/r/IsA"), relation_name("parked at")
    ('AtLocation', 'IsA', 'parked at')
    """
    return _BY_LETTERS.get(re.sub(r"^/r/|[\s_-]", "", relation).lower(), relation)


def words(relation: str) -> list[str]:
    """
    >>> words("isNOTNear"), words("CAN'T_HOLD")
    (['is', 'not', 'near'], ['can', 'not', 'hold'])
    """
    return [word.lower() for word in _WORD.findall(re.sub(r"(?i)(?<=n)['’]t", " not ", relation))]


def is_negative(relation: str) -> bool:
    """Whether a relation says that two things do not go together. No walk follows such a fact.

    >>> [is_negative(each) for each in ("NotAtLocation", "never in", "ANTONYM", "notifies")]
    [True, True, True, False]
    """
    parts = words(relation)
    return relation_name(relation) in _NEGATIVE or any(map(_NEGATION.fullmatch, [*parts, "".join(parts)]))


def states_kind(relation: str) -> bool:
    """
    >>> [states_kind(each) for each in ("IsA", "is a kind of", "subclassOf", "is in")]
    [True, True, True, False]
    """
    return bool(re.fullmatch(r"isan?|(is)?a?(kind|type|subclass)of", "".join(words(relation))))


def states_need(relation: str) -> bool:
    """
    >>> [states_need(each) for each in ("Needs", "requires", "must have", "needed by")]
    [True, True, True, False]
    """
    return bool(re.fullmatch(r"needs?|requires?|musthave", "".join(words(relation))))


def denies_kind(relation: str) -> bool:
    """Whether a negative relation says what a thing is not, rather than where it is not.

    >>> [denies_kind(each) for each in ("NotIsA", "is never a", "is not in")]
    [True, True, False]
    """
    return bool(re.fullmatch(r"(is)?(not|never|no)(is)?(an?)?", "".join(words(relation))))


def makes_rule(relation: str) -> bool:
    """Whether it states a need, or is negative and denies neither a kind nor a need.

    >>> list(map(makes_rule, ["is not a", "does not need", "never without", "has no", "needs"]))
    [False, False, False, True, True]
    """
    parts = set(words(relation))
    denies_need = not (parts.isdisjoint(_NEGATIONS) or parts.isdisjoint(_NECESSITIES))
    return states_need(relation) or (is_negative(relation) and not (denies_kind(relation) or denies_need))
