"""AP and recall from matches, under any number of weightings of the images at once."""

from dataclasses import dataclass

import numpy as np

from reopt.metrics.coverage import frequency_bands
from reopt.metrics.matching import Matches
from reopt.metrics.protocols import SIZES
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.compiled import in_threads, kernel, over_groups

_LANES = 128
"""Weightings that share one pass over the rows: enough to fill SIMD loops, few enough to stay in cache."""
_ROWS_WORTH_A_THREAD = 20_000
_EPSILON = float(np.spacing(1))


def summarise(matches: Matches, weights: Ints | Bools | None = None) -> dict[str, float]:
    """Every metric, NaN where undefined. `weights` says how often each image counts, from 0 to 255."""
    return {name: float(values[0]) for name, values in resampled(matches, _column(matches, weights)).items()}


def ap_ar(matches: Matches, weights: Ints | Bools | None = None) -> tuple[float, float]:
    """The protocol's main AP and recall."""
    metrics = summarise(matches, weights)
    return metrics["AP"], metrics[matches.protocol.recall_name]


def by_class(matches: Matches, weights: Ints | Bools | None = None) -> dict[str, Floats]:
    """Each metric for each of the truth's labels; NaN for a class without objects."""
    tables = _Ranked.of(matches).tables(_column(matches, weights), threads=True)
    return {name: table[:, 0] for name, table in tables.items()}


def resampled(matches: Matches, weights: Ints) -> dict[str, Floats]:
    """Each metric under each column of `weights`: uint8 images × weightings, as from `draw_images`."""
    ranked = _Ranked.of(matches)
    starts = range(0, weights.shape[1], _LANES)

    def block(start: int) -> dict[str, Floats]:
        tables = ranked.tables(weights[:, start : start + _LANES], threads=len(starts) == 1)
        return {name: mean_of_defined(table) for name, table in tables.items()}

    blocks = in_threads(block, starts) if len(starts) > 1 else [block(0)]
    return {name: np.concatenate([part[name] for part in blocks]) for name in blocks[0]}


def mean_of_defined(table: Floats) -> Floats:
    """The mean down the first axis, leaving NaN out. It is NaN where nothing is left."""
    with np.errstate(invalid="ignore"):
        return np.nansum(table, axis=0) / (~np.isnan(table)).sum(axis=0)


def _column(matches: Matches, weights: Ints | Bools | None) -> Ints:
    given = np.ones(len(matches.truth.images)) if weights is None else np.asarray(weights)
    column = given.astype(np.uint8)
    if given.shape != (len(matches.truth.images),) or (column != given).any():
        raise ValueError("Give each image a whole number from 0 to 255 as its weight.")
    return column[:, None]


@dataclass(frozen=True)
class _Ranked:
    """The rows' outcomes by class, best first, so that passes read memory in order."""

    matches: Matches
    rows: tuple[Ints, Ints, Ints, Ints]

    @classmethod
    def of(cls, matches: Matches) -> "_Ranked":
        columns = (matches.detections.image, matches.rank, matches.hit_masks, matches.miss_masks)
        spread = in_threads if len(matches.order) > 10 * _ROWS_WORTH_A_THREAD else map
        image, rank, hits, misses = spread(lambda column: column.take(matches.order, axis=0), columns)
        return cls(matches, (image, rank, hits, misses))

    def tables(self, weights: Ints, threads: bool) -> dict[str, Floats]:
        """Each metric as classes × weightings."""
        matches, rules, truth = self.matches, self.matches.protocol, self.matches.truth
        weights = np.ascontiguousarray(weights)
        labels, sizes, lanes = len(truth.labels), matches.counts.shape[1], weights.shape[1]
        caps = np.array([rules.cap, *rules.recall_caps.values()])
        objects = np.zeros((sizes, labels, lanes))
        _count_objects(truth.image, truth.label, matches.counts, weights, objects)
        precision = np.zeros((sizes, labels, len(rules.ious), lanes))
        found = np.zeros((sizes, labels, len(caps), lanes))

        def sweep(first: int, stop: int) -> None:
            for size in range(sizes):
                inputs = (matches.class_offsets, *self.rows, size, weights, objects[size], caps, rules.devkit)
                _sweep(first, stop, *inputs, precision[size], found[size])

        if threads:
            over_groups(sweep, matches.class_offsets, _ROWS_WORTH_A_THREAD)
        else:
            sweep(0, labels)
        objects[objects == 0] = np.nan
        ap = precision + 0 * objects[:, :, None]
        recall = found / (objects[:, :, None] * len(rules.ious))
        by_size = list(enumerate(SIZES, 1))[: sizes - 1]
        bands = frequency_bands(truth.coverage, truth.labels) if rules.federated and truth.coverage else {}
        return (
            {"AP": ap[0].mean(axis=1)}
            | ({} if rules.devkit else {"AP50": ap[0, :, 0], "AP75": ap[0, :, 5]})
            | {f"AP_{name}": ap[size].mean(axis=1) for size, name in by_size}
            | {name: np.where(band[:, None], ap[0].mean(axis=1), np.nan) for name, band in bands.items()}
            | {name: recall[0, :, cap] for cap, name in enumerate(rules.recall_caps, 1)}
            | {f"AR_{name}": recall[size, :, 0] for size, name in by_size}
        )


@kernel
def _count_objects(image: Ints, label: Ints, counts: Bools, weights: Ints, objects: Floats) -> None:
    for item in range(len(image)):
        for size in range(counts.shape[1]):
            if counts[item, size]:
                its_label, its_image = label[item], image[item]
                for lane in range(weights.shape[1]):
                    objects[size, its_label, lane] += weights[its_image, lane]


@kernel
def _sweep(
    first: int,
    stop: int,
    offsets: Ints,
    images: Ints,
    ranks: Ints,
    hits: Ints,
    misses: Ints,
    size: int,
    weights: Ints,
    objects: Floats,
    caps: Ints,
    devkit: bool,
    precision: Floats,
    found: Floats,
) -> None:
    """Add up each class's rows, then take them away again from the worst to the best.

    On the way back the best precision so far is the interpolated one, and each hit earns it once
    for every recall level that the hit crosses. No curve is stored, and every inner loop is over lanes.
    """
    ious, lanes = precision.shape[1], weights.shape[1]
    every_iou, steps = (1 << ious) - 1, 10.0 if devkit else 100.0
    true, false = np.empty((ious, lanes), np.int32), np.empty((ious, lanes), np.int32)
    always_false = np.empty(lanes, np.int32)  # Most rows miss at every threshold, and are added only once.
    best, reached = np.empty((ious, lanes)), np.empty((ious, lanes))

    def levels(recall: float) -> float:
        nearest = np.rint(recall * steps)
        return nearest + ((nearest / 10.0 if devkit else nearest * 0.01) <= recall)

    for label in range(first, stop):
        start, end = offsets[label], offsets[label + 1]
        while end > start and not hits[end - 1, size]:
            end -= 1
        true.fill(0)
        false.fill(0)
        always_false.fill(0)
        best.fill(0)
        for sign in (1, -1):
            for step in range(end - start):
                row = start + step if sign > 0 else end - 1 - step
                hit, miss, image = hits[row, size], misses[row, size], images[row]
                plain_miss = (miss == every_iou) & (ranks[row] < caps[0])
                if lanes == 1:  # With no loop to save, a wrongly guessed branch would cost more than the sum.
                    always_false[0] += sign * weights[image, 0] * plain_miss
                elif plain_miss:
                    for lane in range(lanes):
                        always_false[lane] += sign * weights[image, lane]
                if not hit | miss * (miss != every_iou):
                    continue
                if sign > 0:
                    times = 0
                    for iou in range(ious):
                        times += hit >> iou & 1
                    for cap in range(len(caps) if size == 0 else 1):
                        if ranks[row] < caps[cap]:
                            for lane in range(lanes):
                                found[label, cap, lane] += times * weights[image, lane]
                for iou in range(ious if ranks[row] < caps[0] else 0):
                    if miss >> iou & 1:
                        for lane in range(lanes):
                            false[iou, lane] += sign * weights[image, lane]
                    elif hit >> iou & 1 and sign > 0:
                        for lane in range(lanes):
                            true[iou, lane] += weights[image, lane]
                    elif hit >> iou & 1:
                        for lane in range(lanes):
                            tp = true[iou, lane]
                            here = tp / (tp + false[iou, lane] + always_false[lane] + _EPSILON)
                            top = max(best[iou, lane], here)
                            tp -= weights[image, lane]
                            below = levels(tp / objects[label, lane])
                            precision[label, iou, lane] += top * (reached[iou, lane] - below)
                            true[iou, lane], best[iou, lane], reached[iou, lane] = tp, top, below
            for iou in range(ious):
                for lane in range(lanes):
                    if sign > 0:
                        reached[iou, lane] = levels(true[iou, lane] / objects[label, lane])
                    else:  # Recall level 0 takes the best precision of all.
                        precision[label, iou, lane] = (precision[label, iou, lane] + best[iou, lane]) / (
                            steps + 1
                        )
