"""Detections without a model and with it. Both take an output for each of its detectors, in order."""

from dataclasses import replace

from reopt.data.detections import Detections
from reopt.methods.pooling.pooling import Pooling
from reopt.model.inputs import Input
from reopt.model.model import Model


def without_model(model: Model, given: list[Detections], ignore_unknown: bool) -> list[Detections]:
    """Each detector's output alone, through the model's map if it has one."""
    if (sources := model.sources) is None:
        return given
    rows = Input.of(model, given, ignore_unknown).rows
    return [
        replace(Pooling(sources, sources.detector == at).apply(rows), origin=each.origin)
        for at, each in enumerate(given)
        if at in sources.detector
    ]


def with_model(model: Model, given: list[Detections], ignore_unknown: bool, check: bool) -> Detections:
    """The model's output before its thresholds, which would turn every weak hit into a missed object."""
    if model.working_point:
        model = replace(model, working_point=replace(model.working_point, thresholds=None))
    return model.rescore(given, ignore_unknown, check=check)
