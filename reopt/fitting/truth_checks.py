"""Truth against which a model would gain by learning the wrong thing."""

from dataclasses import replace

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.images import image_name
from reopt.data.nearest import nearest_objects
from reopt.data.truth import Truth
from reopt.fitting.experiment import Experiment
from reopt.metrics import match
from reopt.support.arrays import Bools, Ints
from reopt.support.odds import logit
from reopt.support.wording import some

_TOUCHING = 0.1
_CONFIDENT_QUANTILE = 0.3
"""Among the scores of the hits."""
_DEMOTED_SHARE, _FEWEST_DEMOTED = 1 / 30, 15
_MOST_STRAYS = 0.5
"""Of the confident boxes that a model demotes most, up to 0.38 touch no object on our real sets."""
_LEAST_OTHER_GAIN = 0.7
"""The share of the gain that must remain without the boxes that touch nothing."""


def mismatch(experiment: Experiment) -> str:
    """How the truth fails to describe these detections' images, if it does.

    Against the wrong truth a model does raise AP, by learning where boxes happen to be. That helps nobody.
    """
    labels, truth = len(experiment.rows.labels), experiment.truth
    truth = replace(truth[(truth.label < labels) & ~truth.crowd], coverage=None)
    detections = experiment.in_truth_labels(experiment.detections)
    best = detections[np.sort(np.argsort(-detections.score, kind="stable")[: len(truth)])]
    random = np.random.default_rng(experiment.settings.seed)

    def hits(truth: Truth, found: Detections = best) -> int:
        return int(np.count_nonzero(match(truth, found, "voc07", areas=False).hit))

    cure = "Check that the files are of the same images, and that --labels has the detector's numbering."
    problem = "the truth does not fit these detections. The best ones find its objects"
    real, on_other_images = hits(truth), hits(truth.take_images(random.permutation(len(truth.images))))
    if real <= 2 * on_other_images + 3 and real < 0.3 * len(best):
        return f"{problem} hardly more often than they find those of other images. {cure}"
    any_label = hits(replace(truth, label=0 * truth.label), replace(best, label=0 * best.label))
    by_chance = hits(replace(truth, label=random.permutation(truth.label)))
    if real < 0.8 * any_label and real - by_chance < 0.2 * (any_label - by_chance):
        return f"{problem}, but agree with their labels hardly more often than chance. {cure}"
    return ""


def gaps(experiment: Experiment, held_out: Detections) -> str:
    """What to look at, if the gain rests on demoting confident boxes where objects seem to be unlabelled."""
    found = experiment.detections
    stray, demoted = _strays(experiment, found), _most_demoted(experiment, held_out)
    if len(demoted) < _FEWEST_DEMOTED or stray[demoted].mean() < _MOST_STRAYS:
        return ""
    gain = experiment.ap(held_out) - experiment.ap(found)
    other_gain = experiment.ap(held_out[~_strays(experiment, held_out)]) - experiment.ap(found[~stray])
    if gain <= 0 or other_gain > _LEAST_OTHER_GAIN * gain:
        return ""
    examples = [
        f"the {found.labels.names[found.label[row]]} at {found.xywh[row].round().astype(int).tolist()} "
        f"in image {image_name(found.images, found.image[row])}"
        for row in demoted[stray[demoted]][:3].tolist()
    ]
    return (
        "the truth seems to have gaps. The gain comes from demoting confident boxes, of which "
        f"{stray[demoted].mean():.0%} touch no labelled object. Look at {some(examples)}. If they are real "
        "objects, label them or leave their images out. If they are all false, give --no-guard."
    )


def _most_demoted(experiment: Experiment, held_out: Detections) -> Ints:
    """The baseline's confident rows whose score fell most, by how far."""
    found, matches = experiment.detections, experiment.match(experiment.detections)
    if not (hit := matches.hit & 1 > 0).any():
        return np.empty(0, np.int64)
    old_keys, new_keys = (each.row * len(found.labels) + each.label for each in (found, held_out))
    _, old, new = np.intersect1d(old_keys, new_keys, return_indices=True)
    confident = (found.score[old] >= np.quantile(found.score[hit], _CONFIDENT_QUANTILE)) & (
        matches.counted[old] > 0
    )
    old, new = old[confident], new[confident]
    order = np.argsort(logit(held_out.score[new]) - logit(found.score[old]), kind="stable")
    return old[order[: max(_FEWEST_DEMOTED, int(len(old) * _DEMOTED_SHARE))]]


def _strays(experiment: Experiment, found: Detections) -> Bools:
    """The rows that count as false, and touch no object of any class."""
    apart = nearest_objects(found, experiment.truth, same_label=False)[1] < _TOUCHING
    return apart & (experiment.match(found).counted > 0)
