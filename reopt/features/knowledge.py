"""What each S says about a box's label, given the labels around it."""

import numpy as np

from reopt.data.overlap import intersection, iou
from reopt.features.block import Block, Context
from reopt.features.neighbours import LEAST_TELLING_SCORE
from reopt.features.queries import Queries, Rows, outline_at
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel

STEP = "S"
_MEASURES = ("mean", "best", "worst", "touching", "same place", "evidence")
_MEAN, _BEST, _WORST, _TOUCHING, _SAME_PLACE, _EVIDENCE = range(len(_MEASURES))


def _names(context: Context) -> list[str]:
    return [f"S{at + 1}: {measure}" for at in range(context.matrices) for measure in _MEASURES]


def _compute(queries: Queries, context: Context) -> Floats:
    out = np.zeros((len(queries), context.matrices, len(_MEASURES)), np.float32)
    _support(queries.rows, queries.row, queries.label, context.affinities, out)
    return out.reshape(len(queries), context.matrices * len(_MEASURES))


@kernel
def _support(rows: Rows, query_rows: Ints, query_labels: Ints, affinities: Floats, out: Floats) -> None:
    offsets, images, outlines, labels, scores = rows
    matrices = affinities.shape[2]
    presence, present = np.zeros(len(affinities)), np.empty(len(affinities), np.int64)
    for query in range(len(query_rows)):
        own, label = query_rows[query], query_labels[query]
        box = outline_at(outlines, own)
        count, touching, same_place, evidence = 0, 0.3, 0.1, 0.0
        for row in range(offsets[images[own]], offsets[images[own] + 1]):
            its_label, score = labels[row], scores[row]
            if score < LEAST_TELLING_SCORE or its_label == label:
                continue
            other = outline_at(outlines, row)
            # Another label on the same object is a doubt about this one, not company for it.
            if iou(box, other) > 0.6:
                column, weight = _SAME_PLACE, score
                same_place += weight
            else:
                column, weight = _TOUCHING, score**2 * intersection(box, other) / min(box[4], other[4])
                touching += weight
                if presence[its_label] == 0:
                    present[count] = its_label
                    count += 1
                presence[its_label] = max(presence[its_label], score**2)
            for matrix in range(matrices):
                out[query, matrix, column] += weight * affinities[label, its_label, matrix]
        for place in range(count):
            its_label = present[place]
            evidence += presence[its_label]
            for matrix in range(matrices):
                vote = presence[its_label] * affinities[label, its_label, matrix]
                out[query, matrix, _MEAN] += vote
                out[query, matrix, _BEST] = max(out[query, matrix, _BEST], vote)
                out[query, matrix, _WORST] = min(out[query, matrix, _WORST], vote)
            presence[its_label] = 0
        for matrix in range(matrices):
            out[query, matrix, _MEAN] /= evidence + 0.3
            out[query, matrix, _TOUCHING] /= touching
            out[query, matrix, _SAME_PLACE] /= same_place
            out[query, matrix, _EVIDENCE] = evidence


KNOWLEDGE = Block(STEP, _names, _compute, "matrices")
