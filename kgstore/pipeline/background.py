"""Counts from background images, kept apart from the labelled images that they are to score."""

import logging
from collections.abc import Hashable, Sequence

import numpy as np

from kgstore.knowledge.counts import Counts
from kgstore.knowledge.names import LabelMap
from reopt.data.joining.images import picture_stem
from reopt.data.truth import Truth
from reopt.support.arrays import Bools, Ints

log = logging.getLogger(__name__)

_MIXERS = np.array([1_000_003, 10_007, 101, 1])


class Background:
    """Any number of datasets, or without one the truth itself."""

    def __init__(self, truth: Truth, datasets: Sequence[Truth], mapping: LabelMap | None) -> None:
        self._mapping = mapping
        self._datasets = [(each, twins(each, truth)) for each in datasets] or [
            (truth, np.arange(len(truth.images)))
        ]
        for dataset, twin in self._datasets[: len(datasets)]:
            if shared := np.count_nonzero(twin >= 0):
                log.info(
                    "%s images of %s seem to be in the truth too. "
                    "Each is left out of the knowledge that scores it.",
                    f"{shared:,}",
                    dataset.origin,
                )
        self.whole = Counts.joined([Counts.of(dataset) for dataset, _ in self._datasets], mapping)

    def counts(self, training: Bools) -> Counts:
        """The counts without the truth's unmarked images: `whole` itself where that leaves nothing out."""
        allowed = [np.append(training, True)[twin] for _, twin in self._datasets]
        if all(images.all() for images in allowed):
            return self.whole
        parts = [
            Counts.of(dataset.take_rows(images[dataset.image]))
            for (dataset, _), images in zip(self._datasets, allowed, strict=True)
        ]
        return Counts.joined(parts, self._mapping, quiet=True)


def twins(dataset: Truth, truth: Truth) -> Ints:
    """For each image of `dataset`, the truth's image that it may be, or -1.

    The same name counts, or without names the same id, and so do the same boxes under another name. A false
    match costs a little knowledge, while a missed one would flatter the result.
    """
    named = all(dataset.images.file_names) and all(truth.images.file_names)
    (names, contents), (its_names, its_contents) = _keys(truth, named), _keys(dataset, named)
    by_name = {name: at for at, name in enumerate(names)}
    by_content = {content: at for at, content in enumerate(contents) if content[0] > 1}
    found = (
        by_content.get(content, by_name.get(name, -1))
        for name, content in zip(its_names, its_contents, strict=True)
    )
    return np.fromiter(found, np.int64)


def _keys(truth: Truth, named: bool) -> tuple[list[Hashable], list[tuple[int, float]]]:
    images = truth.images
    names = map(picture_stem, images.file_names) if named else map(str, images.ids)
    mixed = (np.round(truth.xywh * 1000) @ _MIXERS) % 2**40
    contents = zip(
        np.diff(truth.offsets).tolist(), np.bincount(truth.image, mixed, len(images)).tolist(), strict=True
    )
    return [name.lstrip("0") for name in names], list(contents)
