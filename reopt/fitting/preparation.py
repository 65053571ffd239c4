"""From a user's truth and detections to an experiment."""

import logging
from dataclasses import replace

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.classes import class_positions
from reopt.data.joining.join import Joined, detector_labels, join
from reopt.data.labels import Labels
from reopt.data.truth import Truth
from reopt.methods.update import refuse_improbable
from reopt.support.errors import InputError
from reopt.support.limits import MAX_LABELS_TO_FIT, refuse_over

log = logging.getLogger(__name__)


def model_labels(truth: Truth, detections: Detections, ignore_unknown: bool) -> Labels:
    """The classes that detector and truth share, in the truth's order, with the detector's names and ids."""
    refuse_improbable(join(detections, truth.labels, truth.images, ignore_unknown=ignore_unknown).detections)
    own = detector_labels(detections, truth.labels)
    in_truth = class_positions(own, truth.labels)
    shared = [at for at in np.argsort(in_truth, kind="stable").tolist() if in_truth[at] >= 0]
    refuse_over(MAX_LABELS_TO_FIT, len(shared), "classes", truth.origin, "Fit on the classes that you need.")
    if not np.isin(truth.label[~truth.crowd], in_truth).any():
        raise InputError(
            truth.origin, "has no objects of the detector's classes to learn from. Check --labels."
        )
    return Labels(tuple(own.names[at] for at in shared), tuple(own.ids[at] for at in shared), own.named)


def joined_for_fitting(truth: Truth, detections: Detections, ignore_unknown: bool) -> tuple[Truth, Joined]:
    """Detections on the model's labels, and the truth with those labels first, so that positions agree."""
    labels = model_labels(truth, detections, ignore_unknown)
    named = join(detections, truth.labels, ignore_unknown=True).original
    joined = join(named, labels, truth.images, ignore_unknown=True)
    if joined.aside:
        log.info("%s", joined.aside)
    first = class_positions(labels, truth.labels).tolist()
    order = first + sorted(set(range(len(truth.labels))) - set(first))
    names = labels.names + tuple(truth.labels.names[at] for at in order[len(first) :])
    reordered = Labels(names, tuple(truth.labels.ids[at] for at in order), truth.labels.named)
    return replace(truth, labels=reordered, label=np.argsort(order)[truth.label]), joined
