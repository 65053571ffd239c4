"""The update's settings, and how it is applied to detections."""

import hashlib
import logging
import math
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache

import numpy as np

from reopt.data.columns import frozen
from reopt.data.detections import Detections
from reopt.data.joining.join import join
from reopt.data.labels import Labels, Numbering
from reopt.data.names import positions
from reopt.data.similarity import Similarity
from reopt.methods.update import kernels
from reopt.methods.update.cuts import cut, refuse_improbable
from reopt.methods.update.label_graph import LabelGraph, terms_that_matter
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import over_groups
from reopt.support.errors import InputError, SettingError

log = logging.getLogger(__name__)

_CELLS_WORTH_A_THREAD = 100_000


@dataclass(frozen=True, eq=False)
class Update:
    """Q ← (1 − ε) A Q S'ᵀ + ε P, for each image on its own.

    A joins each box to its `box_neighbors` nearest, and S' each label to its `label_neighbors` closest.
    `exact` takes the fixed point over all pairs instead. `top` and `min_score` cut each image before the
    update, `keep` and `threshold` after it. Each box takes its best label, unless `relabel` is off.
    """

    s: Similarity
    epsilon: float
    box_neighbors: int = 5
    label_neighbors: int = 5
    iterations: int = 10
    exact: bool = False
    top: int | None = None
    min_score: float | None = None
    keep: int | None = None
    threshold: float | None = None
    relabel: bool = True

    def __post_init__(self) -> None:
        if not 0 < self.epsilon < 2:
            raise SettingError(
                f"--epsilon is {self.epsilon}. It must lie between 0 and 2, or the update need not converge."
            )
        for name in ("box_neighbors", "label_neighbors", "iterations", "top", "keep"):
            if (count := getattr(self, name)) is not None and not (count >= 1 and count % 1 == 0):
                raise SettingError(
                    f"--{name.replace('_', '-')} is {count}. It must be a whole number, 1 or more."
                )
        for name in ("min_score", "threshold"):
            if (score := getattr(self, name)) is not None and not 0 <= score <= 1:
                raise SettingError(f"--{name.replace('_', '-')} is {score}. It must be a score from 0 to 1.")

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that decides the output."""
        settings = [getattr(self, field.name) for field in fields(self)[1:]]
        numbers = [math.nan if setting is None else float(setting) for setting in settings]
        return hashlib.sha256(ascii((self.s.labels, numbers)).encode() + self.s.values.tobytes()).hexdigest()

    def apply(self, detections: Detections) -> Detections:
        """Re-score detections whose scores run from 0 to 1 and whose labels are all in S.

        S is cut to `detections.labels`. Probabilities serve as P, and the result has none.
        """
        refuse_improbable(detections)
        detections = cut(detections, self.top, self.min_score)
        rows = self._run(detections, with_matrix=False)
        updated = replace(detections, label=frozen(rows.label), score=frozen(rows.score), probabilities=None)
        return cut(updated, self.keep, self.threshold)

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections:
        """Re-score detections as they were read, ready to be written back. Their classes need names.

        Rows of classes that S lacks are an error, or with `ignore_unknown` stay as they are.
        """
        if len(detections) and not detections.labels.named:
            raise InputError(
                detections.origin,
                "its classes are numbers, and S has names. Name them with --labels: "
                "a COCO file, a YAML file, a list of names, or coco, coco80, voc or cityscapes.",
            )
        if detections.probabilities is not None and not ignore_unknown:
            self._graph(detections.labels.names)  # Every column is in use, so S must have it.
        listed = detections.labels.numbering is Numbering.LISTED
        labels = _shared_labels(detections.labels, self.s.labels) if listed else Labels.of(self.s.labels)
        joined = join(detections, labels, ignore_unknown=ignore_unknown, owner="S")
        if joined.aside:
            log.info("%s", joined.aside)
        return joined.restore(self.apply(joined.detections))

    def matrix(self, detections: Detections) -> Floats:
        """Q as float32 rows × labels, with no cuts. Rows that share a box get the same values."""
        refuse_improbable(detections)
        return self._run(detections, with_matrix=True).q

    @cached_property
    def _graphs(self) -> dict[tuple[str, ...], LabelGraph]:
        return {}

    def _graph(self, labels: tuple[str, ...]) -> LabelGraph:
        graph = self._graphs.get(labels)
        if graph is None:
            s = self.s if labels == self.s.labels else self.s.select(labels)
            graph = LabelGraph(s, self.epsilon, None if self.exact else self.label_neighbors)
            self._graphs.clear()
            self._graphs[labels] = graph
        return graph

    def _run(self, detections: Detections, with_matrix: bool) -> kernels.Rows:
        graph, count, given = self._graph(detections.labels.names), len(detections), detections.probabilities
        rows = kernels.Rows(
            detections.xywh,
            frozen(np.empty((count, 0), np.float32)) if given is None else given,
            detections.label.copy(),
            detections.score.copy(),
            np.empty((count, len(graph.own) * with_matrix), np.float32),
        )
        (self._solve if self.exact else self._iterate)(graph, detections.offsets, rows)
        for values in (rows.score, rows.q) if with_matrix else (rows.score,):
            if self.epsilon > 1:  # Clipping alone would tie the best scores.
                values *= (2 - self.epsilon) / self.epsilon
                values += (self.epsilon - 1) / self.epsilon
            np.minimum(np.maximum(values, 0, out=values), 1, out=values)  # Rounding can overstep by a hair.
        return rows

    def _iterate(self, graph: LabelGraph, offsets: Ints, rows: kernels.Rows) -> None:
        steps = int(min(self.iterations, terms_that_matter(1 - self.epsilon)))
        neighbors = int(min(self.box_neighbors, len(rows.score)))
        settings = (rows, graph.k_transposed, graph.own, neighbors, steps, bool(self.relabel))
        fewest_rows = _CELLS_WORTH_A_THREAD // (len(graph.own) + 1) + 1
        over_groups(
            lambda first, stop: kernels.iterate(offsets[first : stop + 1], *settings), offsets, fewest_rows
        )

    def _solve(self, graph: LabelGraph, offsets: Ints, rows: kernels.Rows) -> None:
        def solve_alike(images: Ints, boxes: int) -> None:
            settings = (rows, *graph.fixed_point(boxes), graph.own, bool(self.relabel))
            spans = np.arange(len(images) + 1) * boxes
            over_groups(lambda first, stop: kernels.solve(offsets, images[first:stop], *settings), spans)

        counts = kernels.count_boxes(offsets, rows)
        for boxes in np.unique(counts[counts > 0]).tolist():
            solve_alike(np.flatnonzero(counts == boxes), boxes)


@lru_cache(maxsize=16)
def _shared_labels(own: Labels, in_s: tuple[str, ...]) -> Labels:
    """The detector's labels that S has, in the detector's order."""
    shared = [at for at, found in enumerate(positions(own.names, in_s)) if found >= 0]
    if len(shared) == len(own):
        return own
    return Labels(tuple(own.names[at] for at in shared), tuple(own.ids[at] for at in shared))
