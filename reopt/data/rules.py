"""A user's facts as rules on labels: never with, and needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from reopt.data.names import normalise
from reopt.support.errors import InputError

NEVER_WITH, NEEDS = "never with", "needs"


class Rule(NamedTuple):
    """One row of a rules file. It lowers the boxes of `label`, and no others."""

    label: str
    rule: str
    """`never with` or `needs`."""
    other: str
    """A label, or for `never with` also a scene."""
    weight: float = 1.0
    """From 0 to 1; more counts as 1."""
    fact: str = ""
    """What the rule stems from. A label's rows of one fact are one rule, which any of their others sets off
    or meets."""


class Clause(NamedTuple):
    """A label's rows of one fact."""

    label: str
    needs: bool
    others: tuple[str, ...]
    weight: float
    fact: str


@dataclass(frozen=True)
class Rules:
    """Rules that do not contradict each other, and the scenes in which they are applied."""

    entries: tuple[Rule, ...]
    origin: str = "the rules"
    scenes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        entries = (Rule(*each) for each in self.entries)
        named = (each if each.fact else each._replace(fact=" ".join(each[:3])) for each in entries)
        object.__setattr__(self, "entries", tuple(named))
        for entry in self.entries:
            if fault := fault_of(entry):
                raise InputError(self.origin, fault, f"the rule {entry.fact!r}")
        for facts, label in _contradictions(self.clauses):
            raise InputError(
                self.origin,
                f"these contradict each other, since no {label} could obey them all: "
                f"{'; '.join(map(repr, facts))}. Remove one of them.",
            )

    def in_scene(self, *names: str) -> "Rules":
        """The same rules, for images that all show this scene, such as `kitchen`."""
        return replace(self, scenes=names)

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        """Those with any weight."""
        others: dict[tuple[str, str, float, str], list[str]] = {}
        for label, rule, other, weight, fact in self.entries:
            if weight > 0:
                others.setdefault((label, rule, min(weight, 1), fact), []).append(other)
        return tuple(
            Clause(label, rule == NEEDS, tuple(dict.fromkeys(its)), weight, fact)
            for (label, rule, weight, fact), its in others.items()
        )

    @cached_property
    def _hash(self) -> int:
        return hash((self.entries, self.scenes))

    def __hash__(self) -> int:
        return self._hash  # A video loop looks the same rules up for every frame.


def fault_of(entry: Rule) -> str:
    """What is wrong with one row, with the cure. Empty if nothing is."""
    if not (entry.label and entry.other):
        return f"`{'other' if entry.label else 'label'}` is empty. Put a label there."
    if entry.rule not in (NEVER_WITH, NEEDS):
        return f"`rule` is {entry.rule[:40]!r}. Put `{NEVER_WITH}` or `{NEEDS}` there."
    if normalise(entry.label) == normalise(entry.other):
        return f"{entry.label!r} is its own `other`. A rule is between two labels: mend or remove it."
    if not entry.weight >= 0:
        return f"the weight is {entry.weight:g}. Put a number from 0 to 1 there."
    return ""


def _contradictions(clauses: tuple[Clause, ...]) -> Iterator[tuple[list[str], str]]:
    """Facts that together rule a label out: it needs, perhaps through others, what it is never with."""
    needs: dict[str, list[tuple[list[str], str]]] = {}
    never: dict[str, dict[str, str]] = {}
    for clause in clauses:
        label, others = normalise(clause.label), list(map(normalise, clause.others))
        if clause.needs:
            needs.setdefault(label, []).append((others, clause.fact))
        for other in () if clause.needs else others:
            never.setdefault(label, {})[other] = never.setdefault(other, {})[label] = clause.fact
    for start in needs if never else ():
        # The labels that must be wherever it is, and those that cannot be, each with the facts that say so.
        present: dict[str, list[str]] = {start: []}
        absent: dict[str, list[str]] = {}
        for label in (waiting := [start]):
            absent |= {other: [*present[label], fact] for other, fact in never.get(label, {}).items()}
            for (only, *more), fact in needs.get(label, ()):
                if not more and only not in present:
                    present[only] = [*present[label], fact]
                    waiting.append(only)
        for label, why in present.items():
            for others, fact in needs.get(label, ()):
                if all(other in absent for other in others):
                    against = [each for other in others for each in absent[other]]
                    yield list(dict.fromkeys([*why, fact, *against])), start.replace("_", " ")
