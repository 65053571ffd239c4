"""Likely mistakes in the labels: false boxes that look just like the detector's hits.

Had an object's label been left out or swapped, its hit would be a false box with the same score and
surroundings. So for each kind of mistake, a logistic regression learns to tell the hits from the false boxes,
without the labels that the hits found. The false boxes that it takes for hits are the suspects.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from reopt.data.images import ImageId
from reopt.data.overlap import paired_iou, pairs_in_images
from reopt.methods.learners.calibration import fit_offsets
from reopt.metrics.errors import Errors
from reopt.metrics.errors.contacts import SAME_OBJECT, Contacts
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.odds import sigmoid

MOST_LISTED = 2000
_MISTAKE_RATE = 0.01
"""The share of labels that is assumed to have each kind of mistake."""
_FEWEST_HITS = 20
_WEAKEST_HITS = 0.2
"""The share of hits that score too low to overrule a label."""
_CLASS_SHRINKAGE = 6.0
_ROUNDS, _STEPS_A_ROUND = 4, 4


class LabelMistake(NamedTuple):
    """A place where the detector may be right, and the labels wrong."""

    image_id: ImageId
    file_name: str
    kind: Literal["missing label", "wrong class"]
    label: str
    """The class that the object is labelled with. Empty for a missing label."""
    suggested: str
    """The detector's class."""
    score: float
    suspicion: float
    """The log-odds that a box like this one is a hit. They rank the list, and are no chance of a mistake."""
    left: float
    top: float
    width: float
    height: float
    """The labelled box, or for a missing label the detector's."""


def find_label_mistakes(errors: Errors) -> list[LabelMistake]:
    """The likeliest first, and each object once. There are none where too few hits show what one is like."""
    matches = errors.matches
    truth, found, hit = matches.truth, matches.detections, matches.hit & 1 > 0
    if np.count_nonzero(hit) < _FEWEST_HITS:
        return []
    strong = found.score >= np.quantile(found.score[hit], _WEAKEST_HITS)
    rows = np.flatnonzero(strong & (matches.counted & 1 > 0) & (errors.own_class.iou < SAME_OBJECT))
    under = _objects_under(errors)
    missing, swapped = _if_missing(errors, rows), _if_swapped(errors, rows, under)
    log_odds = np.where(hit[rows], -np.inf, np.maximum(missing, swapped))
    best = np.argsort(-log_odds, kind="stable")[: min(np.count_nonzero(log_odds > 0), MOST_LISTED)]
    best = best[_first_on_its_object(errors, rows[best])]

    mistakes = []
    for at, row in zip(best.tolist(), rows[best].tolist(), strict=True):
        image, wrong_class = found.image[row], swapped[at] > missing[at]
        mistakes.append(
            LabelMistake(
                truth.images.ids[image],
                truth.images.file_names[image],
                "wrong class" if wrong_class else "missing label",
                truth.labels.names[truth.label[under[row]]] if wrong_class else "",
                truth.labels.names[found.label[row]],
                round(float(found.score[row]), 6),
                round(float(log_odds[at]), 2),
                *(truth.xywh[under[row]] if wrong_class else found.xywh[row]).round(2).tolist(),
            )
        )
    return mistakes


def _objects_under(errors: Errors) -> Ints:
    """For each row, the object that it found, or else one of another class that it lies on, or -1."""
    other, found_by = errors.other_class, errors.matches.found_by
    under = np.where(other.iou >= SAME_OBJECT, other.nearest, -1)
    under[found_by[found_by >= 0]] = np.flatnonzero(found_by >= 0)
    return under


def _if_missing(errors: Errors, rows: Ints) -> Floats:
    """The log-odds that such a row is a hit, by the other objects around it."""
    own, other = (
        Contacts._make(part[rows] for part in each) for each in (errors.own_class, errors.other_class)
    )
    beside_unfound = (own.iou > 0.1) & (errors.matches.found_by[own.nearest] < 0)
    of_its_class = [own.iou, own.inside, own.inside**4, own.around, own.around**4, beside_unfound]
    of_others = [other.iou, np.maximum(other.iou - 0.4, 0), other.inside, other.around]
    return _hit_log_odds(errors, rows, of_its_class + of_others)


def _if_swapped(errors: Errors, rows: Ints, under: Ints) -> Floats:
    """The same for the best row on each object, by how well it fits and how far it leads other classes."""
    truth, found = errors.matches.truth, errors.matches.detections

    def best_on_each_object(chosen: Ints) -> Ints:
        best, rising = np.full(len(truth), -1), chosen[np.argsort(-found.score[chosen], kind="stable")][::-1]
        best[under[rising]] = rising
        return best

    on_objects = np.flatnonzero(under >= 0)
    best = best_on_each_object(on_objects)
    rival = best_on_each_object(on_objects[found.label[on_objects] != found.label[best[under[on_objects]]]])
    leads = (under[rows] >= 0) & (best[under[rows]] == rows)
    leaders, rivals = rows[leads], rival[under[rows[leads]]]
    score = found.score - min(found.score.min(), 0)
    doubt = np.where(rivals >= 0, score[rivals] / np.maximum(score[leaders], 1e-300), 0)
    fit = paired_iou(found.xywh[leaders], truth.xywh[under[leaders]])
    log_odds = np.full(len(rows), -np.inf)
    if len(leaders):
        features = [fit, doubt, np.sqrt(doubt), errors.own_class.iou[leaders]]
        log_odds[leads] = _hit_log_odds(errors, leaders, features)
    return log_odds


def _hit_log_odds(errors: Errors, rows: Ints, features: Sequence[Floats | Bools]) -> Floats:
    """A logistic regression on these features, the class, and the score's rank, which suits any scale."""
    found, hit = errors.matches.detections, errors.matches.hit[rows] & 1 > 0
    _, tie, ties = np.unique(found.score[rows], return_inverse=True, return_counts=True)
    rank = ((np.cumsum(ties) - ties / 2) / max(len(rows), 1))[tie]
    design = np.array([rank, -np.log1p(-rank), *features], float)
    design = (design - design.mean(axis=1, keepdims=True)) / (design.std(axis=1, keepdims=True) + 1e-9)
    design, label = np.vstack([np.ones(len(rows)), design]), found.label[rows]
    weights, offsets, target = np.zeros(len(design)), np.zeros(len(rows)), hit.astype(float)
    of_score = np.isin(np.arange(len(design)), (1, 2))
    for _ in range(_ROUNDS):
        for _ in range(_STEPS_A_ROUND):
            chance = sigmoid(weights @ design + offsets)
            curvature = (design * (chance * (1 - chance))) @ design.T + np.eye(len(design))
            weights -= np.linalg.solve(curvature, design @ (chance - target) + weights)
            # A higher score never counts for less, or a few sure boxes without labels would hide themselves.
            falling = (weights < 0) & of_score
            weights[falling], design[falling] = 0, 0
        shared = weights @ design
        by_class = fit_offsets(shared, target, np.ones(len(rows)), label, len(found.labels), _CLASS_SHRINKAGE)
        offsets[:] = by_class[label]
        # The mistakes themselves are among the false boxes, so each counts partly as a hit.
        target = np.where(hit, 1, sigmoid(shared + offsets + np.log(_MISTAKE_RATE)))
    return np.asarray(shared + offsets)


def _first_on_its_object(errors: Errors, rows: Ints) -> Bools:
    """Which of these rows lie on no earlier one."""
    found = errors.matches.detections
    place = np.argsort(found.image[rows], kind="stable")
    one, other = (place[each] for each in pairs_in_images(*[found[rows]] * 2))
    repeated = (other < one) & (paired_iou(found.xywh[rows[one]], found.xywh[rows[other]]) >= SAME_OBJECT)
    return np.bincount(one[repeated], minlength=len(rows)) == 0
