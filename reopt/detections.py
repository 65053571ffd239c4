"""A detector's output."""

from dataclasses import dataclass
from typing import Any, ClassVar

from reopt.arrays import Floats, Ints
from reopt.boxes import Boxes


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Detections(Boxes):
    """Scored boxes for any number of images, and what it takes to write each row back as it came."""

    score: Floats
    """float64."""
    row: Ints
    """int64 position of each row's record in the input. A box that gained a second label repeats it."""
    probabilities: Floats | None = None
    """float32 rows × labels, where the detector gives them."""
    source: Any = None
    """The input's format and records. Only readers and writers look inside."""

    COLUMNS: ClassVar[tuple[str, ...]] = (*Boxes.COLUMNS, "score", "row", "probabilities")
