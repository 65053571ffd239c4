"""The learner and the guard on few labelled images."""

import numpy as np

import reopt
from benchmarks.accuracy.sets import FIRST, RealSet, gain, in_processes, table
from reopt.metrics import points, signed

SIZES, SEEDS = (50, 150, 300, 1000), range(10)
_LEAST_LEFT_OVER = 144
_SPREAD_IMAGES, _SPREAD_SAMPLES, _SPREAD_SEEDS = 150, range(3), range(4)


def gain_on_the_rest(real: RealSet, size: int, seed: int) -> float:
    order = np.random.default_rng(seed).permutation(len(real.truth.images))
    size = min(size, len(order) - _LEAST_LEFT_OVER)
    model = reopt.fit(*real.on(order[:size]), seed=seed).model
    truth, found = real.on(order[size:])
    return gain(truth, found, model.rescore(found))


def spread_over_seeds(real: RealSet, sample: int) -> float:
    """The highest less the lowest held-out figure, on the same images."""
    given = real.on(np.random.default_rng(sample).permutation(len(real.truth.images))[:_SPREAD_IMAGES])
    return float(
        np.ptp([reopt.fit(*given, seed=seed).methods[-1].change["AP"].value for seed in _SPREAD_SEEDS])
    )


def measure(sets: list[RealSet]) -> str:
    rows, sets = [], sets[:FIRST]
    for size in SIZES:
        cases = [(each, size, seed) for each in sets for seed in SEEDS]
        gains = np.reshape(in_processes(gain_on_the_rest, cases), (len(sets), -1))
        rows += [
            [f"{size:,} images: mean", *map(signed, gains.mean(axis=1)), signed(gains.mean())],
            ["worst seed", *map(signed, gains.min(axis=1)), signed(gains.min())],
            ["models kept", *(f"{np.count_nonzero(each)} of {each.size}" for each in (*gains, gains))],
        ]
    cases = [(each, sample) for each in sets for sample in _SPREAD_SAMPLES]
    spreads = np.reshape(in_processes(spread_over_seeds, cases), (len(sets), -1)).mean(axis=1)
    rows.append(
        [
            f"{_SPREAD_IMAGES} images: range of the figure over four seeds",
            *map(points, spreads),
            points(spreads.mean()),
        ]
    )
    return table(["AP change on the other images", *(each.name for each in sets), "All"], rows)
