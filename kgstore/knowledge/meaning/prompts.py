"""The words to ask an open-vocabulary detector for, which answers badly to broad ones."""

import math
from collections.abc import Iterator, Sequence

from kgstore.db.runs import View
from kgstore.knowledge.meaning.hierarchy import Hierarchy
from kgstore.knowledge.meaning.joining import Targets
from kgstore.knowledge.meaning.maps import SAME_NAME, sources_of_kinds
from kgstore.knowledge.meaning.senses import Meaning, choices, meanings
from kgstore.knowledge.meaning.taxonomy import Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.names import LabelMap
from reopt.data.names import normalise
from reopt.data.translation import Entry
from reopt.support.errors import SettingError
from reopt.support.limits import MAX_LABELS

_USUAL_LIMIT = 50
_SURE = 0.8
_TRIED = 3
"""So many words are looked at for each that is wanted."""


def prompts(view: View, labels: Sequence[Label], mapping: LabelMap | None, limit: int | None) -> list[Entry]:
    """For each label its own name, and then its best known kinds, up to `limit` in all."""
    limit = _USUAL_LIMIT if limit is None else limit
    if not 1 <= limit <= MAX_LABELS:
        raise SettingError(f"--limit is {limit}. It must be from 1 to {MAX_LABELS:,}.")
    taxonomy, own = sources_of_kinds(view)
    wanted = meanings(taxonomy, labels, mapping, own)
    hierarchy = Hierarchy(taxonomy, own, wanted)
    targets = Targets(taxonomy, hierarchy, wanted)
    below = _familiar_words(taxonomy, wanted, _TRIED * limit)
    taken = {normalise(label.name) for label in labels}
    words = [word for word in dict.fromkeys([*sorted(own.terms), *below]) if word not in taken]
    entries = [[Entry(label.name, label.name, label.id, SAME_NAME, "")] for label in labels]
    for choice in choices(taxonomy, [Label(word.replace("_", " ")) for word in words], own=own):
        meaning = choice.decided()
        joins = targets.nearest(targets.joins(meaning))
        if len(joins) == 1 and joins[0].chance >= _SURE:
            (join,) = joins
            label = labels[join.target]
            entries[join.target].append(Entry(meaning.label.name, label.name, label.id, join.how, join.path))
    return [entry for its in entries for entry in its[:limit]]


def _familiar_words(taxonomy: Taxonomy, wanted: Sequence[Meaning], most: int) -> Iterator[str]:
    for meaning in wanted:
        rows = taxonomy.words_below(meaning.thing)
        rows.sort(key=lambda row: (-math.log1p(row[3]) - math.log1p(row[4]), row[0]))
        yield from (row[0] for row in rows[:most])
