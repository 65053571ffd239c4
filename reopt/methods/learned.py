"""The learned method: new scores, and perhaps moved boxes and second labels."""

from dataclasses import dataclass, replace

import numpy as np

from reopt.data.detections import Detections
from reopt.features.block import Need
from reopt.features.feature_set import FeatureSet
from reopt.features.own_box import SCORE
from reopt.features.queries import Queries, in_blocks
from reopt.methods.learners.scorer import FEWEST_HITS, Scorer, train_scorer
from reopt.methods.moving import Mover
from reopt.methods.second_labels.second_labels import SecondLabels
from reopt.methods.training_set import TrainingFeatures, TrainingSet
from reopt.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Learned:
    """Gives each row its chance of being a hit. All features are of the boxes as they came."""

    features: FeatureSet
    scorer: Scorer
    mover: Mover | None = None
    second_labels: SecondLabels | None = None

    def __post_init__(self) -> None:
        if self.features.names[:1] != (SCORE,) or self.scorer.network.inputs != len(self.features):
            raise ValueError("its scorer was trained on other features")
        if self.mover and self.mover.network.inputs != len(self.features) + len(self.mover.features):
            raise ValueError("its mover was trained on other features")

    @property
    def needs(self) -> set[Need]:
        """What the input must bring."""
        return {
            need for part in (self, self.mover, self.second_labels) if part for need in part.features.needs
        }

    def apply(self, detections: Detections) -> Detections:
        """The same rows with their chances as scores, each image's followed by any second labels."""
        queries = Queries.own(detections)
        chances, boxes = zip(*in_blocks(self._predict, queries), strict=True)
        scored = detections.with_scores(np.concatenate(chances))
        if self.mover or scored.extra:
            scored = replace(scored, xywh=np.concatenate(boxes) if self.mover else scored.xywh, extra={})
        return self.second_labels.added_to(scored, queries) if self.second_labels else scored

    def _predict(self, queries: Queries) -> tuple[Floats, Floats | None]:
        features = self.features.compute(queries)
        return self.scorer.chance(features), self.mover.moved(queries, features) if self.mover else None


def train_learned(training: TrainingSet, features: TrainingFeatures, mover: Mover | None) -> Learned | None:
    """Learn to score the boxes where `mover` puts them. None if too few are hits to learn from."""
    found, queries = training.detections, training.queries
    if mover:
        boxes = in_blocks(lambda chosen: mover.moved(chosen, features.compute(chosen)), queries)
        found = replace(found, xywh=np.concatenate(boxes))
    outcomes = training.outcomes(found)
    if outcomes.hits < FEWEST_HITS:
        return None
    return Learned(features.final, train_scorer(features.compute, queries, outcomes, training.seed), mover)
