"""A box on its own: its score, size and shape, also beside what is usual for its label."""

from collections.abc import Mapping

import numpy as np

from reopt.features.block import Block, Context, as_matrix
from reopt.features.profile import AREA, ASPECT
from reopt.features.queries import Queries
from reopt.support.arrays import Floats
from reopt.support.odds import logit
from reopt.support.wording import with_article

STEP = "size, shape and place"
SCORE = "score: log-odds"
_NAMES = (
    *(SCORE, "size: width", "size: height", "size: area", "shape: aspect"),
    *(
        "size: area for its label",
        "size: unusual area",
        "shape: aspect for its label",
        "shape: unusual aspect",
    ),
    *("label: area", "label: aspect", "label: count"),
)
_ORDINARY = 0.7
"""Within this many standard deviations, a box looks like any other of its label."""


def _compute(queries: Queries, context: Context) -> Floats:
    profile = context.profile
    width, height = np.log(queries.xywh[queries.row, 2:]).T
    area, aspect = width + height, width - height
    columns = [logit(queries.score), width, height, area, aspect]
    for column, values in ((AREA, area), (ASPECT, aspect)):
        deviation = profile.deviation(column, values, queries)
        columns += [deviation, np.abs(deviation)]
    usual = profile.mean[queries.label]
    return as_matrix([*columns, usual[:, AREA], usual[:, ASPECT], profile.log_count[queries.label]])


def _size(query: Queries, context: Context, features: Mapping[str, float]) -> str:
    deviation, (width, height) = features["size: area for its label"], query.xywh[query.row[0], 2:]
    size = "large" if deviation > _ORDINARY else "small" if deviation < -_ORDINARY else "of a usual size"
    return f"is {size} for {with_article(label_name(query))} ({width:.0f} × {height:.0f} px)"


def _shape(query: Queries, context: Context, features: Mapping[str, float]) -> str:
    deviation = features["shape: aspect for its label"]
    shape = "wide" if deviation > _ORDINARY else "narrow" if deviation < -_ORDINARY else "of a usual shape"
    return f"is {shape} for {with_article(label_name(query))}"


def label_name(query: Queries) -> str:
    """The label of a single query."""
    return query.detections.labels.names[query.label[0]]


OWN_BOX = Block(STEP, lambda context: _NAMES, _compute, wording={"size": _size, "shape": _shape})
