"""Features from the other boxes of the image: overlap, rank, and what S says about their labels.

The kernels share one file because Numba's cache does not follow calls into another.
"""

import math

import numpy as np

from reopt.data.detections import Detections
from reopt.methods.learn.queries import FARTHEST_PIXEL, SMALLEST_SIDE, Queries
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel

Corners = tuple[float, float, float, float]
Rows = tuple[Ints, Ints, Floats, Ints, Floats]

_KINDS = ("better twin", "worse twin", "better rival", "worse rival")
"""Overlapping boxes of the query's label are twins, and those of another label rivals."""
_MEASURES = ("iou", "score at best iou", "score × iou", "inside it", "around it", "mass", "tight mass")
_PER_KIND = len(_MEASURES)
_OVERLAPS = len(_KINDS) * _PER_KIND
OVERLAP_NAMES = (
    *(f"overlap:{kind} {measure}" for kind in _KINDS for measure in _MEASURES),
    *("overlap:better twin past half", "overlap:worse twin past half", "overlap:merged score"),
    *("overlap:survival", "overlap:best twin", "overlap:best rival", "overlap:share of place"),
    *("overlap:hidden by nearer", "overlap:hides farther"),
    *("vote:twins shift", "vote:twins width", "vote:twins height", "vote:twins share"),
    *("vote:all iou", "vote:all area", "vote:all mass"),
    *("image:rank", "image:rank in label", "image:rows", "image:rows of label", "image:mass"),
    *("image:best other label", "image:lead in label"),
    *("peers:best", "peers:mass", "peers:nearness", "peers:height", "peers:height oddness"),
    *("peers:baseline", "peers:aspect"),
)
SUPPORT_NAMES = ("mean", "best", "worst", "touching", "rivals", "evidence")
_WITNESS_SCORE = 0.05
"""Weaker boxes say nothing about the scene."""


def overlap(detections: Detections, queries: Queries) -> Floats:
    """float32 queries × `OVERLAP_NAMES`."""
    out = np.zeros((len(queries), len(OVERLAP_NAMES)), np.float32)
    _overlap(_rows(detections), queries.source, queries.label, queries.score, out)
    return out


def support(detections: Detections, queries: Queries, affinities: Floats) -> Floats:
    """float32 queries × (matrices × `SUPPORT_NAMES`), from labels × labels × matrices of affinities."""
    out = np.zeros((len(queries), affinities.shape[2], len(SUPPORT_NAMES)), np.float32)
    _support(_rows(detections), queries.source, queries.label, affinities, out)
    return out.reshape(len(queries), affinities.shape[2] * len(SUPPORT_NAMES))


def _rows(detections: Detections) -> Rows:
    boxes = np.ascontiguousarray(detections.xywh)
    return detections.offsets, detections.image, boxes, detections.label, detections.score


@kernel
def _corners(boxes: Floats, row: int) -> Corners:
    left = min(max(boxes[row, 0], -FARTHEST_PIXEL), FARTHEST_PIXEL)
    top = min(max(boxes[row, 1], -FARTHEST_PIXEL), FARTHEST_PIXEL)
    width = min(max(boxes[row, 2], SMALLEST_SIDE), FARTHEST_PIXEL)
    height = min(max(boxes[row, 3], SMALLEST_SIDE), FARTHEST_PIXEL)
    return left, top, left + width, top + height


@kernel
def _area(box: Corners) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@kernel
def _shared(a: Corners, b: Corners) -> float:
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0.0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0.0)


@kernel
def _iou(a: Corners, b: Corners) -> float:
    shared = _shared(a, b)
    return shared / (_area(a) + _area(b) - shared)


@kernel
def _voted(total: Corners, box: Corners, weight: float) -> Corners:
    return (
        total[0] + weight * box[0],
        total[1] + weight * box[1],
        total[2] + weight * box[2],
        total[3] + weight * box[3],
    )


@kernel
def _odds(score: float) -> float:
    score = min(max(score, 1e-3), 0.9999)
    return math.log(score / (1 - score))


@kernel
def _overlap(rows: Rows, sources: Ints, its_labels: Ints, its_scores: Floats, out: Floats) -> None:
    offsets, images, boxes, labels, scores = rows
    nothing = (0.0, 0.0, 0.0, 0.0)
    for query in range(len(sources)):
        source, label, score = sources[query], its_labels[query], its_scores[query]
        first, stop = offsets[images[source]], offsets[images[source] + 1]
        box = _corners(boxes, source)
        width, height, area = box[2] - box[0], box[3] - box[1], _area(box)
        rank = rank_in_label = of_label = 0
        mass = best_other = best_of_label = best_twin = best_rival = rival_mass = hidden = hides = 0.0
        best_peer = peer_mass = nearness = peer_weight = taller = oddness = baseline = aspect = 0.0
        survival, twin_vote, twin_weight, all_vote, all_weight = 1.0, nothing, 0.0, nothing, 0.0

        for row in range(first, stop):
            same, its_score = labels[row] == label, scores[row]
            if same and row == source:
                continue
            other = _corners(boxes, row)
            shared, iou = _shared(box, other), 0.0
            better = its_score > score or (its_score == score and row < source)
            rank += better
            mass += its_score
            if shared > 0:
                iou = shared / (area + _area(other) - shared)
                at = ((0 if same else 2) + (0 if better else 1)) * _PER_KIND
                if iou > out[query, at]:
                    out[query, at], out[query, at + 1] = iou, its_score
                out[query, at + 2] = max(out[query, at + 2], its_score * iou)
                out[query, at + 3] = max(out[query, at + 3], its_score * (shared / area) ** 2)
                out[query, at + 4] = max(out[query, at + 4], its_score * (shared / _area(other)) ** 2)
                out[query, at + 5] += its_score * iou
                out[query, at + 6] += its_score * iou**6
                if iou < 0.6:  # What ends lower in the picture is usually nearer the camera.
                    hidden += its_score * shared / area * (other[3] > box[3])
                    hides += its_score * shared / area * (other[3] <= box[3])
                if iou > 0.5 and same:
                    best_twin = max(best_twin, its_score)
                elif iou > 0.5:
                    best_rival, rival_mass = max(best_rival, its_score), rival_mass + its_score
                if 0.5 < iou < 0.9999:
                    all_vote, all_weight = (
                        _voted(all_vote, other, its_score * iou),
                        all_weight + its_score * iou,
                    )
            if not same:
                best_other = max(best_other, its_score)
                continue
            of_label, rank_in_label = of_label + 1, rank_in_label + better
            best_of_label = max(best_of_label, its_score)
            survival *= 1 - its_score * iou**2 * better
            if iou > 0.25:
                twin_vote = _voted(twin_vote, other, its_score * iou**2)
                twin_weight += its_score * iou**2
            if iou < 0.1:
                best_peer, peer_mass = max(best_peer, its_score), peer_mass + its_score
                across, down = other[0] + other[2] - box[0] - box[2], other[1] + other[3] - box[1] - box[3]
                nearness = max(nearness, its_score / (1 + math.sqrt((across**2 + down**2) / area) / 2))
            if iou < 0.5 and its_score >= _WITNESS_SCORE:
                weight, ratio = its_score**2, math.log(height / (other[3] - other[1]))
                peer_weight += weight
                taller += weight * ratio
                oddness += weight * abs(ratio)
                baseline += weight * abs(box[3] - other[3]) / height
                aspect += weight * (math.log(width / (other[2] - other[0])) - ratio)

        merged = _odds(min(score + out[query, 2 * _PER_KIND - 1], 0.999))
        for at in range(0, _OVERLAPS, _PER_KIND):
            for column in range(at + 2, at + _PER_KIND):
                out[query, column] = math.log(out[query, column] + 0.01)
        twins = everyone = box
        if twin_weight > 1e-9:
            twins = _voted(nothing, _voted(twin_vote, box, score), 1 / (twin_weight + score))
        if all_weight > 1e-9:
            everyone = _voted(nothing, all_vote, 1 / all_weight)
        peer_weight += 0.2
        # In the order of OVERLAP_NAMES.
        rest = (
            max(out[query, 0] - 0.5, 0.0),
            max(out[query, _PER_KIND] - 0.5, 0.0),
            merged,
            math.log(survival + 0.05),
            _odds(best_twin),
            _odds(best_rival),
            score / (score + rival_mass + 1e-9),
            hidden,
            hides,
            1 - _iou(box, twins),
            math.log((twins[2] - twins[0]) / width),
            math.log((twins[3] - twins[1]) / height),
            twin_weight / (twin_weight + score + 1e-9),
            _iou(box, everyone) * (all_weight > 1e-9),
            math.log(_area(everyone) / area),
            math.log(all_weight + 0.01),
            math.log(1.0 + rank),
            math.log(1.0 + rank_in_label),
            math.log(stop - first),
            math.log(1.0 + of_label),
            math.log(1 + mass),
            best_other,
            _odds(score) - _odds(best_of_label),
            best_peer,
            math.log(1 + peer_mass),
            nearness,
            taller / peer_weight,
            oddness / peer_weight,
            math.log(1 + baseline / peer_weight),
            aspect / peer_weight,
        )
        for column in range(len(rest)):
            out[query, _OVERLAPS + column] = rest[column]


@kernel
def _support(rows: Rows, sources: Ints, its_labels: Ints, affinities: Floats, out: Floats) -> None:
    offsets, images, boxes, labels, scores = rows
    matrices = affinities.shape[2]
    presence, present = np.zeros(len(affinities)), np.empty(len(affinities), np.int64)
    for query in range(len(sources)):
        source, label = sources[query], its_labels[query]
        box = _corners(boxes, source)
        count, touching, rivals, evidence = 0, 0.3, 0.1, 0.0
        for row in range(offsets[images[source]], offsets[images[source] + 1]):
            witness, score = labels[row], scores[row]
            if score < _WITNESS_SCORE or witness == label:
                continue
            other = _corners(boxes, row)
            # Another label on the same object is a doubt about this one, not company for it.
            if _iou(box, other) > 0.6:
                column, weight = 4, score
                rivals += weight
            else:
                column, weight = 3, score**2 * _shared(box, other) / min(_area(box), _area(other))
                touching += weight
                if presence[witness] == 0:
                    present[count] = witness
                    count += 1
                presence[witness] = max(presence[witness], score**2)
            for matrix in range(matrices):
                out[query, matrix, column] += weight * affinities[label, witness, matrix]
        for place in range(count):
            witness = present[place]
            evidence += presence[witness]
            for matrix in range(matrices):
                vote = presence[witness] * affinities[label, witness, matrix]
                out[query, matrix, 0] += vote
                out[query, matrix, 1] = max(out[query, matrix, 1], vote)
                out[query, matrix, 2] = min(out[query, matrix, 2], vote)
            presence[witness] = 0
        for matrix in range(matrices):
            out[query, matrix, 0] /= evidence + 0.3
            out[query, matrix, 3] /= touching
            out[query, matrix, 4] /= rivals
            out[query, matrix, 5] = evidence
