"""Maps from one vocabulary to another, and which labels are kinds of a concept."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from kgstore.db.runs import View
from kgstore.knowledge.meaning.hierarchy import Hierarchy
from kgstore.knowledge.meaning.joining import SURE_ENOUGH, Join, Targets
from kgstore.knowledge.meaning.own_kinds import OwnKinds
from kgstore.knowledge.meaning.senses import Meaning, as_wanted, choices, meanings
from kgstore.knowledge.meaning.taxonomy import Sense, Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.names import LabelMap, mapper
from kgstore.support.errors import NotFoundError
from reopt.data.names import positions
from reopt.data.translation import Entry, Translation
from reopt.support.wording import counted, some

log = logging.getLogger(__name__)

SAME_NAME, NO_COUNTERPART, UNSURE = "same name", "no counterpart", "unsure"
_SHARED_SENSE = 1.5
"""A sense is so many times likelier again if the other vocabulary has it: people translate what overlaps."""
_MOST_KINDS = 5
"""Each of its kinds there counts as much again, up to so many."""


def sources_of_kinds(view: View) -> tuple[Taxonomy, OwnKinds]:
    """Raise if the store has neither."""
    own = OwnKinds(view)
    if not (view.wordnet or own.parents or own.synonyms):
        raise no_meanings()
    if not view.wordnet:
        log.warning("Only equal names and your own facts count, until you run `kgstore import wordnet`.")
    return Taxonomy(view), own


def no_meanings() -> NotFoundError:
    """The error for a store that has neither WordNet nor own kinds."""
    return NotFoundError(
        "The store does not know what labels mean. Run `kgstore import wordnet` once, or import IsA facts "
        "of your own with `kgstore import edges`."
    )


def translation(
    view: View, source: Sequence[Label], target: Sequence[Label], mapping: LabelMap | None, nested: bool
) -> list[Entry]:
    """The rows of a map. Each source has at least one, which says so if it leads nowhere."""
    taxonomy, own = sources_of_kinds(view)
    given, wanted = (meanings(taxonomy, labels, mapping, own) for labels in (source, target))
    given, wanted = _supported(given, wanted, by_kinds=False), _supported(wanted, given, by_kinds=True)
    wanted = as_wanted(wanted)
    targets, entries = Targets(taxonomy, Hierarchy(taxonomy, own, [*given, *wanted]), wanted), []
    for meaning, joins in zip(given, _joins(given, targets, mapping), strict=True):
        name, sure = meaning.label.name, [join for join in joins if join.chance >= SURE_ENOUGH]
        for join in sure if nested else targets.nearest(sure):
            label = wanted[join.target].label
            entries.append(Entry(name, label.name, label.id, join.how, join.path))
        if not sure:
            perhaps = "; ".join(f"perhaps {join.path}" for join in targets.nearest(joins))
            entries.append(Entry(name, "", None, UNSURE if perhaps else NO_COUNTERPART, perhaps))
    return entries


def reported(entries: Sequence[Entry], target: Sequence[Label]) -> Translation:
    """The map, after logging what has no counterpart on either side."""
    cure = "Add IsA or Synonym facts with `kgstore import edges`, or name their senses with --map."
    if not (reached := {entry.target for entry in entries if entry.target}):
        raise NotFoundError(
            f"None of the labels ({some([entry.source for entry in entries], 5)}) is one of those wanted "
            f"({some([label.name for label in target], 5)}), or a kind of one. "
            f"The detector's labels go first. {cure}"
        )
    if unsure := [f"{entry.source} ({entry.path})" for entry in entries if entry.how == UNSURE]:
        log.warning("Left out, since their sense is unsure: %s. Name it with --map.", some(unsure))
    if dropped := [entry.source for entry in entries if entry.how == NO_COUNTERPART]:
        log.info(
            "No counterpart for %s, whose boxes are dropped: %s.",
            counted(len(dropped), "label"),
            some(dropped),
        )
    if missing := [label.name for label in target if label.name not in reached]:
        log.warning(
            "Nothing leads to %s: %s. %s", counted(len(missing), "wanted label"), some(missing, 40), cure
        )
    return Translation(tuple(entries))


def kinds_of(
    view: View, labels: Sequence[Label], concepts: Iterable[str], mapping: LabelMap | None = None
) -> list[Entry]:
    """Which of the labels are each concept, or a kind of it: by name, by own facts and by WordNet.

    Each entry has a label as its `source`, a concept as its `target`, and the `path` between them. It works
    on any store, and at the least finds equal names. A concept that is also a label has that label's sense.
    """
    taxonomy, own, asked = Taxonomy(view), OwnKinds(view), [Label(name) for name in dict.fromkeys(concepts)]
    given = meanings(taxonomy, labels, mapping, own)
    same = positions([label.name for label in asked], [label.name for label in labels], mapper(mapping))
    wanted = [
        choice.decided() if at < 0 else replace(given[at], label=choice.meaning.label)
        for choice, at in zip(choices(taxonomy, asked, own=own), same, strict=True)
    ]
    targets = Targets(taxonomy, Hierarchy(taxonomy, own, [*given, *wanted]), wanted)
    entries = []
    for at, (meaning, joins) in enumerate(zip(given, targets.joins(given), strict=True)):
        equal = [_same_name(meaning, targets, target) for target, label in enumerate(same) if label == at]
        others = [join for join in joins if same[join.target] != at and join.chance >= SURE_ENOUGH]
        entries += [
            Entry(meaning.label.name, asked[join.target].name, None, join.how, join.path)
            for join in (*equal, *others)
        ]
    return entries


def _supported(labels: Sequence[Meaning], others: Sequence[Meaning], by_kinds: bool) -> list[Meaning]:
    """With more chance for the senses that the other vocabulary has, or `by_kinds` has kinds of."""
    support, most = Counter[Sense](), _MOST_KINDS if by_kinds else 1
    for other in others:
        for sense, chance in other.chances.items():
            support.update(dict.fromkeys(sense.above if by_kinds else [sense] * (not other.modifier), chance))
    return [
        meaning.with_odds(
            {
                sense: chance * (1 + _SHARED_SENSE * min(support[sense], most) * (not meaning.modifier))
                for sense, chance in meaning.chances.items()
            }
        )
        for meaning in labels
    ]


def _joins(given: Sequence[Meaning], targets: Targets, mapping: LabelMap | None) -> list[list[Join]]:
    """By meaning, by equal names unless those are plainly two things, and by supercategories."""
    found = targets.joins(given)
    equal = [
        {join.target for join in joins if not join.is_kind and join.chance >= SURE_ENOUGH} for joins in found
    ]
    spoken_for = set().union(*equal)
    names, wanted = ([meaning.label.name for meaning in each] for each in (given, targets.meanings))
    for at, same in enumerate(positions(names, wanted, mapper(mapping))):
        if same < 0:
            continue
        one, other = given[at], targets.meanings[same]
        # `mouse` is not `Mouse` where one of the two has a better match in `Computer mouse`.
        differ = one.sense and other.sense and not any(a.is_like(b) for a in one.thing for b in other.thing)
        if not (differ and (equal[at] or same in spoken_for)):
            found[at] = _first(_same_name(one, targets, same), found[at])
    groups = list(dict.fromkeys(name for meaning in given for name in meaning.label.broader))
    place = dict(zip(groups, positions(groups, wanted, mapper(mapping)), strict=True))
    for at, label in enumerate(meaning.label for meaning in given):
        sure = {join.target for join in found[at] if join.chance >= SURE_ENOUGH}
        for target in {place[name] for name in label.broader} - {-1} - sure:
            stated = Join(target, "kind, by its supercategory", f"{label.name} > {wanted[target]}", 1.0)
            found[at] = _first(stated, found[at])
    return found


def _first(join: Join, others: Sequence[Join]) -> list[Join]:
    return [join, *(other for other in others if other.target != join.target)]


def _same_name(source: Meaning, targets: Targets, at: int) -> Join:
    return Join(at, SAME_NAME, f"{source.label.name} = {targets.meanings[at].label.name}", 1.0)
