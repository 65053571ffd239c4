"""ConceptNet's relations."""

import re

# These say that two things do not go together, so no walk follows them.
NEGATIVE = [
    "Antonym", "DistinctFrom", "NotCapableOf", "NotDesires", "NotHasProperty", "NotUsedFor", "ObstructedBy",
]  # fmt: skip
_POSITIVE = [
    "AtLocation", "CapableOf", "Causes", "CausesDesire", "CreatedBy", "DefinedAs", "DerivedFrom", "Desires",
    "Entails", "EtymologicallyDerivedFrom", "EtymologicallyRelatedTo", "FormOf", "HasA", "HasContext",
    "HasFirstSubevent", "HasLastSubevent", "HasPrerequisite", "HasProperty", "HasSubevent", "InstanceOf",
    "IsA", "LocatedNear", "MadeOf", "MannerOf", "MotivatedByGoal", "PartOf", "ReceivesAction", "RelatedTo",
    "SimilarTo", "SymbolOf", "Synonym", "UsedFor",
]  # fmt: skip
_BY_LETTERS = {relation.lower(): relation for relation in NEGATIVE + _POSITIVE}


def spelled(relation: str) -> str:
    """ConceptNet's spelling of a relation that it has; any other stays as it was typed.

    >>> spelled("at location"), spelled("/r/IsA"), spelled("parked at")
    ('AtLocation', 'IsA', 'parked at')
    """
    return _BY_LETTERS.get(re.sub(r"^/r/|[\s_-]", "", relation).lower(), relation)
