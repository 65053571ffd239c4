"""How well `diagnose` finds labels that were removed or swapped on purpose."""

from dataclasses import replace

import numpy as np

import reopt
from benchmarks.accuracy.sets import RealSet, table
from reopt.data.nearest import nearest_objects
from reopt.metrics import match
from reopt.metrics.errors import confusion_of, errors_of

SEEDS, FIRST = range(10), 50


def spoiled(
    truth: reopt.Truth, share: float, seed: int, lookalikes: np.ndarray | None = None
) -> tuple[reopt.Truth, reopt.Truth]:
    """The truth with this share of its objects spoiled, half removed and half swapped, and those objects."""
    random, classes = np.random.default_rng(seed), len(truth.labels)
    objects = np.flatnonzero(~truth.crowd)
    chosen = random.permutation(objects)[: round(share * len(objects))]
    removed, swapped, label = chosen[::2], chosen[1::2], truth.label.copy()
    any_other = (label[swapped] + random.integers(1, classes, len(swapped))) % classes
    label[swapped] = any_other if lookalikes is None else lookalikes[label[swapped]]
    return replace(truth, label=label)[~np.isin(np.arange(len(truth)), removed)], truth[np.sort(chosen)]


def lookalikes_of(real: RealSet) -> np.ndarray:
    """For each class, the one that the detector mixes up with it most."""
    confusion = confusion_of(errors_of(match(real.truth, real.detections)), -np.inf)
    counts = confusion.among(np.arange(len(real.truth.labels)))
    both_ways = counts + counts.T
    np.fill_diagonal(both_ways, -1)
    return both_ways.argmax(axis=1)


def by_diagnose(truth: reopt.Truth, detections: reopt.Detections) -> tuple[list[int], np.ndarray]:
    """The images and boxes of the first suspects."""
    first = reopt.diagnose(truth, detections).label_mistakes[:FIRST]
    boxes = [(each.left, each.top, each.width, each.height) for each in first]
    return [truth.images.ids.index(each.image_id) for each in first], np.reshape(boxes, (-1, 4))


def by_score(truth: reopt.Truth, detections: reopt.Detections) -> tuple[list[int], np.ndarray]:
    """The same for the false boxes with the highest scores."""
    matches = match(truth, detections, areas=False)
    false = np.flatnonzero((matches.counted & ~matches.hit) & 1)
    first = false[np.argsort(-detections.score[false], kind="stable")[:FIRST]]
    return detections.image[first].tolist(), detections.xywh[first]


def share_spoiled(objects: reopt.Truth, image: list[int], xywh: np.ndarray) -> float:
    """How many of the first suspects lie on these objects at IoU 0.5. Each object counts once."""
    columns = {"label": np.zeros(len(image), int), "score": np.ones(len(image)), "row": np.arange(len(image))}
    suspects = reopt.Detections.grouped(
        image, images=objects.images, labels=objects.labels, xywh=xywh, **columns
    )
    nearest, overlap = nearest_objects(suspects, objects, same_label=False)
    return len(set(nearest[overlap >= 0.5].tolist())) / FIRST


def trials(real: RealSet, share: float, lookalikes: np.ndarray | None) -> np.ndarray:
    """The mean share for `diagnose` and for the score."""
    found = []
    for seed in SEEDS:
        truth, objects = spoiled(real.truth, share, seed, lookalikes)
        found.append(
            [share_spoiled(objects, *rank(truth, real.detections)) for rank in (by_diagnose, by_score)]
        )
    return np.mean(found, axis=0)


def measure(sets: list[RealSet]) -> str:
    cases = {
        "2.5% removed, 2.5% swapped": (0.05, False),
        "The same, swapped for lookalikes": (0.05, True),
        "5% removed, 5% swapped": (0.1, False),
    }
    rows = []
    for title, (share, alike) in cases.items():
        ours, score = np.transpose(
            [trials(each, share, lookalikes_of(each) if alike else None) for each in sets]
        )
        rows += [
            [f"**{title}**", *map("{:.0%}".format, ours)],
            ["by the detector's score", *map("{:.0%}".format, score)],
        ]
    return table([f"Spoiled labels among the first {FIRST}", *(each.name for each in sets)], rows)
