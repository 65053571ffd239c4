"""What a fit claims from a sample, beside what its model then does on other images."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

import reopt
from benchmarks.accuracy import related
from benchmarks.accuracy.sets import RealSet, gain, in_processes, table
from reopt.data.detections import concatenated
from reopt.metrics import find_groups, signed

SIZES = (50, 150, 400, 1000)
VIEWS = {"plain": None, "copied": related.copied, "flipped": related.flipped, "drifting": related.drifting}
METHODS = ("default", "moved boxes and second labels", "two detectors", "a map")
_VIEWS_A_SCENE = (2, 3, 5, 10, 20)
_OTHER_IMAGES = 2000

# The branches of the class taxonomy in Everingham et al. (2010).
_BRANCHES = {
    "vehicle": "aeroplane bicycle boat bus car motorbike train",
    "animal": "bird cat cow dog horse sheep",
    "household": "bottle chair diningtable pottedplant sofa tvmonitor",
    "person": "person",
}
_BROAD = reopt.Translation([(name, branch) for branch, names in _BRANCHES.items() for name in names.split()])


class Trial(NamedTuple):
    kept: bool
    claimed: float
    lower_end: float
    true: float


def _broad(truth: reopt.Truth) -> reopt.Truth:
    branch = {name: at for at, names in enumerate(_BRANCHES.values()) for name in names.split()}
    return replace(truth, labels=reopt.Labels.of(_BRANCHES), label=[branch[name] for name in truth.names])


def _apart(detections: reopt.Detections) -> list[reopt.Detections]:
    which = detections.extra["detector"]
    return [replace(detections[which == at], extra={}, origin=f"detector {at}") for at in np.unique(which)]


def trial(sets: list[RealSet], method: str, view: str, size: int, seed: int) -> Trial:
    random, truth = np.random.default_rng(seed), sets[0].truth
    # All detectors go through the same views as one set of rows.
    found = concatenated(
        [
            replace(each.detections, extra={"detector": np.full(len(each.detections), at)})
            for at, each in enumerate(sets)
        ]
    )
    times = random.choice(_VIEWS_A_SCENE) if VIEWS[view] else 1
    sample = related.plain(truth, found, size // times, seed)
    groups = find_groups(truth, [sets[0].detections])  # KITTI has frames of one video.
    others = np.sort(
        random.permutation(np.flatnonzero(~np.isin(groups, groups[sample.origin])))[: 2 * _OTHER_IMAGES]
    )
    assert len(others) >= _OTHER_IMAGES
    if make_views := VIEWS[view]:
        sample = make_views(sample.truth, sample.detections, times, seed)

    options = {"move_boxes": True, "second_labels": True} if method == METHODS[1] else {}
    translation, relabel = (_BROAD, _broad) if method == "a map" else (None, lambda truth: truth)
    result = reopt.fit(
        relabel(sample.truth), _apart(sample.detections), translate=translation, seed=seed, **options
    )
    if result.model.method == "none":
        return Trial(False, 0, 0, 0)
    truth, parts = relabel(truth.take_images(others)), _apart(found.take_images(others))
    baseline = next((part for part in parts if result.detector.name.startswith(part.origin)), parts[0])
    if translation:
        baseline = reopt.translate(baseline, translation)
    change = result.kept.change["AP"]
    return Trial(
        True, change.value, change.low, gain(truth, baseline, result.model.rescore(parts, check=False))
    )


def _cases(sets: list[RealSet]) -> list[tuple]:
    voc, large = sets[:3], sets[:4]
    detectors = {
        METHODS[0]: [[each] for each in large],
        METHODS[1]: [[each] for each in large],
        METHODS[2]: [voc[:2], voc[1:]],
        METHODS[3]: [voc[:1], voc[2:]],
    }
    cases = [
        (its, method, *rest) for method in METHODS for its, *rest in product(detectors[method], VIEWS, SIZES)
    ]
    return [(*case, seed) for seed, case in enumerate(cases)]


def _row(title: str, trials: list[Trial]) -> list[str]:
    kept = [each for each in trials if each.kept]
    means = [
        signed(np.mean([getattr(each, part) for each in kept])) if kept else ""
        for part in ("claimed", "true")
    ]
    overclaimed = sum(each.lower_end > each.true for each in kept)
    worst = signed(min(each.true for each in kept)) if kept else ""
    return [
        title,
        str(len(trials)),
        str(len(kept)),
        *means,
        f"{overclaimed} ({overclaimed / len(trials):.1%})",
        worst,
    ]


def measure(sets: list[RealSet]) -> str:
    cases = _cases(sets)
    trials = in_processes(trial, cases)
    rows = [
        _row(name.capitalize(), [its for case, its in zip(cases, trials, strict=True) if name in case[1:3]])
        for name in (*VIEWS, *METHODS)
    ]
    header = [
        "",
        "Samples",
        "Models kept",
        "Their mean claim",
        "Their mean true change",
        "Lower end above the truth",
        "Worst true change",
    ]
    return table(header, [*rows, _row("**All**", trials)])
