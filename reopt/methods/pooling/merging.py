"""Which rows are one object, and what each channel saw of it."""

import numpy as np

from reopt.data.overlap import box_at, iou
from reopt.features.agreement import BOX, MASS, NEARBY, OTHER_LABEL, RAW_SCORE, SCORE
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel


@kernel
def merge(
    order: Ints, group: Ints, boxes: Floats, source: Ints, score: Floats, least_iou: float, average: bool
) -> tuple[Ints, Floats]:
    """Each row's leader, and at each leader the object's box.

    `order` has the rows by `group`, best first. A row joins the object that it overlaps most, unless that
    has a row of its own source: what a detector told apart stays apart. With `average`, an object's box is
    the mean of its rows' by their scores, as in weighted boxes fusion (Solovyev et al., 2021).
    """
    leader, merged = np.arange(len(order)), boxes.copy()
    following, mass, leaders = np.full(len(order), -1), score + 1e-12, np.empty(len(order), np.int64)
    count = 0
    for place in range(len(order)):
        row = order[place]
        if place and group[row] != group[order[place - 1]]:
            count = 0
        box, best, best_overlap = box_at(boxes, row), -1, least_iou
        for at in range(count):
            overlap = iou(box, box_at(merged, leaders[at]))
            member = leaders[at]
            while overlap > best_overlap and member >= 0 and source[member] != source[row]:
                member = following[member]
            if member < 0:
                best, best_overlap = leaders[at], overlap
        if best < 0:
            leaders[count] = row
            count += 1
            continue
        leader[row], following[row], following[best] = best, following[best], row
        mass[best] += score[row]
        for side in range(4 if average else 0):
            merged[best, side] += (boxes[row, side] - merged[best, side]) * score[row] / mass[best]
    return leader, merged


@kernel
def describe_members(
    leaders: Ints,
    leader: Ints,
    merged: Floats,
    rows: tuple[Ints, Ints, Floats, Floats],
    label: Ints,
    channel: Ints,
    score: Floats,
    out: Floats,
) -> None:
    """Fill in the fields of `features.agreement` for each of `leaders`.

    `rows` holds the images' offsets, and each row's image, box and given score.
    """
    offsets, images, boxes, given = rows
    for at in range(len(leaders)):
        own = leaders[at]
        box = box_at(merged, own)
        for row in range(offsets[images[own]], offsets[images[own] + 1]):
            its, other = channel[row], box_at(boxes, row)
            if leader[row] != own:
                field = NEARBY if label[row] == label[own] else OTHER_LABEL
                out[at, its, field] = max(out[at, its, field], score[row] * iou(box, other) ** 2)
                continue
            out[at, its, MASS] += score[row]
            if score[row] > out[at, its, SCORE]:
                out[at, its, SCORE], out[at, its, RAW_SCORE] = score[row], given[row]
                for side in range(len(other)):
                    out[at, its, BOX + side] = other[side]
