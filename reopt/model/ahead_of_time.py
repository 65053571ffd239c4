"""Compiling all that applying a model can need, by applying untrained models with every part."""

import tempfile
from pathlib import Path

import numpy as np

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.data.rules import NEEDS, Rule, Rules
from reopt.data.similarity import Similarity
from reopt.features.block import Context, Need
from reopt.features.feature_set import MOVING_BLOCKS, SCORING_BLOCKS, FeatureSet
from reopt.features.profile import LabelProfile
from reopt.features.queries import Queries
from reopt.methods.learned import Learned
from reopt.methods.learners.forest import Forest
from reopt.methods.learners.network import Network, layer_shapes
from reopt.methods.learners.scorer import Scorer
from reopt.methods.moving import Mover
from reopt.methods.pooling.pooling import Pooling
from reopt.methods.pooling.sources import Sources
from reopt.methods.pooling.trust import Trust
from reopt.methods.second_labels.confusions import Confusions
from reopt.methods.second_labels.second_labels import SecondLabels, pair_names
from reopt.methods.update import Update
from reopt.model.detector import Detector
from reopt.model.model import Model, load_model
from reopt.model.pipeline import Pipeline

_LABELS = Labels.of(["one", "other"])
_ROWS = 20


def compile_kernels() -> None:
    """Compile now what `Model.rescore` would compile on first use, and keep it with the installation."""
    random = np.random.default_rng(0)
    frame = Detections.grouped(
        np.zeros(_ROWS, int),
        images=Images([0], [""], np.array([[100, 100]])),
        labels=_LABELS,
        xywh=random.uniform(10, 50, (_ROWS, 4)),
        label=np.arange(_ROWS) % 2,
        score=random.uniform(0.1, 0.9, _ROWS),
        row=np.arange(_ROWS),
    )
    detector, rules = Detector.of("untrained", frame), Rules((Rule("one", NEEDS, "other"),))
    sources = Sources.of(_LABELS, [_LABELS] * 2, [[[0], [1]]] * 2)
    pooling = Pooling(sources, np.ones(4, bool), Trust(np.ones((2, 3)), np.zeros(4)))
    update = Update(Similarity(_LABELS.names, np.ones((2, 2))), 0.9)
    pipelines = [
        Pipeline(method=_untrained(frame)),
        Pipeline(method=update),
        Pipeline(pooling, _untrained(frame, ("one", "other"))),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for pipeline in pipelines:
            detectors = (detector,) * (2 if pipeline.pooling else 1)
            # A kernel is compiled for each kind of array, so these must be of the kinds that loading gives.
            Model(_LABELS, detectors, pipeline, top=10).save(path := Path(folder, "model.json"))
            load_model(path).rescore([frame] * len(detectors), rules=rules)


def _untrained(frame: Detections, channels: tuple[str, ...] = ()) -> Learned:
    def network(inputs: int, outputs: int) -> Network:
        return Network(np.zeros(inputs), np.ones(inputs), *map(np.zeros, layer_shapes(inputs, outputs)))

    def scorer(inputs: int) -> Scorer:
        return Scorer((0, 1, 0), network(inputs, 1), Forest(*np.empty((3, 0))), 0)

    context = Context(LabelProfile.of(Queries.own(frame), True), np.ones((2, 2, 1), np.float32), channels)
    available: list[Need] = ["sizes", "matrices"]
    features = FeatureSet.of(SCORING_BLOCKS, context, [*available, "pooling"] if channels else available)
    sides, nowhere = FeatureSet.of(MOVING_BLOCKS, context, available), np.empty(0, np.int64)
    confusions = Confusions(nowhere, nowhere, np.empty(0), np.ones(2), np.ones(2))
    return Learned(
        features,
        scorer(len(features)),
        Mover(sides, network(len(features) + len(sides), 4)),
        SecondLabels(confusions, features, scorer(len(features) + len(pair_names(context))), 0, 0),
    )
