"""All that a model consists of."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from reopt.data.labels import Labels
from reopt.methods.pooling.sources import Sources
from reopt.methods.update import Update
from reopt.methods.working_point import WorkingPoint
from reopt.model.detector import Detector
from reopt.model.held_out import FittedImages
from reopt.model.pipeline import Pipeline


@dataclass(frozen=True, eq=False, repr=False)
class ModelParts:
    """They are checked against each other, since compiled code does not check its indices."""

    labels: Labels
    """The classes of its output. For one detector and no map, they are that detector's."""
    detectors: tuple[Detector, ...]
    pipeline: Pipeline = field(default_factory=Pipeline)
    top: int | None = None
    min_score: float | None = None
    """Both cut each image before anything else."""
    probabilities: bool = False
    """Whether it was fitted on every class's probability."""
    fitted_images: FittedImages | None = None
    working_point: WorkingPoint | None = None
    held_out: dict[str, Any] = field(default_factory=dict)
    """The verdict, figures and settings of its fit."""

    def __post_init__(self) -> None:
        if self.sources:
            sizes = np.array([len(detector.labels) for detector in self.detectors])
            if (
                self.sources.detector.max() >= len(sizes)
                or (self.sources.own_label >= sizes[self.sources.detector]).any()
            ):
                raise ValueError("its map is of other detectors")
        elif len(self.detectors) != 1 or self.detectors[0].labels != self.labels:
            raise ValueError("its detectors have other labels than it has")
        if self.top is not None and self.top < 1:
            raise ValueError("it would cut away every row")
        for pipeline in self.pipelines:
            self._check(pipeline)
        point = self.working_point or WorkingPoint()
        for by_label in (point.thresholds, point.calibration.offsets if point.calibration else None):
            if by_label is not None and by_label.shape != (len(self.labels),):
                raise ValueError("its working point is for other labels")

    def _check(self, pipeline: Pipeline) -> None:
        if (pipeline.pooling.sources if pipeline.pooling else None) is not self.sources:
            raise ValueError("its pipelines have different maps")
        if "probabilities" in pipeline.needs and (self.sources or not self.probabilities):
            raise ValueError("its features need other input than it asks for")
        if isinstance(pipeline.method, Update) and pipeline.method.s.labels != self.labels.names:
            raise ValueError("a matrix has other labels than the model")
        if pipeline.learned:
            context, count = pipeline.learned.features.context, len(self.labels)
            if len(context.profile) != count or context.affinities.shape[:2] != (count, count):
                raise ValueError("its tables have other labels than the model")

    @property
    def sources(self) -> Sources | None:
        """How the detectors' labels lead to the model's, where it has several detectors or a map."""
        return self.pipeline.pooling.sources if self.pipeline.pooling else None

    @property
    def pipelines(self) -> tuple[Pipeline, ...]:
        """The final one, and then those for the fitted images."""
        return self.pipeline, *(self.fitted_images.pipelines if self.fitted_images else ())

    @cached_property
    def needs_sizes(self) -> bool:
        """Whether it refuses to run without image sizes."""
        return any("sizes" in pipeline.needs for pipeline in self.pipelines)
