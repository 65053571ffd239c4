"""The images that a change helped most and hurt most."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.nearest import nearest_objects
from reopt.data.overlap import paired_iou
from reopt.metrics import Matches
from reopt.model.reasons import Cause, Explanation, about_move
from reopt.report.frames import Box, Frame, Mark, frame_of
from reopt.report.paired import Paired
from reopt.support.arrays import Floats, Ints

_IMAGES, _BOXES, _OBJECTS, _REASONS = 3, 2, 60, 2
_WORTH_SHOWING, _SHARE_OF_THE_FIRST, _TOUCHING, _LOOKS_THE_SAME = 0.01, 0.3, 0.1, 0.92

Explain = Callable[[int], list[Explanation]]


@dataclass(frozen=True)
class State:
    """A box under one scoring."""

    label: str
    score: float
    xywh: Box
    kind: str
    """`hit`, `loose` (a hit at under half of the IoU thresholds), `miss`, or `ignored`."""
    iou: float
    """With the nearest object of its label."""

    @classmethod
    def of(cls, matches: Matches, row: int) -> "State | None":
        """None for row −1."""
        if row < 0:
            return None
        found, share = matches.detections, int(matches.hit[row]).bit_count() / len(matches.protocol.ious)
        kind = "hit" if share >= 0.5 else "loose" if share else "miss" if matches.counted[row] else "ignored"
        iou = float(nearest_objects(found[row], matches.truth, same_label=True)[1][0])
        return cls(found.labels.names[found.label[row]], float(found.score[row]), _box(found, row), kind, iou)


class Reason(NamedTuple):
    """A cause, and the tag of the other box that it speaks of."""

    cause: Cause
    other: Mark | None


class Case(NamedTuple):
    """A box that mattered to its image. One side may lack it."""

    letter: str
    before: State | None
    after: State | None
    reasons: list[Reason]


class Example(NamedTuple):
    """One image."""

    frame: Frame
    cases: list[Case]


def helped_and_hurt(paired: Paired, explain: Explain | None) -> dict[str, list[Example]]:
    """Rank images by how much closer their scores came to the truth, in squared error."""
    if not len(paired.before.detections) or not len(paired.after.detections):
        return {}
    old, new, image, gain = _gains(paired)
    totals = np.bincount(image, gain, len(paired.after.truth.images))

    def example(position: int, sign: int) -> Example:
        here = np.flatnonzero(image == position)
        here = here[np.argsort(-sign * gain[here], kind="stable")[:_BOXES]]
        here = here[sign * gain[here] > _SHARE_OF_THE_FIRST * sign * gain[here[0]]]
        return _example(paired, position, old[here], new[here], explain(position) if explain else [])

    groups = {
        title: [
            example(position, sign)
            for position in np.argsort(-sign * totals, kind="stable")[:_IMAGES].tolist()
            if sign * totals[position] > _WORTH_SHOWING
        ]
        for title, sign in (("Helped most", 1), ("Hurt most", -1))
    }
    return {title: group for title, group in groups.items() if group}


def _gains(paired: Paired) -> tuple[Ints, Ints, Ints, Floats]:
    """For every box of either side: its row before and after (or −1), its image and its gain."""
    before, after, partner = paired
    old, new = before.detections, after.detections
    dropped = np.flatnonzero(np.bincount(partner[partner >= 0], minlength=len(old)) == 0)
    lost = _credit(before, old.score)
    # A change of scale alone does nothing for AP, and a change of rank alone cannot be seen on the page.
    # So a row's gain is the lesser of two: by its new score, and by the old score of its new rank.
    of_rank: Floats = np.empty(len(new))
    of_rank[np.argsort(-new.score)] = np.sort(old.score)[::-1].take(np.arange(len(new)), mode="clip")
    if not np.ptp(old.score):  # A detector without scores has no ranks.
        of_rank = new.score
    gains = [
        _credit(after, score) - np.where(partner >= 0, lost[partner], 0) for score in (new.score, of_rank)
    ]
    return (
        np.concatenate([partner, dropped]),
        np.concatenate([np.arange(len(new)), np.full(len(dropped), -1)]),
        np.concatenate([new.image, old.image[dropped]]),
        np.concatenate([np.clip(0, np.minimum(*gains), np.maximum(*gains)), -lost[dropped]]),
    )


def _credit(matches: Matches, score: Floats) -> Floats:
    """How much less squared error each row has than it would with a score of 0."""
    low, high = score.min(initial=0), score.max(initial=1)
    score = (score - low) / (high - low)
    return 2 * score * matches.hit_share - score**2 * matches.counted_share


def _example(paired: Paired, image: int, old: Ints, new: Ints, explanations: list[Explanation]) -> Example:
    before, after, _ = paired
    causes = {(each.row, each.label): each.causes for each in explanations}
    marks: dict[object, Mark] = {}
    sides = []
    for letter, old_row, new_row in zip(ascii_uppercase, old.tolist(), new.tolist(), strict=False):
        was, now = State.of(before, old_row), State.of(after, new_row)
        last, record = now or was, int(after.detections.row[new_row]) if now else -1 - old_row
        assert last
        marks[record, last.label] = Mark(last.xywh, last.kind, letter)
        sides.append((letter, was, now, causes.get((record, last.label), ()) if now else ()))

    def reason(cause: Cause) -> Reason:
        if not (other := cause.other):
            return Reason(cause, None)
        number = str(1 + sum(mark.role == "cause" for mark in marks.values()))
        return Reason(cause, marks.setdefault((other.row, other.label), Mark(other.xywh, "cause", number)))

    cases, former = [], []
    for letter, was, now, its_causes in sides:
        reasons = [reason(cause) for cause in _weighty(its_causes, now.score)] if now else []
        if was and now and _visibly_moved(was, now) and (move := about_move(was.xywh, now.xywh)):
            fit = f", so its IoU goes from {was.iou:.2f} to {now.iou:.2f}" * (now.iou > _TOUCHING)
            reasons.append(Reason(Cause("moved", move + fit), None))
            former.append(Mark(was.xywh, "former"))
        cases.append(Case(letter, was, now, reasons))
    objects = _objects(paired, image, old[new < 0], new[new >= 0])
    return Example(frame_of(after.truth.images, image, [*marks.values(), *former], objects), cases)


def _weighty(causes: Sequence[Cause], score: float) -> list[Cause]:
    """The first few reasons for a score, without those that matter little beside the strongest."""
    effects = {each: abs(score - each.score_without) for each in causes if each.score_without is not None}
    least = _SHARE_OF_THE_FIRST * max(effects.values(), default=0)
    return [each for each in causes if each.direction != "moved" and effects.get(each, 1) >= least][:_REASONS]


def _visibly_moved(was: State, now: State) -> bool:
    overlap = paired_iou(np.array([was.xywh]), np.array([now.xywh]))[0]
    return bool(was.kind != now.kind or overlap < _LOOKS_THE_SAME)


def _objects(paired: Paired, image: int, old: Ints, new: Ints) -> list[Mark]:
    """The labelled objects of an image. Those under these rows stand out, named if their class is another."""
    truth, under = paired.after.truth, {}
    for found in (paired.before.detections[old], paired.after.detections[new]):
        (own, own_iou), (nearest, iou) = (
            nearest_objects(found, truth, same_label=same) for same in (True, False)
        )
        for at, name in zip(
            np.where(own_iou >= 0.5, own, nearest)[iou > _TOUCHING], found[iou > _TOUCHING].names, strict=True
        ):
            its_name = truth.labels.names[truth.label[at]]
            under[at] = Mark(_box(truth, at), "object", its_name * (its_name != name))
    rest = [at for at in range(*truth.offsets[image : image + 2])[:_OBJECTS] if at not in under]
    return [Mark(_box(truth, at), "bystander") for at in rest] + list(under.values())


def _box(boxes: Boxes, row: int) -> Box:
    return tuple(boxes.xywh[row].tolist())
