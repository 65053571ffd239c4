"""What the detector's other class probabilities say about a box."""

from collections.abc import Mapping

import numpy as np

from reopt.features.block import Block, Context
from reopt.features.own_box import STEP
from reopt.features.queries import Queries
from reopt.support.arrays import Floats
from reopt.support.odds import logit
from reopt.support.wording import with_article

_NAMES = ("probabilities: any object", "probabilities: runner-up", "probabilities: own share")
_WORTH_NAMING = 0.1
"""A runner-up is named if it has this share of the box's own score."""


def _of_other_labels(queries: Queries) -> Floats:
    assert queries.detections.probabilities is not None
    others = queries.detections.probabilities[queries.row]
    others[np.arange(len(queries)), queries.label] = 0
    return others


def _compute(queries: Queries, context: Context) -> Floats:
    others = _of_other_labels(queries)
    total = others.sum(axis=1, dtype=np.float64) + queries.score
    shares = [np.minimum(total, 1), others.max(axis=1, initial=0), queries.score / (total + 1e-9)]
    return logit(np.array(shares, np.float64)).T


def _runner_up(query: Queries, context: Context, features: Mapping[str, float]) -> str:
    others = _of_other_labels(query)[0]
    if others.max() < _WORTH_NAMING * query.score[0]:
        return ""
    return f"also looks like {with_article(query.detections.labels.names[others.argmax()])} to the detector"


PROBABILITIES = Block(STEP, lambda context: _NAMES, _compute, "probabilities", {"probabilities": _runner_up})
