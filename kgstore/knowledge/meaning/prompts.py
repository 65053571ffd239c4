"""The words to ask an open-vocabulary detector for, which answers badly to broad ones."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from kgstore.db.runs import View
from kgstore.knowledge.meaning.hierarchy import Hierarchy
from kgstore.knowledge.meaning.joining import Join, Targets
from kgstore.knowledge.meaning.maps import SAME_NAME, sources_of_kinds
from kgstore.knowledge.meaning.senses import Meaning, as_wanted, choices, meanings
from kgstore.knowledge.meaning.taxonomy import Sense, Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.names import LabelMap
from reopt.data.names import normalise
from reopt.data.translation import Entry
from reopt.support.errors import SettingError
from reopt.support.limits import MAX_LABELS
from reopt.support.wording import counted, some

log = logging.getLogger(__name__)

_USUAL_LIMIT = 100
_SURE = 0.7
_MOST_RIVALRY = 0.15
"""A word such as `bat` is left out if this much of its chance lies with other things or people."""
_APART = {"hominid.n.01", "liquid.n.01"}
"""Only a label that is one of these gets its kinds: `animal` means no people, and `food` no milk."""
_FEWEST_MENTIONS = 2
"""A detector answers at random to words so rare that WordNet's own texts hardly use them."""
_WORDS_A_SENSE = 2
_TRIED = 3
"""So many words are looked at for each that is wanted."""


def prompts(view: View, labels: Sequence[Label], mapping: LabelMap | None, limit: int | None) -> list[Entry]:
    """For each label its own name, its kinds by own facts, and then its best known kinds: `limit` in all."""
    limit = _USUAL_LIMIT if limit is None else limit
    if not 1 <= limit <= MAX_LABELS:
        raise SettingError(f"--limit is {limit}. It must be from 1 to {MAX_LABELS:,}.")
    taxonomy, own = sources_of_kinds(view)
    wanted = as_wanted(meanings(taxonomy, labels, mapping, own))
    targets = Targets(taxonomy, Hierarchy(taxonomy, own, wanted), wanted)
    below = _familiar_words(taxonomy, wanted, _TRIED * limit)
    taken = {normalise(label.name) for label in labels}
    words = [word for word in dict.fromkeys([*sorted(own.terms), *below]) if word not in taken]
    entries = [[Entry(label.name, label.name, label.id, SAME_NAME, "")] for label in labels]
    said = Counter[Sense | None]()
    asked = [Label(word.replace("_", " ")) for word in words]
    candidates = [choice.decided() for choice in choices(taxonomy, asked, own=own)]
    for meaning, joins in zip(candidates, map(targets.nearest, targets.joins(candidates)), strict=True):
        if len(joins) != 1 or joins[0].chance < _SURE:
            continue
        (join,), word = joins, meaning.label.name
        its, label = entries[join.target], labels[join.target]
        # With `truck` among the words, `fire truck` would find nothing new.
        is_narrower = any(word.endswith(f" {entry.source}") for entry in its[1:])
        is_spare = is_narrower or said[meaning.sense] >= _WORDS_A_SENSE
        if meaning.term or not (is_spare or _misleads(taxonomy, meaning, join)):
            said[meaning.sense] += 1
            its.append(Entry(word, label.name, label.id, join.how, join.path))
    if alone := [its[0].source for its in entries if len(its) == 1]:
        cure = "If one is a broad class, add IsA facts with `kgstore import edges`."
        log.info("No other word is known for %s: %s. %s", counted(len(alone), "label"), some(alone), cure)
    return [entry for its in entries for entry in its[:limit]]


def _familiar_words(taxonomy: Taxonomy, wanted: Sequence[Meaning], most: int) -> Iterator[str]:
    """Each label's kinds, by how often WordNet's texts and definitions use them."""
    for meaning in wanted:
        rows = [
            row for row in taxonomy.words_below(meaning.thing) if row.uses + row.mentions >= _FEWEST_MENTIONS
        ]
        rows.sort(key=lambda row: (-math.log1p(row.uses) - math.log1p(row.mentions), row.word))
        yield from (row.word for row in rows[:most])


def _misleads(taxonomy: Taxonomy, meaning: Meaning, join: Join) -> bool:
    """Whether a detector would take the word for another thing, or for an adjective such as `electric`."""
    # WordNet's kinds of people are mostly creeds, origins and insults, which no picture shows.
    if any(sense.category == "person" for sense in meaning.thing):
        return True
    word = normalise(meaning.label.name)
    usages = taxonomy.usages([word]).get(word, [])
    if usages and usages[0].as_adjective > 2 * sum(usage.uses for usage in usages):
        return True
    if isinstance(join.node, Sense) and any(
        _set_apart(sense) - _set_apart(join.node) for sense in meaning.thing
    ):
        return True
    rivalry = sum(
        chance
        for sense, chance in meaning.chances.items()
        if sense.category in ("artifact", "animal", "person")
        and join.node not in sense.above
        and (sense.category == "person" or not any(map(sense.is_like, meaning.thing)))
    )
    return rivalry >= _MOST_RIVALRY


def _set_apart(sense: Sense) -> set[str]:
    return _APART.intersection(each.name for each in sense.above)
