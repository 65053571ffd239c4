"""Which detections found an object, at each IoU threshold and for each range of sizes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reopt.data.columns import frozen
from reopt.data.detections import Detections
from reopt.data.ranking import best_first, ranks_in_image
from reopt.data.truth import Truth
from reopt.metrics.coverage import fully_labelled
from reopt.metrics.protocols import Protocol
from reopt.support.arrays import Bools, Floats, Ints, offsets_of, rows_of
from reopt.support.compiled import kernel, over_groups
from reopt.support.errors import SettingError

_ROWS_WORTH_A_THREAD = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """The outcome for each detection, in row order. In a mask, bit t stands for `protocol.ious[t]`."""

    truth: Truth
    detections: Detections
    protocol: Protocol
    hit_masks: Ints
    """uint16 rows × area ranges: where the row found an object that counts. The cap is not yet applied."""
    miss_masks: Ints
    """The same for false positives. A row that is neither is ignored."""
    rank: Ints
    """Each row's place in the queue that the cap cuts."""
    counts: Bools
    """Objects × area ranges: whether the object has to be found."""
    order: Ints
    """Rows by class, best first."""

    @cached_property
    def hit(self) -> Ints:
        """A mask for each row: the thresholds at which it is a true positive."""
        return self.hit_masks[:, 0] * (self.rank < self.protocol.cap)

    @cached_property
    def counted(self) -> Ints:
        """A mask for each row: the thresholds at which it counts, being neither ignored nor capped."""
        return self.hit | self.miss_masks[:, 0] * (self.rank < self.protocol.cap)

    @property
    def hit_share(self) -> Floats:
        """For each row, the share of all thresholds at which it is a hit."""
        return np.bitwise_count(self.hit) / len(self.protocol.ious)

    @property
    def counted_share(self) -> Floats:
        """For each row, the share of all thresholds at which it counts."""
        return np.bitwise_count(self.counted) / len(self.protocol.ious)

    @cached_property
    def class_offsets(self) -> Ints:
        """Where each class starts in `order`."""
        return offsets_of(self.detections.label, len(self.truth.labels))

    @cached_property
    def objects(self) -> Ints:
        """How many objects of each class have to be found."""
        return np.bincount(self.truth.label[self.counts[:, 0]], minlength=len(self.truth.labels))


def match(
    truth: Truth,
    detections: Detections,
    protocol: str | None = None,
    max_dets: int | None = None,
    areas: bool = True,
) -> Matches:
    """Match detections that have the truth's images and labels. `areas=False` skips the three sizes."""
    rules = Protocol.for_truth(truth, protocol, max_dets)
    if len(detections.images) != len(truth.images) or detections.labels.names != truth.labels.names:
        raise SettingError("match() needs the truth's images and labels. Join the detections to them first.")
    ranges = rules.area_ranges(areas)
    excused, crowd, object_label = truth.crowd, truth.crowd, truth.label
    if rules.devkit:
        excused = truth.crowd | truth.difficult
    elif rules.federated:
        # LVIS knows no crowds. It drops objects without area, which here get a class that no row has.
        excused, crowd = truth.difficult | (truth.area <= 0), frozen(np.zeros(len(truth), bool))
        object_label = frozen(np.where(truth.area > 0, truth.label, len(truth.labels)))
    counts = ~excused[:, None] & (ranges[:, 0] <= truth.area[:, None]) & (truth.area[:, None] <= ranges[:, 1])

    tie_order, _ = rows_of(detections.offsets, truth.images.id_order)
    order = best_first(detections.label, detections.score, tie_order)
    queue = _by_image(order, detections.image, detections.offsets)
    hits, misses = np.zeros((2, len(detections), len(ranges)), np.uint16)
    rank: Ints = np.empty(len(detections), np.int64)
    reach = len(detections) if rules.caps_whole_image else max(rules.recall_caps.values())
    found = (queue, detections.offsets, np.ascontiguousarray(detections.xywh), detections.label)
    wanted = (truth.offsets, np.ascontiguousarray(truth.xywh), object_label, crowd, counts)
    settings = (len(truth.labels) + 1, rules.ious, ranges, reach, rules.devkit)
    arguments = (*found, *wanted, *settings, hits, misses, rank)
    over_groups(lambda first, stop: _match(first, stop, *arguments), detections.offsets, _ROWS_WORTH_A_THREAD)
    if rules.federated and truth.coverage:
        has_area = detections.xywh[:, 2] * detections.xywh[:, 3] > 0
        misses *= (fully_labelled(truth, truth.coverage, detections) & has_area)[:, None]
    if rules.caps_whole_image:
        rank = ranks_in_image(detections, detections.score)
    return Matches(truth, detections, rules, hits, misses, rank, counts, order)


@kernel
def _by_image(order: Ints, image: Ints, offsets: Ints) -> Ints:
    """`order`, stably regrouped by image."""
    queue, free = np.empty_like(order), offsets.copy()
    for row in order:
        queue[free[image[row]]] = row
        free[image[row]] += 1
    return queue


@kernel
def _match(
    first: int,
    stop: int,
    queue: Ints,
    offsets: Ints,
    boxes: Floats,
    labels: Ints,
    object_offsets: Ints,
    objects: Floats,
    object_labels: Ints,
    crowd: Bools,
    counts: Bools,
    label_count: int,
    ious: Floats,
    ranges: Floats,
    reach: int,
    devkit: bool,
    hits: Ints,
    misses: Ints,
    rank: Ints,
) -> None:
    most = 0
    for image in range(first, stop):
        most = max(most, object_offsets[image + 1] - object_offsets[image])
    # An image's objects of one class form a linked list, in the order of the file.
    head, following = np.full(label_count, -1), np.empty(most, np.int64)
    near, overlaps, passed = np.empty(most, np.int64), np.empty(most), np.empty(most, np.int64)
    taken = np.empty((most, len(ranges)), np.int64)
    every_iou = (1 << len(ious)) - 1

    for image in range(first, stop):
        base, end = object_offsets[image], object_offsets[image + 1]
        for item in range(end - base - 1, -1, -1):
            following[item] = head[object_labels[base + item]]
            head[object_labels[base + item]] = item
            for size in range(len(ranges)):
                taken[item, size] = 0
        label, place = -1, 0
        for slot in range(offsets[image], offsets[image + 1]):
            row = queue[slot]
            place = place + 1 if labels[row] == label else 0
            label = labels[row]
            rank[row] = place
            if place >= reach:
                continue
            left, top, width, height = boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
            area = width * height

            candidates, item = 0, head[label]
            while item >= 0:
                at = base + item
                across = min(left + width, objects[at, 0] + objects[at, 2]) - max(left, objects[at, 0])
                down = min(top + height, objects[at, 1] + objects[at, 3]) - max(top, objects[at, 1])
                shared = max(across, 0.0) * max(down, 0.0)
                union = area if crowd[at] and not devkit else area + objects[at, 2] * objects[at, 3] - shared
                overlap = shared / union
                if overlap >= ious[0]:
                    # Best overlap first. In a tie pycocotools takes the later object, the devkit the earlier.
                    spot, candidates = candidates, candidates + 1
                    while spot and (
                        overlap > overlaps[spot - 1] if devkit else overlap >= overlaps[spot - 1]
                    ):
                        near[spot], overlaps[spot], passed[spot] = (
                            near[spot - 1],
                            overlaps[spot - 1],
                            passed[spot - 1],
                        )
                        spot -= 1
                    near[spot], overlaps[spot], passed[spot] = item, overlap, 0
                    for level in range(len(ious)):
                        passed[spot] |= (overlap >= ious[level]) << level
                item = following[item]
            if devkit:  # It tries the best-overlapping object alone, even if that is taken.
                candidates = min(candidates, 1)

            for size in range(len(ranges)):
                # All thresholds go at once, as bits. Objects that count are tried before those that do not.
                hit = 0
                for spot in range(candidates):
                    won = (passed[spot] & ~taken[near[spot], size] & ~hit) * counts[base + near[spot], size]
                    taken[near[spot], size] |= won
                    hit |= won
                matched = hit
                for spot in range(candidates):
                    won = (passed[spot] & ~taken[near[spot], size] & ~matched) * (
                        not counts[base + near[spot], size]
                    )
                    taken[near[spot], size] |= won * (not (devkit or crowd[base + near[spot]]))
                    matched |= won
                in_range = (ranges[size, 0] <= area) & (area <= ranges[size, 1])
                hits[row, size], misses[row, size] = hit, (every_iou & ~matched) * in_range
        for at in range(base, end):
            head[object_labels[at]] = -1
