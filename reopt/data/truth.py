"""Ground truth: the objects that people labelled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.images import ImageId
from reopt.support.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Coverage:
    """Which classes were looked for in each image, where not all were, as in LVIS.

    Images and classes go by their ids, so this holds for any selection or order of them.
    A class with an object in an image was looked for there.
    """

    absent: Mapping[ImageId, frozenset[int]]
    """Classes that were looked for and are not there."""
    incomplete: Mapping[ImageId, frozenset[int]]
    """Classes of which only some objects were labelled."""
    frequency: Mapping[int, str] = field(default_factory=dict)
    """LVIS's `r`, `c` or `f` for each class: rare, common or frequent."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Truth(Boxes):
    """Labelled objects on a set of images. An image may have none."""

    area: Floats
    """Decides small, medium and large: the annotation's own area, or width × height."""
    crowd: Bools
    """Regions that any number of detections may match without counting."""
    difficult: Bools
    """Objects that the `voc07` protocol ignores."""
    coverage: Coverage | None = None
    """None where every class was labelled in every image."""

    COLUMNS: ClassVar[dict[str, type]] = Boxes.COLUMNS | {
        "area": np.float64,
        "crowd": bool,
        "difficult": bool,
    }

    def without_dont_care(self) -> "Truth":
        """Without KITTI's regions, which stand once for each class and are no objects."""
        return self[~self.extra["dont_care"]] if "dont_care" in self.extra else self
