"""What labelled images say about each fact behind the rules."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.join import join
from reopt.data.rules import Rules
from reopt.data.truth import Truth
from reopt.methods.rules.applying import Breaches
from reopt.methods.rules.plan import plan_for
from reopt.methods.update import refuse_improbable
from reopt.metrics import Change, GivenGroups, changes, draw_images, find_groups, match, resampled


@dataclass(frozen=True)
class RuleCheck:
    """One fact against the truth."""

    fact: str
    objects: int
    """The real objects that its rules are on."""
    broken: int
    """Those of them that break one."""
    lowered: int
    """The detections whose score it lowers."""
    change: Change
    """In AP, with this fact alone."""

    def to_dict(self) -> dict[str, Any]:
        """As `reopt evaluate --json` prints it."""
        return asdict(self) | {"change": self.change.to_dict()}


def check_rules(
    truth: Truth,
    detections: Detections,
    rules: Rules,
    *,
    protocol: str | None = None,
    max_dets: int | None = None,
    ignore_unknown: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    groups: GivenGroups = None,
) -> list[RuleCheck]:
    """For each fact, how often real objects break it, and what it does to AP. Options are `evaluate`'s."""
    found = join(detections, truth.labels, truth.images, ignore_unknown=ignore_unknown).detections
    refuse_improbable(found)
    plan = plan_for(rules, found.labels, ignore_unknown)
    real = truth.without_dont_care()
    in_truth, in_found = Breaches.of(real, np.ones(len(real)), plan), Breaches.of(found, found.score, plan)
    draws = draw_images(truth.images, resamples, seed, groups=find_groups(truth, [found], groups))
    before, kept = resampled(match(truth, found, protocol, max_dets), draws), in_found.shares_kept(plan)
    fact_of = np.array([clause.fact for clause in plan.clauses], object)
    checks = []
    for fact in dict.fromkeys(clause.fact for clause in rules.clauses):
        objects, boxes = ((fact_of == fact)[each.clause] for each in (in_truth, in_found))
        score = found.score.copy()
        np.multiply.at(score, in_found.row[boxes], kept[boxes])
        lowered = int(np.count_nonzero(score < found.score))
        after = match(truth, found.with_scores(score), protocol, max_dets)
        on, broken = (len(set(in_truth.row[each])) for each in (objects, objects & (in_truth.degree > 0)))
        checks.append(RuleCheck(fact, on, broken, lowered, changes(before, resampled(after, draws))["AP"]))
    return checks
