"""Which features a model uses, and how they become one matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.data.similarity import Similarity
from reopt.methods.learn.affinity import affinity
from reopt.methods.learn.geometry import Columns, Profile, geometry
from reopt.methods.learn.queries import Queries, logit
from reopt.methods.learn.surroundings import OVERLAP_NAMES, SUPPORT_NAMES, overlap, support
from reopt.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that it takes to describe a box. Stored models depend on each feature's definition and order."""

    profile: Profile
    matrices: tuple[Similarity, ...]
    sizes: bool
    probabilities: bool
    surroundings: bool = True

    @cached_property
    def affinities(self) -> Floats:
        """float32 labels × labels × matrices."""
        labels = len(self.profile.log_count)
        layers = [affinity(s) for s in self.matrices]
        return np.stack(layers, axis=2) if layers else np.zeros((labels, labels, 0), np.float32)

    def describe(self, detections: Detections, queries: Queries) -> Floats:
        """float32 queries × features. The first is the log-odds of the score."""
        blocks = [np.array(list(self._columns(detections, queries).values()), np.float32).T]
        if self.surroundings:
            blocks.append(overlap(detections, queries))
        if self.matrices:
            blocks.append(support(detections, queries, self.affinities))
        out = np.empty((len(queries), sum(block.shape[1] for block in blocks)), np.float32)
        return np.concatenate(blocks, axis=1, out=out)

    @cached_property
    def names(self) -> list[str]:
        """The features, in the order of `describe`."""
        none = np.empty(0, np.int64)
        rows = {"xywh": np.empty((0, 4)), "label": none, "score": np.empty(0), "row": none}
        nothing = Detections.grouped(
            none, images=Images.of([]), labels=Labels.of([]), probabilities=np.empty((0, 0)), **rows
        )
        return [
            *self._columns(nothing, Queries.own(nothing)),
            *(OVERLAP_NAMES if self.surroundings else ()),
            *(f"S{number}:{name}" for number in range(len(self.matrices)) for name in SUPPORT_NAMES),
        ]

    def _columns(self, detections: Detections, queries: Queries) -> Columns:
        columns = {"score:odds": logit(queries.score)} | geometry(
            detections, queries, self.profile, self.sizes
        )
        if self.probabilities and detections.probabilities is not None:
            others = detections.probabilities[queries.source]
            others[np.arange(len(queries)), queries.label] = 0
            total = others.sum(axis=1, dtype=np.float64) + queries.score
            columns |= {
                "doubt:any object": logit(np.minimum(total, 1)),
                "doubt:runner-up": logit(others.max(axis=1, initial=0).astype(np.float64)),
                "doubt:own share": logit(queries.score / (total + 1e-9)),
            }
        return columns
