"""From a file of any format to a model."""

import codecs
from typing import TypeVar

import msgspec
import numpy as np

from reopt.data.labels import Labels
from reopt.data.similarity import Similarity
from reopt.features.affinity import stacked
from reopt.features.block import Context
from reopt.features.feature_set import FeatureSet
from reopt.features.profile import LabelProfile
from reopt.methods.learned import Learned
from reopt.methods.learners.forest import Forest
from reopt.methods.learners.network import Network
from reopt.methods.learners.scorer import Scorer
from reopt.methods.moving import Mover
from reopt.methods.pooling.pooling import Pooling
from reopt.methods.pooling.sources import Sources
from reopt.methods.pooling.trust import Trust
from reopt.methods.scale import Scale
from reopt.methods.second_labels.confusions import Confusions
from reopt.methods.second_labels.second_labels import SecondLabels, pair_names
from reopt.methods.update import Update
from reopt.methods.working_point import HitChance, WorkingPoint
from reopt.model.detector import Detector
from reopt.model.habits import Habits
from reopt.model.held_out import FittedImages
from reopt.model.parts import ModelParts
from reopt.model.pipeline import Pipeline
from reopt.model.stored import format1, schema
from reopt.model.stored.arrays import ArrayReader
from reopt.support.arrays import Floats
from reopt.support.errors import InputError, UserError
from reopt.support.files import AnyPath, read_bytes

Built = TypeVar("Built", bound=ModelParts)

_DAMAGE = (msgspec.DecodeError, UserError, ValueError, IndexError, OverflowError)


def load(path: AnyPath, kind: type[Built]) -> Built:
    """Read a model file, migrating it if it is of an earlier format."""
    content = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    cure = "Give the model.json of `reopt fit` or `run`."
    try:
        header = msgspec.json.decode(content, type=schema.Header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(path, f"is not a whole model in UTF-8 ({error}). {cure}") from None
    if header.format != schema.FORMAT:
        raise InputError(path, f"is not a model. {cure}")
    if header.version > schema.VERSION:
        known = f"this kgstore knows up to {schema.VERSION}"
        raise InputError(path, f"has model format {header.version}, and {known}. Upgrade kgstore.")
    try:
        migrate = format1.migrated if header.version == 1 else msgspec.json.Decoder(schema.Model).decode
        return _Reader(migrate(content)).model(kind)
    except _DAMAGE as error:
        raise InputError(path, f"the model is damaged: {error}. Copy it again, or fit it again.") from None


class _Reader:
    def __init__(self, stored: schema.Model) -> None:
        self.stored, self.array, self.labels = stored, ArrayReader(stored.arrays), _labels(stored.labels)
        self._affinities: dict[tuple[int, ...], Floats] = {}
        self.sources: Sources | None = None
        if stored.rescorer and (its := stored.rescorer.sources):
            detector, own_label, label = (
                self.array(at, np.int64) for at in (its.detector, its.own_label, its.label)
            )
            self.sources = Sources(self.labels, detector, own_label, label, self.array(its.by_map, bool))

    def model(self, kind: type[Built]) -> Built:
        stored, rescorer = self.stored, self.stored.rescorer
        detectors = tuple(map(self.detector, stored.detectors))
        if rescorer is None:
            return kind(self.labels, detectors, held_out=stored.held_out)
        return kind(
            self.labels,
            detectors,
            self.pipeline(rescorer.pipeline),
            rescorer.top,
            rescorer.min_score,
            rescorer.probabilities,
            self.fitted_images(rescorer.fitted_images) if rescorer.fitted_images else None,
            self.working_point(rescorer.working_point) if rescorer.working_point else None,
            stored.held_out,
        )

    def detector(self, stored: schema.Detector) -> Detector:
        labels = _labels(stored.labels) if stored.labels else self.labels
        habits = Habits(**msgspec.structs.asdict(stored.habits)) if stored.habits else None
        return Detector(stored.name, labels, self.array(stored.scores), self.array(stored.image_lows), habits)

    def fitted_images(self, stored: schema.FittedImages) -> FittedImages:
        pipelines = tuple(map(self.pipeline, stored.pipelines))
        return FittedImages(
            self.array(stored.signatures, dimensions=2), pipelines, self.array(stored.chosen, np.int64, 2)
        )

    def working_point(self, stored: schema.WorkingPoint) -> WorkingPoint:
        chance = stored.calibration
        calibration = HitChance(self.scale(chance.curve), self.array(chance.offsets)) if chance else None
        return WorkingPoint(calibration, None if stored.thresholds is None else self.array(stored.thresholds))

    def pipeline(self, stored: schema.Pipeline) -> Pipeline:
        method = stored.method
        return Pipeline(
            self.pooling(stored.pooling) if stored.pooling else None,
            (self.update(method) if isinstance(method, schema.Update) else self.learned(method))
            if method
            else None,
            self.scale(stored.scale) if stored.scale else None,
        )

    def scale(self, stored: schema.Scale) -> Scale:
        return Scale(self.array(stored.raw), self.array(stored.score))

    def pooling(self, stored: schema.Pooling) -> Pooling:
        if self.sources is None:
            raise ValueError("it has no map")
        trust = (
            Trust(self.array(stored.trust.lines, dimensions=2), self.array(stored.trust.offsets))
            if stored.trust
            else None
        )
        return Pooling(self.sources, self.array(stored.used, bool), trust)

    def update(self, stored: schema.Update) -> Update:
        s = Similarity(self.labels.names, self.array(stored.s, dimensions=2), stored.name)
        settings = stored.epsilon, stored.box_neighbors, stored.label_neighbors, stored.iterations
        return Update(s, *settings, relabel=stored.relabel)

    def learned(self, stored: schema.Learned) -> Learned:
        profile, mover = stored.profile, stored.mover
        mean, spread = (self.array(at, dimensions=2) for at in (profile.mean, profile.spread))
        context = Context(
            LabelProfile(mean, spread, self.array(profile.log_count)),
            self.affinities(tuple(stored.affinities)),
            self.sources.channel_names([each.name for each in self.stored.detectors]) if self.sources else (),
        )
        return Learned(
            FeatureSet(stored.scorer.features, context),
            self.scorer(stored.scorer),
            Mover(FeatureSet(mover.features, context), self.network(mover.network)) if mover else None,
            self.second_labels(stored.second_labels, context) if stored.second_labels else None,
        )

    def affinities(self, positions: tuple[int, ...]) -> Floats:
        if positions not in self._affinities:
            layers = [self.array(at, np.float32, 2) for at in positions]
            self._affinities[positions] = stacked(layers, len(self.labels))
        return self._affinities[positions]

    def second_labels(self, stored: schema.SecondLabels, context: Context) -> SecondLabels:
        counts, names, last = stored.confusions, stored.scorer.features, pair_names(context)
        if list(names[-len(last) :]) != last:
            raise ValueError("its second labels were trained on other features")
        confusions = Confusions(
            self.array(counts.detected, np.int64),
            self.array(counts.actual, np.int64),
            *map(self.array, (counts.count, counts.mass, counts.objects)),
        )
        features, scorer = FeatureSet(names[: -len(last)], context), self.scorer(stored.scorer)
        return SecondLabels(confusions, features, scorer, stored.least_prior_worth, stored.least_worth)

    def scorer(self, stored: schema.Scorer) -> Scorer:
        trees = stored.forest
        tables = (self.array(at, dimensions=2) for at in (trees.threshold, trees.leaf))
        forest = Forest(self.array(trees.feature, np.int64, 2), *tables)
        return Scorer(stored.calibration, self.network(stored.network), forest, stored.forest_weight)

    def network(self, stored: schema.Network) -> Network:
        layers = (
            self.array(at, np.float32, 2) for at in (stored.first, stored.second, stored.last, stored.linear)
        )
        return Network(self.array(stored.mean), self.array(stored.spread), *layers)


def _labels(stored: schema.Labels) -> Labels:
    return Labels(stored.names, stored.ids, stored.named)
