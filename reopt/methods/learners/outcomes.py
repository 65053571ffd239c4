"""What became of each row, as a learner's target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reopt.metrics import Matches
from reopt.support.arrays import Floats, Ints

_BANDS = 5


def class_weights(objects: Floats | Ints) -> Floats:
    """What a hit is worth for classes with this many objects.

    AP is a mean over classes, so a rare class's rows matter more. The root limits the noise.
    """
    return (objects + 5.0) ** -0.5


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Rows × bands of IoU thresholds, and a weight for each row."""

    hit: Floats
    counted: Floats
    """Both are shares of the band's thresholds. A box on a crowd does not count."""
    class_weight: Floats
    independence: Floats
    """1 / the number of images that show the row's scene."""

    @classmethod
    def of(cls, matches: Matches, rows: Ints, independence: Floats) -> "Outcomes":
        """The outcomes of these rows of the matched detections. `independence` is by image."""
        found, thresholds = matches.detections, len(matches.protocol.ious)
        bands = [sum(1 << bit for bit in band.tolist()) for band in np.array_split(range(thresholds), _BANDS)]
        masks = np.array([band for band in bands if band], np.uint16)
        hit, counted = (
            np.bitwise_count(outcome[rows, None] & masks) / np.bitwise_count(masks).astype(np.float32)
            for outcome in (matches.hit, matches.counted)
        )
        return cls(
            hit, counted, class_weights(matches.objects)[found.label[rows]], independence[found.image[rows]]
        )

    @cached_property
    def target(self) -> Floats:
        """For each row, the share of the thresholds that count at which it is a hit."""
        return self.hit.sum(axis=1, dtype=np.float64) / np.maximum(self.counted.sum(axis=1), 1e-9)

    @cached_property
    def hits(self) -> float:
        """How much there is to learn from. Copies of a scene count once."""
        return float(self.hit.mean(axis=1) @ self.independence)
