"""Correcting each side of a box, from what its neighbours vote for and from the detector's habits."""

from dataclasses import dataclass

import numpy as np

from reopt.data.geometry import from_corners
from reopt.data.nearest import nearest_objects
from reopt.features.feature_set import FeatureSet
from reopt.features.queries import Queries
from reopt.features.sides import OUTWARDS
from reopt.methods.learners.network import Network, Regularisation, train_network
from reopt.methods.learners.outcomes import class_weights
from reopt.methods.training_set import TrainingFeatures, TrainingSet
from reopt.support.arrays import Floats
from reopt.support.limits import MAX_COORDINATE

_UNIT = 0.1
"""The network gives shifts in tenths of the box's size, which keeps its outputs near 1."""
_HUBER = 0.015
"""Errors count by their square up to this share of the box. AP rewards the many good boxes, not the mean."""
_FARTHEST = 0.3
_LEAST_IOU = 0.5
_FEWEST_OBJECTS, _MOST_ROWS = 20, 60_000


@dataclass(frozen=True, eq=False)
class Mover:
    """A network that reads the scorer's features, then its own, and shifts the four sides."""

    features: FeatureSet
    network: Network

    def __post_init__(self) -> None:
        if self.network.last.shape[1] != len(OUTWARDS):
            raise ValueError("its boxes do not have four sides")

    def moved(self, queries: Queries, scoring_features: Floats) -> Floats:
        """The queries' new boxes. One without area stays, and none is moved out of its picture."""
        found = queries.detections
        outputs = self.network.outputs(
            np.concatenate([scoring_features, self.features.compute(queries)], axis=1)
        )
        shifts = np.minimum(np.maximum(outputs * _UNIT, -_FARTHEST), _FARTHEST) * OUTWARDS
        xywh, old = found.xywh[queries.row], queries.outlines[queries.row, :4]
        new = old + shifts * np.concatenate([xywh[:, 2:], xywh[:, 2:]], axis=1)
        if "sizes" in self.features.needs:
            new[:, :2] = np.maximum(new[:, :2], np.minimum(old[:, :2], 0))
            new[:, 2:] = np.minimum(new[:, 2:], np.maximum(old[:, 2:], queries.frame))
        sound = (xywh[:, 2:] >= 1) & (np.abs(xywh[:, :2]) + xywh[:, 2:] < MAX_COORDINATE / 1000)
        return np.where(sound[:, :1] & sound[:, 1:], from_corners(new).round(2), xywh)


def train_mover(training: TrainingSet, scoring: TrainingFeatures, features: FeatureSet) -> Mover | None:
    """Learn from the boxes that lie on an object of their label. None if too few objects have one."""
    found, objects, random = training.detections, training.objects, np.random.default_rng(training.seed)
    nearest, overlap = nearest_objects(found, objects, same_label=True)
    rows = np.flatnonzero(overlap > _LEAST_IOU)
    best = np.zeros(len(objects))
    np.maximum.at(best, nearest[rows], found.score[rows])
    # An object's best box is the one that counts for AP. Its weaker ones teach less.
    weight = (found.score[rows] / np.maximum(best[nearest[rows]], 1e-9)) ** 2
    weight *= training.independence[found.image[rows]]
    if (examples := float(weight.sum())) < _FEWEST_OBJECTS:
        return None
    weight *= class_weights(np.bincount(objects.label, minlength=len(found.labels)))[found.label[rows]]
    if len(rows) > _MOST_ROWS:
        sample = np.sort(random.choice(len(rows), _MOST_ROWS, replace=False))
        rows, weight = rows[sample], weight[sample]

    queries, size = training.queries[rows], np.tile(found.xywh[rows, 2:], 2)
    shifts = (objects.xyxy[nearest[rows]] - found.xyxy[rows]) * OUTWARDS / size
    targets, huber = (shifts / _UNIT).astype(np.float32), _HUBER / _UNIT
    network = train_network(
        np.concatenate([scoring.compute(queries), features.compute(queries)], axis=1),
        lambda outputs, batch: np.minimum(np.maximum((outputs - targets[batch]) / huber, -1), 1),
        weight[:, None],
        np.zeros(len(OUTWARDS)),
        Regularisation(
            min(max(16 / examples**0.5, 0.15), 3), min(max(20_000 / examples, 0.3), 150), epochs=14
        ),
        random,
    )
    return Mover(features, network)
