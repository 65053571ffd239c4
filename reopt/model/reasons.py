"""Why a box has its new score, in words that point at something in the picture."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reopt.data.detections import Detections
from reopt.data.overlap import box_at, intersection, iou
from reopt.data.rules import Rules
from reopt.methods.rules.applying import Breaches
from reopt.methods.rules.plan import plan_for
from reopt.support.wording import some, with_article

Box = tuple[float, float, float, float]
"""Left, top, width and height."""


@dataclass(frozen=True)
class OtherBox:
    """A box that a reason speaks of."""

    row: int
    label: str
    xywh: Box
    score: float

    @classmethod
    def of(cls, image: Detections, at: int) -> "OtherBox":
        """The row at a position."""
        name = image.labels.names[image.label[at]]
        return cls(int(image.row[at]), name, tuple(image.xywh[at].tolist()), float(image.score[at]))


@dataclass(frozen=True)
class Cause:
    """One reason, in parts."""

    direction: Literal["up", "down", "new", "moved"]
    text: str
    """Reads on from "this box", as in "overlaps a stronger dog"."""
    other: OtherBox | None = None
    score_without: float | None = None
    """The score that the box would get without this cause."""

    def __str__(self) -> str:
        """
        >>> str(Cause("down", "overlaps a stronger dog", OtherBox(3, "dog", (0, 0, 9, 9), 0.95), 0.68))
        'down: overlaps a stronger dog (row 3, score 0.95); without that it would score 0.68'
        """
        other = f" (row {self.other.row}, score {self.other.score:.2f})" if self.other else ""
        without = (
            "" if self.score_without is None else f"; without that it would score {self.score_without:.2f}"
        )
        return f"{self.direction}: {self.text}{other}{without}"


@dataclass(frozen=True)
class Explanation:
    """One row of one image, before and after."""

    row: int
    """The record's position in the input, from 0."""
    label: str
    xywh: Box
    before: float | None
    """None for a second label, which the detector did not give."""
    after: float
    reasons: tuple[str, ...]
    """Plain phrases. Each starts with "up", "down", "new" or "moved". A score that hardly moved has none."""
    causes: tuple[Cause, ...] = ()
    """The same reasons, in parts."""
    moved_from: Box | None = None
    """The detector's box, where the model has moved it."""


def about_other_box(image: Detections, at: int, other: int, finder: str = "") -> tuple[str, OtherBox]:
    """How the row at `other` stands to the row at `at`. `finder` is its detector, if that is another."""
    own, its, name = box_at(image.xywh, at), box_at(image.xywh, other), image.labels.names[image.label[other]]
    shared, same = intersection(own, its), image.label[at] == image.label[other]
    strength = "stronger" if image.score[other] > image.score[at] else "weaker"
    box = with_article(name if image.score[other] == image.score[at] else f"{strength} {name}")
    if iou(own, its) >= 0.5 and finder:
        text = f"is also found by {finder}" + f", as {with_article(name)}" * (not same)
    elif iou(own, its) >= 0.5:
        text = f"overlaps {box}" if same else f"is also found as {with_article(name)}"
    elif shared == 0:
        text = f"shares the picture with {f'another {name}' if same else with_article(name)}"
    else:
        verb = (
            "lies inside"
            if shared >= 0.8 * own[4]
            else "surrounds"
            if shared >= 0.8 * its[4]
            else "partly overlaps"
        )
        text = f"{verb} {box}"
    return text, OtherBox.of(image, other)


def broken_rules(before: Detections, rules: Rules, ignore_unknown: bool) -> dict[int, list[Cause]]:
    """For each position that the rules lower, a cause that names each rule."""
    plan = plan_for(rules, before.labels, ignore_unknown)
    breaches, causes = Breaches.of(before, before.score, plan), defaultdict(list)
    kept = breaches.shares_kept(plan)
    for entry in np.flatnonzero(kept < 1):
        at, clause = int(breaches.row[entry]), plan.clauses[breaches.clause[entry]]
        other = OtherBox.of(before, breaches.other[entry]) if breaches.other[entry] >= 0 else None
        if clause.needs:
            seen = f"overlaps {f'only an unsure {other.label}' if other else f'no {some(clause.others, 3)}'}"
        else:
            seen = f"shares the picture with {with_article(other.label)}" if other else "is in that scene"
        further = kept[(breaches.row == at) & (np.arange(len(kept)) != entry)]
        without = float(before.score[at] * further.prod())
        causes[at].append(Cause("down", f"breaks the rule '{clause.fact}': it {seen}", other, without))
    return causes


def about_move(before: Box, after: Box) -> str:
    """The sides that moved by half a pixel or more; empty if none did.

    >>> about_move((10, 10, 50, 50), (8, 10, 52, 47))
    'its left side goes 2 px out and its bottom 3 px in'
    """
    (left, top, width, height), (new_left, new_top, new_width, new_height) = before, after
    outwards = {
        "left side": left - new_left,
        "top": top - new_top,
        "right side": new_left + new_width - left - width,
        "bottom": new_top + new_height - top - height,
    }
    largest = sorted(outwards, key=lambda side: -abs(outwards[side]))[:2]
    sides = [side for side in outwards if side in largest and abs(outwards[side]) > 0.5]
    return " and ".join(
        f"its {side}{' goes' * (side == sides[0])} {abs(outwards[side]):.0f} px "
        f"{'out' if outwards[side] > 0 else 'in'}"
        for side in sides
    )
