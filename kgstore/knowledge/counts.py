"""How often labels occur, alone and together."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgstore.db.runs import Import, View
from kgstore.knowledge.names import LabelMap, mapper
from kgstore.support.errors import ForeignDataError
from reopt.data.cooccurrence import count_pairs
from reopt.data.names import positions
from reopt.data.truth import Truth
from reopt.support.arrays import Ints
from reopt.support.errors import SettingError
from reopt.support.wording import counted, some

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Counts:
    """All that the frequency and hybrid sources need of one or more datasets."""

    labels: tuple[str, ...]
    instances: Ints
    """n(l): objects of each label."""
    pairs: Ints
    """n(l,m): pairs of objects in one image, as a symmetric matrix."""
    total: int
    """N: all objects."""
    images: int
    name: str = "the dataset"

    @classmethod
    def of(cls, truth: Truth, name: str | None = None, sample: int | None = None, seed: int = 0) -> "Counts":
        """Count every annotation, crowds too, on all images or on a random `sample` of them."""
        if sample is not None:
            if not 1 <= sample <= len(truth.images):
                raise SettingError(
                    f"--sample is {sample:,}. Give 1 to {len(truth.images):,}, which is all images."
                )
            chosen = np.random.default_rng(seed).choice(len(truth.images), sample, replace=False)
            truth = truth.take_images(np.sort(chosen))
        instances, pairs = count_pairs(truth)
        total = int(instances.sum())
        return cls(truth.labels.names, instances, pairs, total, len(truth.images), name or truth.origin)

    @classmethod
    def stored(cls, view: View, run: Import) -> "Counts":
        """An imported dataset's counts as the graph has them now, with any edits made in Cypher."""
        try:
            (found,) = view.read("export/dataset", run=run.id)
            starts, ends = (np.searchsorted(found["positions"], found[side]) for side in ("starts", "ends"))
            pairs = np.zeros((len(found["labels"]),) * 2, np.int64)
            np.add.at(pairs, (starts, ends), np.array(found["counts"], np.int64))
            pairs += pairs.T - np.diag(np.diag(pairs))
            instances = np.array(found["instances"], np.int64)
            return cls(
                tuple(found["labels"]), instances, pairs, int(found["total"]), int(found["images"]), run.name
            )
        except (TypeError, ValueError):
            raise ForeignDataError(
                f"The dataset {run.name!r} has no labels, or a count that is no number. Import it again."
            ) from None

    @classmethod
    def joined(
        cls, parts: Sequence["Counts"], mapping: LabelMap | None = None, quiet: bool = False
    ) -> "Counts":
        """Several datasets' counts, added. Labels join by name, `mapping` and synonyms; joins are logged."""
        labels: list[str] = []
        places = []
        for part in parts:
            found = positions(part.labels, labels, mapper(mapping), once=True)
            joins = [(label, labels[at]) for label, at in zip(part.labels, found, strict=True) if at >= 0]
            if joins and not quiet:
                differing = [f"{label} = {other}" for label, other in joins if label != other]
                spelled = f", with {some(differing, 40)}" if differing else ""
                log.info(
                    "%s shares %s with an earlier dataset, so their counts add%s.",
                    part.name,
                    counted(len(joins), "label"),
                    spelled,
                )
            for position in np.flatnonzero(np.array(found) < 0):
                found[position] = len(labels)
                labels.append(part.labels[position])
            places.append(found)
        instances, pairs = np.zeros(len(labels), np.int64), np.zeros((len(labels),) * 2, np.int64)
        for part, found in zip(parts, places, strict=True):
            instances[found] += part.instances
            pairs[np.ix_(found, found)] += part.pairs
        total, images = sum(part.total for part in parts), sum(part.images for part in parts)
        return cls(tuple(labels), instances, pairs, total, images, " + ".join(part.name for part in parts))

    def missing(self, labels: Sequence[str], mapping: LabelMap | None = None) -> list[str]:
        """Those of `labels` that these counts do not have."""
        found = positions(labels, self.labels, mapper(mapping))
        return [label for label, place in zip(labels, found, strict=True) if place < 0]

    def default_gamma(self) -> float:
        """The median count between different labels, lowered until no label loses its last edge."""
        between = self.pairs * ~np.eye(len(self.labels), dtype=bool)
        if not between.any():
            return 0.0
        strongest = between.max(axis=1)
        return float(min(np.median(between[between > 0]), strongest[strongest > 0].min() - 1))
