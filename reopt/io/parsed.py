"""What a format's reader hands over."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reopt.data.geometry import TOP_LEFT, Convention
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.data.truth import Coverage
from reopt.support.arrays import Floats, Ints


class Records(ABC):
    """An input's rows as they came. Its format's `rewrite` gets them back."""

    @abstractmethod
    def where(self, row: int) -> str:
        """How a message points at this row."""

    def other_columns(self) -> dict[str, list[Any]]:
        """The columns that mean nothing here, to be carried into another format."""
        return {}


@dataclass(frozen=True)
class ObjectsInFiles(Records):
    """The objects of a format with a file an image."""

    names: list[str]
    image: Ints

    def where(self, row: int) -> str:
        first = np.searchsorted(self.image, self.image[row])
        return f"{self.names[self.image[row]]}, object {row - first + 1}"


@dataclass(frozen=True, kw_only=True)
class Parsed:
    """Boxes in their file's order, not yet checked or joined."""

    images: Images
    image: Ints
    labels: Labels
    label: Ints
    xywh: Floats
    records: Records
    convention: Convention = TOP_LEFT
    """How the file wrote the boxes."""
    has_titles: bool = False
    """Whether other titles over the same numbers would give another convention."""
    fractions: bool = False
    """Whether `xywh` is in fractions of each image's size."""
    lists_images: bool = True
    """False if the input has no trace of an image without boxes."""
    score: Floats | None = None
    probabilities: Floats | None = None
    flags: dict[str, np.ndarray] = field(default_factory=dict)
    """Any of `area` (NaN where not given), `iscrowd`, `difficult`, `ignore` and `dont_care`."""
    coverage: Coverage | None = None
    pictures: Images | None = None
    """Those that lie with a folder of text files, which serve as `--images`."""

    def scale(self, sizes: Floats, image: Ints) -> Floats | float:
        """What turns boxes on these images into pixels. On an image of unknown size they stay fractions."""
        return np.tile(np.nan_to_num(sizes, nan=1), 2)[image] if self.fractions else 1.0


@dataclass(frozen=True)
class Source:
    """Where detections came from: the value of `Detections.source`."""

    format: str
    path: Path
    parsed: Parsed
    images: Images
    """`parsed.images` under the ids and names that the truth or `--images` gave them."""
    labels: Labels
    """`parsed.labels` with the names that the truth or `--labels` gave them."""

    def where(self, row: int) -> str:
        return self.parsed.records.where(row) if row < len(self.parsed.image) else f"row {row}"
