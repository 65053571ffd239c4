"""AP and recall from matches, under any number of weightings of the images at once."""

import numpy as np
from numpy.typing import ArrayLike

from reopt.metrics.coverage import BANDS, frequency_bands
from reopt.metrics.matching import Matches
from reopt.metrics.protocols import SIZES
from reopt.metrics.sweep import ByClass, Levels, Sums, add_classes
from reopt.support.arrays import Bools, Floats, Ints, offsets_of
from reopt.support.compiled import in_threads, over_groups

_LANES = 256
"""Weightings that share one pass over the rows: enough to fill SIMD loops, few enough to stay in cache."""
_ROWS_WORTH_A_THREAD = 20_000


def summarise(matches: Matches, weights: Ints | Bools | None = None) -> dict[str, float]:
    """Every metric, NaN where undefined. `weights` says how often each image counts, from 0 to 255."""
    return means(by_class(matches, weights))


def ap_ar(matches: Matches, weights: Ints | Bools | None = None) -> tuple[float, float]:
    """The protocol's main AP and recall."""
    metrics = summarise(matches, weights)
    return metrics["AP"], metrics[matches.protocol.recall_name]


def by_class(matches: Matches, weights: Ints | Bools | None = None) -> dict[str, Floats]:
    """Each metric for each of the truth's labels; NaN for a class without objects."""
    given = np.ones(len(matches.truth.images), np.uint8) if weights is None else weights
    column, rows = _checked(matches, np.asarray(given)[..., None]), _by_class(matches)
    label = np.arange(len(matches.truth.labels))
    sums = _zeros(matches, len(label), 1)
    arguments = (rows, label, column, _caps(matches), _levels(matches), sums)
    over_groups(lambda first, stop: add_classes(first, stop, *arguments), rows.offsets, _ROWS_WORTH_A_THREAD)
    tables = _metrics(matches, sums, frequency_bands(matches.truth))
    return {name: _ratio(total[:, 0], classes[:, 0]) for name, (total, classes) in tables.items()}


def means(tables: dict[str, Floats]) -> dict[str, float]:
    """From `by_class`, each metric's mean over the classes that have objects."""
    return {name: float(_ratio(np.nansum(table), np.isfinite(table).sum())) for name, table in tables.items()}


def resampled(matches: Matches, weights: Ints) -> dict[str, Floats]:
    """Each metric under each column of `weights`: uint8 images × weightings, as from `draw_images`."""
    weights, rows, band = _checked(matches, weights), _by_class(matches), frequency_bands(matches.truth)

    def block(start: int) -> dict[str, Floats]:
        # Classes are summed as they are done, so memory does not grow with classes × weightings.
        lanes = weights[:, start : start + _LANES].copy()
        sums = _zeros(matches, len(BANDS) + 1, lanes.shape[1])
        add_classes(0, len(band), rows, band, lanes, _caps(matches), _levels(matches), sums)
        tables = _metrics(matches, sums, np.arange(len(BANDS) + 1))
        return {
            name: _ratio(total.sum(axis=0), classes.sum(axis=0)) for name, (total, classes) in tables.items()
        }

    starts = range(0, weights.shape[1], _LANES)
    blocks = in_threads(block, starts) if len(starts) > 1 else [block(0)]
    return {name: np.concatenate([part[name] for part in blocks]) for name in blocks[0]}


def _checked(matches: Matches, values: ArrayLike) -> Ints:
    given, images = np.asarray(values), len(matches.truth.images)
    with np.errstate(invalid="ignore"):
        weights = np.require(given, np.uint8, ["C", "W"])
    if given.ndim != 2 or len(given) != images or (given.dtype != np.uint8 and (weights != given).any()):
        raise ValueError(f"Give each of the {images:,} images a whole number from 0 to 255 as its weight.")
    return weights


def _by_class(matches: Matches) -> ByClass:
    truth, columns = (
        matches.truth,
        (matches.detections.image, matches.rank, matches.hit_masks, matches.miss_masks),
    )
    spread = in_threads if len(matches.order) > 10 * _ROWS_WORTH_A_THREAD else map
    image, rank, hits, misses = spread(lambda column: column.take(matches.order, axis=0), columns)
    objects = np.argsort(truth.label.astype(np.min_scalar_type(len(truth.labels))), kind="stable")
    of_objects = offsets_of(truth.label, len(truth.labels)), truth.image[objects], matches.counts[objects]
    return ByClass(matches.class_offsets, image, rank, hits, misses, *of_objects)


def _caps(matches: Matches) -> Ints:
    return np.array([matches.protocol.cap, *matches.protocol.recall_caps.values()], np.int64)


def _levels(matches: Matches) -> Levels:
    rules = matches.protocol
    return Levels(10.0, True) if rules.devkit else Levels(100.0, rules.exact_levels)


def _zeros(matches: Matches, buckets: int, lanes: int) -> Sums:
    inner = ((), (len(matches.protocol.ious),), (len(_caps(matches)),))
    return Sums(*(np.zeros((buckets, matches.counts.shape[1], *shape, lanes)) for shape in inner))


def _metrics(matches: Matches, sums: Sums, band: Ints) -> dict[str, tuple[Floats, Floats]]:
    """For each metric, its sum and the number of classes in that sum, both as buckets × lanes."""
    rules, ap, recall, classes = matches.protocol, sums.ap.mean(axis=2), sums.recall, sums.classes
    sizes = list(enumerate(SIZES, 1))[: classes.shape[1] - 1]
    found = {"AP": (ap[:, 0], classes[:, 0])}
    if not rules.devkit:
        found |= {"AP50": (sums.ap[:, 0, 0], classes[:, 0]), "AP75": (sums.ap[:, 0, 5], classes[:, 0])}
    found |= {f"AP_{name}": (ap[:, size], classes[:, size]) for size, name in sizes}
    for number, name in enumerate(BANDS if rules.federated else (), 1):
        chosen = band[:, None] == number
        found[f"AP{name}"] = ap[:, 0] * chosen, classes[:, 0] * chosen
    found |= {name: (recall[:, 0, cap], classes[:, 0]) for cap, name in enumerate(rules.recall_caps, 1)}
    return found | {f"AR_{name}": (recall[:, size, 0], classes[:, size]) for size, name in sizes}


def _ratio(total: ArrayLike, count: ArrayLike) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.divide(total, count)
