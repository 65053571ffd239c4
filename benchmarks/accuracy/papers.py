"""The experiments of Fang et al. and of Nies. Settings are chosen on half the images, shown on the rest."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

import reopt
from benchmarks.accuracy.sets import FIRST, RealSet, table
from reopt.metrics import ap_ar, match, signed

AP, RECALL = 0, 1
FANG_EPSILONS = (0.1, 0.25, 0.5, 0.75, 0.9)
NIES_EPSILONS = {"below 1": (0.5, 0.75, 0.9, 0.95, 0.99), "above 1": (1.01, 1.05, 1.1, 1.25, 1.5)}
NIES_NEIGHBOURS = ((5, 5), (1, 5), (5, 1), (15, 15))
SOURCES = ("frequency", "ConceptNet", "hybrid")
# Changes in mAP / recall: Fang's tables 2 and 3 (COCO, VOC), and Nies's 2, 4, 7 and 9 (Faster R-CNN, DETR).
PUBLISHED = {
    "KF-500": "+0.1 / +2.8<br>+0.1 / +1.9",
    "KF-All": "+0.1 / +3.6<br>+0.0 / +2.7",
    "ConceptNet": "+0.0 / +4.6<br>+0.1 / +3.1",
    "frequency, ε below 1": "+0.04 / +0.24<br>-0.04 / +0.14",
    "ConceptNet, ε below 1": "-0.13 / +0.28<br>-0.03 / +0.15",
    "hybrid, ε below 1": "-0.34 / +0.27<br>-0.03 / +0.13",
    "frequency, ε above 1": "+0.02 / -0.01<br>+0.35 / -0.11",
    "ConceptNet, ε above 1": "-0.40 / +0.08<br>+0.51 / -0.48",
    "hybrid, ε above 1": "-0.07 / +0.03<br>+0.24 / +0.02",
}


def best_on_other_half(real: RealSet, updates: Iterable[reopt.Update], aim: int, protocol: str) -> str:
    tuning = np.random.default_rng(0).random(len(real.truth.images)) < 0.5

    def halves(detections: reopt.Detections) -> np.ndarray:
        matches = match(real.truth, detections, protocol, areas=False)
        return np.array([ap_ar(matches, tuning), ap_ar(matches, ~tuning)])

    best = max((halves(update.apply(real.detections)) for update in updates), key=lambda both: both[0, aim])
    return " / ".join(map(signed, (best - halves(real.detections))[1]))


def experiments(real: RealSet) -> Iterator[tuple[str, str]]:
    frequency, conceptnet, hybrid = real.matrices
    identity = reopt.Similarity.identity(frequency.labels)
    fang = {"KF-500": real.sampled, "KF-All": frequency, "ConceptNet": conceptnet, "hybrid": hybrid}
    for name, s in (fang | {"identity (control)": identity}).items():
        grid = (reopt.Update(s, epsilon, top=500, min_score=1e-5) for epsilon in FANG_EPSILONS)
        yield name, best_on_other_half(real, grid, RECALL, "paper")
    for (side, epsilons), (name, s) in product(
        NIES_EPSILONS.items(), zip(SOURCES, real.matrices, strict=True)
    ):
        grid = (reopt.Update(s, epsilon, *near) for epsilon, near in product(epsilons, NIES_NEIGHBOURS))
        yield f"{name}, ε {side}", best_on_other_half(real, grid, AP, "coco")
    cuts = {
        "best 100": reopt.Update(frequency, 0.9, keep=100),
        "threshold 0.05": reopt.Update(frequency, 0.9, threshold=0.05),
    }
    for name, update in cuts.items():
        yield f"frequency, ε = 0.9, {name}", best_on_other_half(real, [update], AP, "coco")


def measure(sets: list[RealSet]) -> str:
    sets = sets[:FIRST]
    columns = [dict(experiments(each)) for each in sets]
    rows = [[name, PUBLISHED.get(name, ""), *(column[name] for column in columns)] for name in columns[0]]
    return table(["Change in AP / recall", "Published", *(each.name for each in sets)], rows)
