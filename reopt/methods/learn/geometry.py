"""Features of a box on its own: size, shape and place, also beside what is usual for its label."""

from dataclasses import dataclass

import numpy as np

from reopt.data.detections import Detections
from reopt.methods.learn.queries import FARTHEST_PIXEL, SMALLEST_SIDE, Queries
from reopt.support.arrays import Floats, Ints

Columns = dict[str, Floats]
"""Features by name. The part of a name before its colon is the topic that `explain` speaks of."""

_MEAN_PRIOR, _SPREAD_PRIOR = 3, 5
"""A label's statistics lean on those of all labels as much as on this many confident boxes."""


@dataclass(frozen=True, eq=False)
class Profile:
    """Each label's usual log area, log aspect and height in the frame, from the detector's confident boxes.

    The model knows a label only through these figures and S. So it has no parameters for single labels,
    and a rare label borrows from those that resemble it.
    """

    mean: Floats
    spread: Floats
    """Both labels × 3."""
    log_count: Floats

    @classmethod
    def of(cls, detections: Detections, sizes: bool) -> "Profile":
        """Measure the profile. Labelled objects play no part in it."""
        label, labels = detections.label, len(detections.labels)
        weight = (detections.score / max(detections.score.max(), 1e-9)) ** 2 + 1e-12
        count = np.bincount(label, weight, labels)
        own = _own_columns(detections, np.arange(len(detections)), sizes)
        mean, spread = np.zeros((labels, len(_PROFILED))), np.ones((labels, len(_PROFILED)))

        def shrunk(values: Floats, prior: int) -> Floats:
            overall = np.average(values, weights=weight)
            return (np.bincount(label, weight * values, labels) + prior * overall) / (count + prior)

        for column, name in enumerate(_PROFILED):
            if name in own:
                mean[:, column] = shrunk(own[name], _MEAN_PRIOR)
                spread[:, column] = np.sqrt(
                    shrunk((own[name] - mean[label, column]) ** 2, _SPREAD_PRIOR) + 1e-6
                )
        return cls(mean, spread, np.log1p(count))

    def fits(self, labels: int) -> bool:
        """Whether the arrays have the shapes for this many labels."""
        shapes = self.mean.shape == self.spread.shape == (labels, len(_PROFILED))
        return shapes and self.log_count.shape == (labels,) and bool((self.spread > 0).all())


_PROFILED = ("size:area", "shape:aspect", "place:middle")


def geometry(detections: Detections, queries: Queries, profile: Profile, sizes: bool) -> Columns:
    """The features of each query's own box."""
    columns = _own_columns(detections, queries.source, sizes)
    mean, spread = profile.mean[queries.label], profile.spread[queries.label]
    for column, name in enumerate(_PROFILED):
        if name in columns:
            deviation = (columns[name] - mean[:, column]) / spread[:, column]
            columns |= {f"{name} for its label": deviation, f"{name} oddness": np.abs(deviation)}
    usual = {"label:area": mean[:, 0], "label:aspect": mean[:, 1]}
    return columns | usual | {"label:count": profile.log_count[queries.label]}


def _own_columns(detections: Detections, rows: Ints, sizes: bool) -> Columns:
    boxes = np.minimum(detections.xywh[rows], FARTHEST_PIXEL)
    boxes = np.maximum(boxes, (-FARTHEST_PIXEL, -FARTHEST_PIXEL, SMALLEST_SIDE, SMALLEST_SIDE))
    left, top, width, height = boxes.T
    log_width, log_height = np.log(width), np.log(height)
    columns = {
        "size:width": log_width,
        "size:height": log_height,
        "size:area": log_width + log_height,
        "shape:aspect": log_width - log_height,
    }
    if not sizes:
        return columns
    frame_width, frame_height = np.maximum(detections.images.sizes[detections.image[rows]], SMALLEST_SIDE).T
    left, width, top, height = (
        left / frame_width,
        width / frame_width,
        top / frame_height,
        height / frame_height,
    )

    def margin(share: Floats) -> Floats:
        return np.log(np.maximum(share, 0) + 0.005)

    return columns | {
        "size:share of width": width,
        "size:share of height": height,
        "size:share of area": np.log(width * height),
        "place:off centre": np.abs(left + width / 2 - 0.5),
        "place:top": top,
        "place:middle": top + height / 2,
        "place:bottom": top + height,
        "place:side margin": margin(np.minimum(left, 1 - left - width)),
        "place:top margin": margin(top),
        "place:bottom margin": margin(1 - top - height),
        "frame:aspect": np.log(frame_width / frame_height),
        "frame:area": np.log(frame_width * frame_height),
    }
