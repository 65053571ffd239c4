"""A model fitted on several labels a box and applied to one, and the other way round."""

from dataclasses import replace

import numpy as np

import reopt
from benchmarks.accuracy.sets import RealSet, gain, table
from reopt.methods.update import cut
from reopt.metrics import signed

_LEAST_SCORE, _MOST_ROWS = 0.001, 300


def several_labels(found: reopt.Detections) -> reopt.Detections:
    """A row for each likely label of each box, with the limits of `yolo val`."""
    if found.probabilities is None:
        return found
    row, label = np.nonzero(found.probabilities > _LEAST_SCORE)
    columns = {"label": label, "score": found.probabilities[row, label], "row": np.arange(len(row))}
    return cut(replace(found[row], probabilities=None, **columns), _MOST_ROWS)


def one_label(found: reopt.Detections) -> reopt.Detections:
    order = np.argsort(-found.score, kind="stable")
    best = np.unique(np.column_stack([found.image, found.xywh])[order], axis=0, return_index=True)[1]
    return replace(found[np.sort(order[best])], probabilities=None)


def gains(real: RealSet) -> np.ndarray:
    """Fitted kind × applied kind. Each half of the images is fitted on in turn."""
    kinds = [replace(real, detections=kind(real.detections)) for kind in (several_labels, one_label)]
    halves = np.array_split(np.random.default_rng(0).permutation(len(real.truth.images)), 2)
    found = np.zeros((2, 2))
    for given, other in (halves, halves[::-1]):
        for at, fitted in enumerate(kinds):
            model = reopt.fit(*fitted.on(given), guard=False).model
            applied = [each.on(other) for each in kinds]
            found[at] += [gain(truth, its, model.rescore(its, check=False)) / 2 for truth, its in applied]
    return found


def measure(sets: list[RealSet]) -> str:
    sets = [each for each in sets if each.name in ("DETR", "OWL-ViT")]
    titles = [f"{fitted} → {applied}" for fitted in ("several", "one") for applied in ("several", "one")]
    columns = [map(signed, gains(each).ravel()) for each in sets]
    header = ["Labels a box: fitted → applied", *(each.name for each in sets)]
    return table(header, zip(titles, *columns, strict=True))
