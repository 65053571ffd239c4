"""The images that boxes belong to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reopt.arrays import Floats, Ints

ImageId = int | str


@dataclass(frozen=True, eq=False)
class Images:
    """Ids as their file gave them, with names and sizes where those are known."""

    ids: list[ImageId]
    file_names: list[str]
    """Empty text where unknown."""
    sizes: Floats
    """Images × (width, height) in pixels; NaN where unknown."""
    folder: Path | None = None
    """Where the pictures are, as `folder / file_name`."""

    @classmethod
    def of(cls, ids: list[ImageId]) -> "Images":
        """Images known by their ids alone."""
        return cls(ids, [""] * len(ids), np.full((len(ids), 2), np.nan))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_sizes(self) -> bool:
        """Whether every image's size is known."""
        return not np.isnan(self.sizes).any()

    def take(self, chosen: Ints) -> "Images":
        """The images at these positions."""
        at = chosen.tolist()
        return Images(
            [self.ids[i] for i in at], [self.file_names[i] for i in at], self.sizes[chosen], self.folder
        )
