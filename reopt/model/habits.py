"""What gives a detector away whatever the scene: how it suppresses boxes, and how sure it gets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reopt.data.detections import Detections
from reopt.data.overlap import paired_iou, pairs_in_images
from reopt.methods.update import cut
from reopt.support.odds import logit, sigmoid

_IMAGES, _ROWS_AN_IMAGE = 200, 60
_COMMON, _TIMES_RARER, _ENOUGH_ROWS = 0.03, 15, 25
_DUPLICATE_IOUS = (0.4, 0.6, 0.8)
_CONFIDENT, _ENOUGH_CONFIDENT = 0.5, 50
_CEILING_GAP, _TIMES_AS_SPREAD = 3.0, 1.6


@dataclass(frozen=True)
class Habits:
    """Measured on a sample of images, on their best rows."""

    rows: int
    labels: int
    """How many different ones those rows have."""
    repeated: float
    """The share of rows whose very box is also there, stronger, under another label."""
    duplicates: tuple[float, float, float]
    """The shares that overlap a stronger box of their label by more than each of `_DUPLICATE_IOUS`."""
    confident: int
    median: float
    ceiling: float
    """The 50th and 98th percentile of the confident rows' log-odds."""
    scored: bool
    """False where all scores are equal."""
    rows_by_label: tuple[int, ...]
    """Of all images. A model may lack them."""

    @classmethod
    def of(cls, detections: Detections) -> "Habits":
        """Of detections that have at least one row."""
        busy = np.flatnonzero(np.diff(detections.offsets))
        sample = cut(detections.take_images(busy[:: -(-len(busy) // _IMAGES)]), _ROWS_AN_IMAGE)
        row, other = pairs_in_images(sample, sample)
        stronger = (sample.score[other] > sample.score[row]) | (
            (sample.score[other] == sample.score[row]) & (other < row)
        )
        row, other = row[stronger], other[stronger]
        overlap, same = (
            paired_iou(sample.xywh[row], sample.xywh[other]),
            sample.label[row] == sample.label[other],
        )

        def share(pairs: np.ndarray) -> float:
            return len(np.unique(row[pairs])) / len(sample)

        loose, close, tight = (share(same & (overlap > least)) for least in _DUPLICATE_IOUS)
        confident = logit(detections.score[detections.score > _CONFIDENT])
        median, ceiling = np.percentile(confident, [50, 98]).tolist() if len(confident) else (0.0, 0.0)
        return cls(
            len(sample),
            len(np.unique(sample.label)),
            share(~same & (overlap > 0.9999)),
            (loose, close, tight),
            len(confident),
            median,
            ceiling,
            bool(np.ptp(detections.score) > 0),
            tuple(np.bincount(detections.label, minlength=len(detections.labels)).tolist()),
        )

    def differences(self, fitted: "Habits") -> Iterator[str]:
        """What plainly sets these apart from the habits that a model was fitted on."""
        if self.scored != fitted.scored:
            yield f"{'its boxes have' if self.scored else 'only those had'} scores that differ"
            return
        if (
            self.scored
            and min(self.labels, fitted.labels) > 2
            and self._apart(self.repeated, fitted, fitted.repeated)
        ):
            yield (
                f"{self.repeated:.0%} of its boxes are repeated under another label, against "
                f"{fitted.repeated:.0%}"
            )
        for least, own, its in zip(_DUPLICATE_IOUS, self.duplicates, fitted.duplicates, strict=True):
            if self.scored and self._apart(own, fitted, its):
                yield (
                    f"{own:.0%} of its boxes overlap a stronger one of their label by {least}, against "
                    f"{its:.0%}"
                )
                break
        # In hard scenes a detector's ceiling falls less than its median does.
        lower, higher = sorted((self, fitted), key=lambda habits: habits.ceiling)
        if (
            min(self.confident, fitted.confident) >= _ENOUGH_CONFIDENT
            and higher.ceiling - lower.ceiling > _CEILING_GAP
            and higher.ceiling - higher.median > _TIMES_AS_SPREAD * (lower.ceiling - lower.median)
        ):
            own, its = sigmoid(np.array([self.ceiling, fitted.ceiling]))
            yield f"its best scores reach {own:.4f}, against {its:.4f}"

    def _apart(self, own: float, fitted: "Habits", its: float) -> bool:
        """Whether something is common on one side and all but absent on the other, where it should show."""
        common, rare = max(own, its), min(own, its)
        return (
            common > max(_COMMON, _TIMES_RARER * rare) and common * min(self.rows, fitted.rows) > _ENOUGH_ROWS
        )
