"""How scores moved between two scorings of the same boxes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reopt.data.detections import Detections
from reopt.data.ranking import ranks_in_image
from reopt.metrics.pairing import partners
from reopt.support.arrays import Floats, Ints

BEST_ROWS = 100


@dataclass(frozen=True)
class Movement:
    """Nies's statistics: the change in score, over the rows among each image's best 100 afterwards."""

    rows: int
    mean: float
    maximum: float
    minimum: float
    deviation: float

    @classmethod
    def of(cls, change: Floats) -> Self:
        """From each row's change."""
        return cls(len(change), *(float(of(change)) for of in (np.mean, np.max, np.min, np.std)))


def movement(before: Detections, after: Detections) -> Movement | None:
    """None where no boxes of the two, which must have the same images, pair up."""
    old, new = moved_rows(after, partners(before, after))
    return Movement.of(after.score[new] - before.score[old]) if len(new) else None


def moved_rows(after: Detections, partner: Ints) -> tuple[Ints, Ints]:
    """The rows that `movement` counts, before and after."""
    new = np.flatnonzero((partner >= 0) & (ranks_in_image(after, after.score) < BEST_ROWS))
    return partner[new], new
