"""Rules joined to one vocabulary, as arrays."""

import logging
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from reopt.data.labels import Labels
from reopt.data.names import normalise, positions
from reopt.data.rules import Clause, Rules
from reopt.support.arrays import Bools, Floats, Ints, offsets_of
from reopt.support.errors import InputError
from reopt.support.wording import some

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Plan:
    """The clauses that can act on a vocabulary. Label l has those from `offsets[l]` to `offsets[l + 1]`."""

    clauses: list[Clause]
    offsets: Ints
    needs: Bools
    weight: Floats
    in_scene: Bools
    """Whether one of a clause's others is the scene."""
    others: Ints
    """Each clause's row of `members`. A broad fact gives many clauses the same one."""
    members: Bools
    """Sets × labels."""


@lru_cache(maxsize=16)
def plan_for(rules: Rules, labels: Labels, ignore_unknown: bool) -> Plan:
    """Join the rules to these labels. What cannot act is logged, once for a whole video."""
    names = list(dict.fromkeys(name for each in rules.clauses for name in (each.label, *each.others)))
    place = dict(zip(names, positions(names, labels.names), strict=True))
    scenes = set(map(normalise, rules.scenes))
    acting: list[tuple[int, Clause, frozenset[int], bool]] = []
    for clause in rules.clauses:
        others = frozenset(place[name] for name in clause.others) - {-1, place[clause.label]}
        in_scene = not clause.needs and not scenes.isdisjoint(map(normalise, clause.others))
        if place[clause.label] >= 0 and (others or in_scene):
            acting.append((place[clause.label], clause, others, in_scene))
        elif place[clause.label] >= 0 and clause.needs and not ignore_unknown:
            raise InputError(
                rules.origin,
                f"{clause.label} needs {some(clause.others)}, which the detections have no class for. "
                "Mend the name, give all of the detector's classes with --labels, or skip the rule with "
                "--ignore-unknown.",
            )
    _report_idle(rules, place)
    acting.sort(key=lambda each: each[0])
    sets = {others: at for at, others in enumerate(dict.fromkeys(each[2] for each in acting))}
    members = np.zeros((len(sets), len(labels)), bool)
    for others, at in sets.items():
        members[at, list(others)] = True
    clauses = [each[1] for each in acting]
    return Plan(
        clauses,
        offsets_of(np.array([each[0] for each in acting], np.int64), len(labels)),
        np.array([each.needs for each in clauses], bool),
        np.array([each.weight for each in clauses], float),
        np.array([each[3] for each in acting], bool),
        np.array([sets[each[2]] for each in acting], np.int64),
        members,
    )


def _report_idle(rules: Rules, place: dict[str, int]) -> None:
    if unknown := sorted({each.label for each in rules.clauses if place[each.label] < 0}):
        log.warning("%s: the detections have no class %s.", rules.origin, some(unknown))
    others = {name for each in rules.clauses if not each.needs for name in each.others}
    scenes, known = sorted(name for name in others if place[name] < 0), set(map(normalise, others))
    for name in rules.scenes:
        if normalise(name) not in known:
            log.warning("No rule speaks of the scene %r. The scenes are: %s.", name, some(scenes) or "none")
    if scenes and not rules.scenes:
        log.info("The rules on %s rest, since no such scene is named.", some(scenes))
