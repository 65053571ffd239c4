"""The images that boxes belong to."""

from dataclasses import dataclass
from functools import cached_property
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

    @cached_property
    def id_order(self) -> Ints:
        """Positions by rising id. Ids that are all digits sort as numbers, whether or not they are text."""
        keys: list = self.ids
        if not all(type(key) is int for key in keys):
            keys = list(map(str, keys))
            if all(key.isdecimal() for key in keys):
                keys = list(map(int, keys))
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)

    def take(self, chosen: Ints) -> "Images":
        """The images at these positions."""
        at = chosen.tolist()
        return Images(
            [self.ids[i] for i in at], [self.file_names[i] for i in at], self.sizes[chosen], self.folder
        )
