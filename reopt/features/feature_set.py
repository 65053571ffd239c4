"""The list of blocks, and the choice of features that one learner reads."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reopt.features.agreement import AGREEMENT
from reopt.features.block import Block, Context, Need
from reopt.features.knowledge import KNOWLEDGE
from reopt.features.neighbours import NEIGHBOURS
from reopt.features.own_box import OWN_BOX
from reopt.features.place import PLACE
from reopt.features.probabilities import PROBABILITIES
from reopt.features.queries import Queries
from reopt.features.sides import EDGES, VOTES
from reopt.support.arrays import Floats, Ints

SCORING_BLOCKS = (OWN_BOX, PLACE, PROBABILITIES, NEIGHBOURS, AGREEMENT, KNOWLEDGE)
MOVING_BLOCKS = (VOTES, EDGES)
"""What moving boxes reads besides."""


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Features by name, in the order in which a learner reads them."""

    names: tuple[str, ...]
    context: Context

    def __post_init__(self) -> None:
        if unknown := set(self.names).difference(self._computed):
            raise ValueError(f"it reads an unknown feature, {min(unknown)!r}")

    @classmethod
    def of(cls, blocks: Collection[Block], context: Context, available: Collection[Need]) -> "FeatureSet":
        """The features of those blocks that have what they need."""
        usable = (block for block in blocks if block.needs is None or block.needs in available)
        return cls(tuple(name for block in usable for name in block.names(context)), context)

    def __reduce__(self) -> tuple[type, tuple[tuple[str, ...], Context]]:
        return FeatureSet, (self.names, self.context)  # Blocks are code, and are looked up again.

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def blocks(self) -> list[Block]:
        """Those that have to be computed."""
        wanted = set(self.names)
        return [
            each for each in SCORING_BLOCKS + MOVING_BLOCKS if wanted.intersection(each.names(self.context))
        ]

    @property
    def needs(self) -> set[Need]:
        """What the input must bring."""
        return {block.needs for block in self.blocks if block.needs}

    def compute(self, queries: Queries) -> Floats:
        """float32 queries × names."""
        out = np.empty((len(queries), len(self._computed)), np.float32)
        np.concatenate([block.compute(queries, self.context) for block in self.blocks], axis=1, out=out)
        return out if self._order is None else out.take(self._order, axis=1)

    @cached_property
    def _computed(self) -> tuple[str, ...]:
        return tuple(name for block in self.blocks for name in block.names(self.context))

    @cached_property
    def _order(self) -> Ints | None:
        return None if self.names == self._computed else np.array(list(map(self._computed.index, self.names)))
