"""From a model to format 2."""

from dataclasses import asdict
from typing import Any, TypeVar

import msgspec
import numpy as np

from reopt.data.labels import Labels
from reopt.methods.learned import Learned
from reopt.methods.learners.scorer import Scorer
from reopt.methods.second_labels.second_labels import pair_names
from reopt.methods.update import Update
from reopt.model.parts import ModelParts
from reopt.model.pipeline import Pipeline
from reopt.model.stored import schema
from reopt.model.stored.arrays import ArrayWriter

Stored = TypeVar("Stored", bound=msgspec.Struct)


def encode(model: ModelParts, method: str) -> bytes:
    """The file's content: the same bytes for the same model."""
    return msgspec.json.encode(_Writer().model(model, method)) + b"\n"


class _Writer:
    def __init__(self) -> None:
        self.array = ArrayWriter()

    def arrays(self, kind: type[Stored], holder: Any) -> Any:
        """A structure of nothing but arrays, from the attributes of the same names. None stays None."""
        return (
            None
            if holder is None
            else kind(*(self.array(getattr(holder, name)) for name in kind.__struct_fields__))
        )

    def model(self, model: ModelParts, method: str) -> schema.Model:
        detectors = [
            schema.Detector(
                each.name,
                None if each.labels == model.labels else _labels(each.labels),
                self.array(each.scores),
                self.array(each.image_lows),
                schema.Habits(**asdict(each.habits)) if each.habits else None,
            )
            for each in model.detectors
        ]
        rescorer = self.rescorer(model) if method != "none" or model.sources else None
        head = schema.FORMAT, schema.VERSION, method, model.held_out
        return schema.Model(*head, _labels(model.labels), detectors, rescorer, self.array.arrays)

    def rescorer(self, model: ModelParts) -> schema.Rescorer:
        fitted_images = working_point = None
        if fitted := model.fitted_images:
            pipelines = list(map(self.pipeline, fitted.pipelines))
            fitted_images = schema.FittedImages(
                self.array(fitted.signatures), pipelines, self.array(fitted.chosen)
            )
        if point := model.working_point:
            chance = point.calibration
            working_point = schema.WorkingPoint(
                schema.HitChance(self.arrays(schema.Scale, chance.curve), self.array(chance.offsets))
                if chance
                else None,
                None if point.thresholds is None else self.array(point.thresholds),
            )
        sources, pipeline = self.arrays(schema.Sources, model.sources), self.pipeline(model.pipeline)
        return schema.Rescorer(
            model.top, model.min_score, model.probabilities, sources, pipeline, fitted_images, working_point
        )

    def pipeline(self, pipeline: Pipeline) -> schema.Pipeline:
        pooling, method = pipeline.pooling, pipeline.method
        return schema.Pipeline(
            schema.Pooling(self.array(pooling.used), self.arrays(schema.Trust, pooling.trust))
            if pooling
            else None,
            (self.update(method) if isinstance(method, Update) else self.learned(method)) if method else None,
            self.arrays(schema.Scale, pipeline.scale),
        )

    def update(self, update: Update) -> schema.Update:
        values = update.s.values
        # Only each label's closest take part, so the rest of a large S need not be stored.
        closest = values >= np.sort(values, axis=1)[:, -min(update.label_neighbors, len(values)), None]
        settings = (
            update.epsilon,
            update.box_neighbors,
            update.label_neighbors,
            update.iterations,
            update.relabel,
        )
        return schema.Update(update.s.name, self.array(values * (closest | closest.T)), *settings)

    def learned(self, learned: Learned) -> schema.Learned:
        context, mover, second = learned.features.context, learned.mover, learned.second_labels
        return schema.Learned(
            self.arrays(schema.Profile, context.profile),
            [self.array(context.affinities[:, :, at]) for at in range(context.matrices)],
            self.scorer(learned.scorer, learned.features.names),
            schema.Mover(mover.features.names, self.arrays(schema.Network, mover.network)) if mover else None,
            schema.SecondLabels(
                self.arrays(schema.Confusions, second.confusions),
                self.scorer(second.scorer, (*second.features.names, *pair_names(context))),
                second.least_prior_worth,
                second.least_worth,
            )
            if second
            else None,
        )

    def scorer(self, scorer: Scorer, features: tuple[str, ...]) -> schema.Scorer:
        learners = self.arrays(schema.Network, scorer.network), self.arrays(schema.Forest, scorer.forest)
        return schema.Scorer(features, scorer.calibration, *learners, scorer.forest_weight)


def _labels(labels: Labels) -> schema.Labels:
    return schema.Labels(labels.names, labels.ids, labels.named)
