"""Ground truth: the objects that people labelled."""

from dataclasses import dataclass
from typing import ClassVar

from reopt.arrays import Bools, Floats
from reopt.boxes import Boxes


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Truth(Boxes):
    """Labelled objects on a set of images. An image may have none."""

    area: Floats
    """Decides small, medium and large: the annotation's own area, or width × height."""
    crowd: Bools
    """Regions that any number of detections may match without counting."""
    difficult: Bools
    """Objects that the `voc07` protocol ignores."""

    COLUMNS: ClassVar[tuple[str, ...]] = (*Boxes.COLUMNS, "area", "crowd", "difficult")
