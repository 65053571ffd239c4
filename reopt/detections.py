"""A detector's output."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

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


def merged(parts: Sequence[Detections]) -> Detections:
    """The rows of detections that share images and labels. Within an image, earlier parts come first."""
    first = parts[0]
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("image", *first.COLUMNS)
        if all(getattr(part, name) is not None for part in parts)
    }
    return Detections.grouped(
        **columns, images=first.images, labels=first.labels, origin=first.origin, source=first.source
    )
