"""Lowering the boxes that break a rule."""

from dataclasses import dataclass

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.detections import Detections
from reopt.data.joining.join import refuse_unlisted
from reopt.data.overlap import box_at, intersection
from reopt.data.rules import Rules
from reopt.methods.rules.plan import Plan, plan_for
from reopt.methods.update import refuse_improbable
from reopt.support.arrays import Bools, Floats, Ints, group_of, rows_of
from reopt.support.compiled import kernel
from reopt.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Breaches:
    """An entry for each box and each clause of its label."""

    row: Ints
    clause: Ints
    other: Ints
    """The best box that sets the clause off, or meets its need. -1 if there is none, or the scene decides."""
    degree: Floats
    """How far the clause is broken, from 0 to 1."""

    @classmethod
    def of(cls, boxes: Boxes, score: Floats, plan: Plan) -> "Breaches":
        """Find them. Real objects have a score of 1."""
        clause, offsets = rows_of(plan.offsets, boxes.label)
        row, needs, in_scene = group_of(offsets), plan.needs[clause], plan.in_scene[clause]
        given = boxes.offsets, boxes.image, boxes.xywh, boxes.label, score
        other = np.where(in_scene, -1, _best_others(*given, row, plan.others[clause], needs, plan.members))
        presence = np.where(other < 0, in_scene, score[other])
        return cls(row, clause, other, np.where(needs, 1 - presence, presence))

    def shares_kept(self, plan: Plan) -> Floats:
        """What each entry multiplies its box's score by."""
        return 1 - plan.weight[self.clause] * self.degree


def apply_rules(detections: Detections, rules: Rules, ignore_unknown: bool = False) -> Detections:
    """The same rows, with each score times 1 − weight × breach for each rule on its label.

    The breach of `never with` is the score of the best other box in the image, or 1 in that scene.
    That of `needs` is 1 less the score of the best other box that overlaps it.
    """
    if not len(detections):
        return detections
    refuse_improbable(detections)
    if not detections.labels.named:
        problem = "its classes are numbers, and rules have names."
        raise InputError(detections.origin, f"{problem} Give the detector's classes with --labels.")
    refuse_unlisted(detections, ignore_unknown)
    plan, score = plan_for(rules, detections.labels, ignore_unknown), detections.score.copy()
    breaches = Breaches.of(detections, detections.score, plan)
    np.multiply.at(score, breaches.row, breaches.shares_kept(plan))
    return detections.with_scores(score)


@kernel
def _best_others(
    offsets: Ints,
    image: Ints,
    xywh: Floats,
    label: Ints,
    score: Floats,
    rows: Ints,
    sets: Ints,
    must_overlap: Bools,
    members: Bools,
) -> Ints:
    best = np.full(len(rows), -1)
    for at in range(len(rows)):
        box, wanted, highest = box_at(xywh, rows[at]), members[sets[at]], 0.0
        for other in range(offsets[image[rows[at]]], offsets[image[rows[at]] + 1]):
            if score[other] <= highest or not wanted[label[other]]:
                continue
            if not must_overlap[at] or intersection(box, box_at(xywh, other)) > 0:
                best[at], highest = other, score[other]
    return best
