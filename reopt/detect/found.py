"""What every detector gives."""

from dataclasses import dataclass

from reopt.support.arrays import Floats, Ints

BOXES_AN_IMAGE = 100


@dataclass(frozen=True)
class Found:
    """One picture's boxes."""

    xywh: Floats
    score: Floats
    label: Ints
    """Positions in the detector's labels."""
    probabilities: Floats | None = None
