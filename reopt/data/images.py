"""The images that boxes belong to."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError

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
    fractions: bool = False
    """Whether the boxes on an image of unknown size are fractions of it, and so cannot be used yet."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "sizes", np.asarray(self.sizes, np.float64))
        if len(self.file_names) != len(self.ids) or self.sizes.shape != (len(self.ids), 2):
            raise InputError("the images", f"need a file name and a size for each of {len(self.ids):,} ids.")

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

    def with_known_sizes(self) -> "Images":
        """The same, with NaN for a size of 0 or less, which tools write for one that they do not know."""
        known = ((self.sizes > 0) & np.isfinite(self.sizes)).all(axis=1, keepdims=True)
        return replace(self, sizes=np.where(known, self.sizes, np.nan))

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
        ids, names = [self.ids[i] for i in at], [self.file_names[i] for i in at]
        return replace(self, ids=ids, file_names=names, sizes=self.sizes[chosen])
