"""The part of the confusion matrix that has something to say, and its worst pairs."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reopt.diagnosis.diagnosis import Diagnosis
from reopt.metrics.errors import Confusion
from reopt.report.strengths import clustered
from reopt.support.arrays import Ints

_SHOWN_WHOLE, _SHOWN_OF_MORE, _PAIRS, _PAIRS_A_LABEL = 20, 16, 12, 3


class Row(NamedTuple):
    """One label that has objects. Its cells are shares of them."""

    name: str
    cells: list[float]
    elsewhere: float
    """Taken for a class that is not shown."""
    not_found: float


@dataclass(frozen=True)
class Confusions:
    """Classes that are confused stand side by side."""

    threshold: float
    columns: list[str]
    rows: list[Row]
    partial: bool
    """Whether classes were left out."""
    pairs: list[tuple[str, str, int, float]]
    """A label, what it was taken for, how often, and the share of its objects that this is."""


def confusion_part(diagnosis: Diagnosis) -> Confusions | None:
    """None where no class is taken for another."""
    confusion, objects, names = (
        diagnosis.confusion,
        diagnosis.matches.objects,
        diagnosis.matches.truth.labels.names,
    )
    if not len(confusion.count):
        return None
    in_use = np.union1d(np.flatnonzero(objects), confusion.taken_for)
    shown = in_use if len(in_use) <= _SHOWN_WHOLE else _in_worst_pairs(confusion)
    shown = shown[clustered(confusion.among(shown) / np.maximum(objects[shown, None], 1))]
    rows = []
    for label, cells in zip(shown, confusion.among(shown), strict=True):
        if total := objects[label]:
            not_found = confusion.not_found[label]
            elsewhere = total - cells.sum() - not_found
            rows.append(Row(names[label], (cells / total).tolist(), elsewhere / total, not_found / total))
    shares = (confusion.count / objects[confusion.label]).tolist()
    pairs = [(*pair, share) for pair, share in zip(diagnosis.confusions[:_PAIRS], shares, strict=False)]
    return Confusions(confusion.threshold, [names[at] for at in shown], rows, len(shown) < len(in_use), pairs)


def _in_worst_pairs(confusion: Confusion) -> Ints:
    """Only a few pairs of each label count, or a common one would fill the matrix."""
    chosen: set[int] = set()
    pairs: Counter[int] = Counter()
    for label, other in zip(confusion.label.tolist(), confusion.taken_for.tolist(), strict=True):
        pairs[label] += 1
        if pairs[label] <= _PAIRS_A_LABEL and len(chosen | {label, other}) <= _SHOWN_OF_MORE:
            chosen |= {label, other}
    return np.array(sorted(chosen))
