"""The guard at work: few labelled images, and truth that does not belong to the detections."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np

import reopt
from benchmarks.accuracy.sets import RealSet, table
from reopt.metrics import ap_ar, match, signed

SIZES, SEEDS = (50, 300, 1000), range(10)
_LEAST_LEFT_OVER = 144


def gain_on_the_rest(real: RealSet, size: int, seed: int) -> float:
    order = np.random.default_rng(seed).permutation(len(real.truth.images))
    size = min(size, len(order) - _LEAST_LEFT_OVER)
    model = reopt.fit(*real.on(order[:size]), real.matrices, seed=seed).model
    truth, found = real.on(order[size:])
    before, after = (ap_ar(match(truth, each, areas=False))[0] for each in (found, model.rescore(found)))
    return after - before


def on_shuffled_truth(real: RealSet) -> str:
    truth, random = real.truth, np.random.default_rng(0)
    other_images = replace(truth.take_images(random.permutation(len(truth.images))), images=truth.images)
    wrong = (other_images, replace(truth, label=random.permutation(truth.label)))
    methods = {reopt.fit(each, real.detections, real.matrices).model.method for each in wrong}
    return "no change" if methods == {"none"} else "CHANGED"


def measure(sets: list[RealSet]) -> str:
    rows = []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for size in SIZES:
            gains = np.array([list(pool.map(partial(gain_on_the_rest, each, size), SEEDS)) for each in sets])
            rows += [
                [f"{size:,} images: mean", *map(signed, gains.mean(axis=1)), signed(gains.mean())],
                ["worst seed", *map(signed, gains.min(axis=1)), signed(gains.min())],
                ["models kept", *(f"{np.count_nonzero(each)} of {each.size}" for each in (*gains, gains))],
            ]
    rows.append(["Truth with shuffled images, or labels", *map(on_shuffled_truth, sets), ""])
    return table(["AP change on the other images", *(each.name for each in sets), "All"], rows)
