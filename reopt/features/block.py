"""What a block of features declares about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from reopt.features.profile import LabelProfile
from reopt.features.queries import Queries
from reopt.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Context:
    """What features draw on besides the image itself. A model stores it."""

    profile: LabelProfile
    affinities: Floats
    """float32 labels × labels × matrices, from `affinity`."""
    channels: tuple[str, ...] = ()
    """Where rows were pooled, a name for each source of evidence, such as a detector."""

    @property
    def matrices(self) -> int:
        """How many there are."""
        return self.affinities.shape[2]


Need = Literal["sizes", "probabilities", "matrices", "pooling"]

Wording = Callable[[Queries, Context, Mapping[str, float]], str]
"""From one query and its features by name to something that can be seen in the picture, or to ""."""


@dataclass(frozen=True, eq=False)
class Block:
    """Features that are computed together. Stored models depend on each one's name and definition."""

    step: str
    """The step of the ablation at which it comes in."""
    names: Callable[[Context], Sequence[str]]
    """Each is `topic: detail`. `explain` takes one topic away at a time."""
    compute: Callable[[Queries, Context], Floats]
    """Gives queries × names."""
    needs: Need | None = None
    wording: Mapping[str, Wording] = field(default_factory=dict)
    """How topics are put in words."""


def as_matrix(columns: Sequence[Floats]) -> Floats:
    """Features that were computed one by one, side by side."""
    return np.array(columns, np.float32).T
