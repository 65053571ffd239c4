"""A box beside the other boxes of its image: how they overlap it, what they vote for, and its rank."""

import math
from collections.abc import Mapping

import numpy as np

from reopt.data.overlap import Box, intersection, iou
from reopt.features.block import Block, Context
from reopt.features.own_box import label_name
from reopt.features.queries import Queries, Rows, outline_at
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel, subroutine
from reopt.support.wording import counted

STEP = "overlap"
LEAST_TELLING_SCORE = 0.05
"""Weaker boxes say nothing about the scene."""

Corners = tuple[float, float, float, float]

_KINDS = ("stronger, same label", "weaker, same label", "stronger, other label", "weaker, other label")
_MEASURES = ("IoU", "score at best IoU", "score × IoU", "inside it", "around it", "mass", "tight mass")
_PER_KIND = len(_MEASURES)
_OVERLAPS = len(_KINDS) * _PER_KIND
# Peers are the boxes of the query's label that lie on other objects.
_NAMES = (
    *(f"overlap: {kind}, {measure}" for kind in _KINDS for measure in _MEASURES),
    *("overlap: stronger IoU past half", "overlap: weaker IoU past half", "overlap: merged score"),
    *("overlap: soft-NMS factor", "overlap: best of same label", "overlap: best of other label"),
    *("overlap: share of place", "overlap: hidden by nearer", "overlap: hides farther"),
    *("overlap: label's vote, shift", "overlap: label's vote, width", "overlap: label's vote, height"),
    *("overlap: label's vote, weight", "overlap: whole vote, IoU", "overlap: whole vote, area"),
    *("overlap: whole vote, weight", "image: rank", "image: rank in label", "image: rows"),
    *("image: rows of label", "image: mass", "image: best other label", "image: lead in label"),
    *("peers: best", "peers: mass", "peers: nearness", "peers: height", "peers: height mismatch"),
    *("peers: baseline", "peers: aspect"),
)


def _compute(queries: Queries, context: Context) -> Floats:
    out = np.zeros((len(queries), len(_NAMES)), np.float32)
    _compare(queries.rows, queries.row, queries.label, queries.score, out)
    return out


@subroutine
def _voted(total: Corners, box: Box, weight: float) -> Corners:
    return (
        total[0] + weight * box[0],
        total[1] + weight * box[1],
        total[2] + weight * box[2],
        total[3] + weight * box[3],
    )


@subroutine
def _mean_box(total: Corners, weight: float) -> Box:
    share = 1 / weight
    left, top, right, bottom = total[0] * share, total[1] * share, total[2] * share, total[3] * share
    return left, top, right, bottom, (right - left) * (bottom - top)


@subroutine
def _odds(score: float) -> float:
    score = min(max(score, 1e-3), 0.9999)
    return math.log(score / (1 - score))


@kernel
def _compare(rows: Rows, query_rows: Ints, query_labels: Ints, query_scores: Floats, out: Floats) -> None:
    offsets, images, outlines, labels, scores = rows
    nothing = (0.0, 0.0, 0.0, 0.0)
    for query in range(len(query_rows)):
        own, label, score = query_rows[query], query_labels[query], query_scores[query]
        first, stop = offsets[images[own]], offsets[images[own] + 1]
        box = outline_at(outlines, own)
        width, height, area = box[2] - box[0], box[3] - box[1], box[4]
        rank = rank_in_label = of_label = 0
        mass = best_other = best_of_label = best_same = best_contender = contender_mass = hidden = hides = 0.0
        best_peer = peer_mass = nearness = peer_weight = taller = mismatch = baseline = aspect = 0.0
        survival, label_vote, label_weight, all_vote, all_weight = 1.0, nothing, 0.0, nothing, 0.0

        for row in range(first, stop):
            same, its_score = labels[row] == label, scores[row]
            if same and row == own:
                continue
            other = outline_at(outlines, row)
            shared, overlap = intersection(box, other), 0.0
            stronger = its_score > score or (its_score == score and row < own)
            rank += stronger
            mass += its_score
            if shared > 0:
                overlap = iou(box, other)
                at = ((0 if same else 2) + (0 if stronger else 1)) * _PER_KIND
                if overlap > out[query, at]:
                    out[query, at], out[query, at + 1] = overlap, its_score
                out[query, at + 2] = max(out[query, at + 2], its_score * overlap)
                out[query, at + 3] = max(out[query, at + 3], its_score * (shared / area) ** 2)
                out[query, at + 4] = max(out[query, at + 4], its_score * (shared / other[4]) ** 2)
                out[query, at + 5] += its_score * overlap
                out[query, at + 6] += its_score * overlap**6
                if overlap < 0.6:  # What ends lower in the picture is usually nearer the camera.
                    hidden += its_score * shared / area * (other[3] > box[3])
                    hides += its_score * shared / area * (other[3] <= box[3])
                if overlap > 0.5 and same:
                    best_same = max(best_same, its_score)
                elif overlap > 0.5:
                    best_contender, contender_mass = (
                        max(best_contender, its_score),
                        contender_mass + its_score,
                    )
                if 0.5 < overlap < 0.9999:
                    all_vote, all_weight = (
                        _voted(all_vote, other, its_score * overlap),
                        all_weight + its_score * overlap,
                    )
            if not same:
                best_other = max(best_other, its_score)
                continue
            of_label, rank_in_label = of_label + 1, rank_in_label + stronger
            best_of_label = max(best_of_label, its_score)
            survival *= 1 - its_score * overlap**2 * stronger
            if overlap > 0.25:
                label_vote = _voted(label_vote, other, its_score * overlap**2)
                label_weight += its_score * overlap**2
            if overlap < 0.1:
                best_peer, peer_mass = max(best_peer, its_score), peer_mass + its_score
                across, down = other[0] + other[2] - box[0] - box[2], other[1] + other[3] - box[1] - box[3]
                nearness = max(nearness, its_score / (1 + math.sqrt((across**2 + down**2) / area) / 2))
            if overlap < 0.5 and its_score >= LEAST_TELLING_SCORE:
                weight, ratio = its_score**2, math.log(height / (other[3] - other[1]))
                peer_weight += weight
                taller += weight * ratio
                mismatch += weight * abs(ratio)
                baseline += weight * abs(box[3] - other[3]) / height
                aspect += weight * (math.log(width / (other[2] - other[0])) - ratio)

        merged = _odds(min(score + out[query, 2 * _PER_KIND - 1], 0.999))
        for at in range(0, _OVERLAPS, _PER_KIND):
            for column in range(at + 2, at + _PER_KIND):
                out[query, column] = math.log(out[query, column] + 0.01)
        by_label = by_all = box
        if label_weight > 1e-9:
            by_label = _mean_box(_voted(label_vote, box, score), label_weight + score)
        if all_weight > 1e-9:
            by_all = _mean_box(all_vote, all_weight)
        peer_weight += 0.2
        # In the order of _NAMES.
        rest = (
            max(out[query, 0] - 0.5, 0.0),
            max(out[query, _PER_KIND] - 0.5, 0.0),
            merged,
            math.log(survival + 0.05),
            _odds(best_same),
            _odds(best_contender),
            score / (score + contender_mass + 1e-9),
            hidden,
            hides,
            1 - iou(box, by_label),
            math.log((by_label[2] - by_label[0]) / width),
            math.log((by_label[3] - by_label[1]) / height),
            label_weight / (label_weight + score + 1e-9),
            iou(box, by_all) * (all_weight > 1e-9),
            math.log(by_all[4] / area),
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
            mismatch / peer_weight,
            math.log(1 + baseline / peer_weight),
            aspect / peer_weight,
        )
        for column in range(len(rest)):
            out[query, _OVERLAPS + column] = rest[column]


def _overlaps(query: Queries) -> Floats:
    """The IoU of a single query's box with each row of its image, and NaN with itself."""
    overlaps = iou(outline_at(query.outlines, query.row[0]), outline_at(query.outlines, slice(None)))
    return np.where(np.arange(len(overlaps)) == query.row[0], np.nan, overlaps)


def _crowding(query: Queries, context: Context, features: Mapping[str, float]) -> str:
    count = np.count_nonzero(_overlaps(query) > 0.3)
    return f"is overlapped by {counted(count, 'other box')}" if count else "has no other box on it"


def _peers(query: Queries, context: Context, features: Mapping[str, float]) -> str:
    found = query.detections
    peers = (_overlaps(query) < 0.3) & (found.label == query.label[0]) & (found.score >= query.score[0] / 3)
    which = f"one of {np.count_nonzero(peers) + 1} boxes of" if peers.any() else "the only"
    return f"is {which} {label_name(query)} in the picture"


NEIGHBOURS = Block(STEP, lambda context: _NAMES, _compute, wording={"overlap": _crowding, "peers": _peers})
