"""The labelled images that a learned method is trained on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reopt.data.detections import Detections
from reopt.data.truth import Truth
from reopt.features.feature_set import FeatureSet
from reopt.features.queries import Queries
from reopt.methods.learners.outcomes import Outcomes
from reopt.metrics import Matches, match
from reopt.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Truth and detections with rows on the training images alone. The truth may have further labels."""

    truth: Truth
    detections: Detections
    protocol: str
    independence: Floats
    """For each image, 1 / the number of images that show its scene."""
    seed: int

    @cached_property
    def queries(self) -> Queries:
        """The detections' own rows."""
        return Queries.own(self.detections)

    @cached_property
    def objects(self) -> Truth:
        """The single objects of the detections' labels."""
        return self.truth[~self.truth.crowd & (self.truth.label < len(self.detections.labels))]

    def match(self, detections: Detections) -> Matches:
        """Match without a cap: a row past it may rise above it, so every row needs a target."""
        rows = replace(detections, labels=self.truth.labels, probabilities=None)
        protocol = "coco" if self.protocol == "paper" else self.protocol
        return match(self.truth, rows, protocol, len(detections) + 1, areas=False)

    def outcomes(self, detections: Detections, rows: Ints | None = None) -> Outcomes:
        """What becomes of these rows; by default, of all."""
        chosen = np.arange(len(detections)) if rows is None else rows
        return Outcomes.of(self.match(detections), chosen, self.independence)


@dataclass(frozen=True, eq=False)
class TrainingFeatures:
    """A model's features, and for training a version for each part of the images.

    A part's version has matrices that were counted without it. A model that saw each image through an S
    counted from that very image would trust S far too much.
    """

    final: FeatureSet
    parts: list[tuple[Bools, FeatureSet]]
    """Empty where S owes nothing to the training images."""

    def compute(
        self, queries: Queries, how: Callable[[FeatureSet, Queries], Floats] = FeatureSet.compute
    ) -> Floats:
        """Each query's features, by the version of its own image."""
        if not self.parts:
            return how(self.final, queries)
        image = queries.detections.image[queries.row]
        rows = [np.flatnonzero(images[image]) for images, _ in self.parts]
        features = [how(version, queries[its]) for its, (_, version) in zip(rows, self.parts, strict=True)]
        return np.concatenate(features)[np.argsort(np.concatenate(rows))]
