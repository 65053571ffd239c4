"""`--precision` and `--calibrated`, fitted on 1,000 images and measured on the rest."""

import numpy as np

import reopt
from benchmarks.accuracy.sets import RealSet, in_processes, table
from reopt.fitting.thresholds import calibration_error

PRECISION, SEEDS = 0.9, range(3)
_IMAGES, _LEAST_LEFT_OVER = 1000, 2000


def _outcomes(truth: reopt.Truth, detections: reopt.Detections) -> tuple[np.ndarray, np.ndarray]:
    """The scores of the rows that count at IoU 0.5, best first, and whether each is a hit."""
    matches = reopt.evaluate(truth, detections).matches
    order = np.argsort(-matches.detections.score, kind="stable")
    order = order[matches.counted[order] & 1 > 0]
    return matches.detections.score[order], (matches.hit[order] & 1).astype(float)


def trial(real: RealSet, seed: int) -> tuple[float, float, float]:
    """The precision reached, the share more objects that it finds, and the calibration error."""
    order = np.random.default_rng(seed).permutation(len(real.truth.images))
    given, (truth, found) = real.on(order[:_IMAGES]), real.on(order[_IMAGES:])
    cut, calibrated = (
        _outcomes(truth, reopt.fit(*given, seed=seed, **option).model.rescore(found))
        for option in ({"precision": PRECISION}, {"calibrated": True})
    )
    hits = np.cumsum(_outcomes(truth, found)[1])
    by_detector = hits[hits >= cut[1].mean() * np.arange(1, len(hits) + 1)].max()
    return cut[1].mean(), cut[1].sum() / by_detector - 1, calibration_error(*calibrated)


def measure(sets: list[RealSet]) -> str:
    sets = [
        each
        for each in sets
        if len(each.truth.images) >= _IMAGES + _LEAST_LEFT_OVER and np.ptp(each.detections.score)
    ]
    precision, more, error = np.reshape(
        in_processes(trial, [(each, seed) for each in sets for seed in SEEDS]), (len(sets), -1, 3)
    ).transpose(2, 0, 1)
    rows = [
        [
            f"`--precision {PRECISION}`: precision reached",
            *(f"{each.min():.3f} to {each.max():.3f}" for each in precision),
        ],
        [
            "Objects found, beside one threshold at that precision",
            *(f"{each.min():+.1%} to {each.max():+.1%}" for each in more),
        ],
        ["`--calibrated`: worst expected calibration error", *(f"{each.max():.3f}" for each in error)],
    ]
    return table(["On the other images", *(each.name for each in sets)], rows)
