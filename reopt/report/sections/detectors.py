"""What each of several detectors is worth."""

from typing import NamedTuple

import numpy as np

from reopt.fitting.result import FitResult, Step
from reopt.metrics import Change


class DetectorRow(NamedTuple):
    """In the fit's own metric."""

    name: str
    alone: float
    without: float
    """The learned fusion of all the others."""
    added: Change


def is_of_a_detector(step: Step) -> bool:
    """Whether the step measures what one detector adds to the others."""
    return step.over.startswith("without ")


def detector_rows(result: FitResult) -> list[DetectorRow]:
    """Empty unless a fusion was tried."""
    alone = {each.name: each.metrics[result.metric] for each in (result.detector, *result.methods)}
    rows = []
    for step in filter(is_of_a_detector, result.steps):
        name, fused = step.over.removeprefix("without "), step.outcome.metrics[result.metric]
        rows.append(
            DetectorRow(name, alone.get(f"{name} alone", np.nan), fused - step.added.value, step.added)
        )
    return rows
