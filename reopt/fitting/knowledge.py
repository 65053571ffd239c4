"""S for each set of training images. A matrix that was counted from an image flatters that image's scores."""

import logging
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reopt.data.joining.images import picture_stem
from reopt.data.labels import Labels
from reopt.data.similarity import Similarity
from reopt.data.truth import Truth
from reopt.fitting.leaks import knows_these_images, recipe_of
from reopt.support.arrays import Bools, Ints
from reopt.support.wording import counted

log = logging.getLogger(__name__)

_MIXERS = np.array([1_000_003, 10_007, 101, 1])

Count = Callable[[tuple[Truth, ...]], Similarity]
"""Makes a matrix from labelled images."""


@dataclass(frozen=True)
class _Recounted:
    """A given matrix that was counted from the truth itself."""

    name: str
    count: Callable[[Truth], Similarity]


class Knowledge:
    """Call it with a mask of the truth's images, for matrices that draw on none of the others.

    A matrix is given as it is, or as a way to count it from the `background`, or without one from the truth.
    Where nothing had to be left out, it is the same object each time.
    """

    def __init__(
        self,
        truth: Truth,
        labels: Labels,
        matrices: Sequence[Similarity | Count],
        background: Sequence[Truth] = (),
    ) -> None:
        self._truth, self._labels = truth, labels.names
        given = [each.name for each in matrices if isinstance(each, Similarity)]
        self._matrices: list[Similarity | Count | _Recounted] = []
        for at, each in enumerate(matrices):
            if not isinstance(each, Similarity):
                self._matrices.append(each)
            elif checked := self._checked(
                replace(each, name=f"{each.name}-{at + 1}") if given.count(each.name) > 1 else each
            ):
                self._matrices.append(checked)
        self._datasets = [(each, same_images(each, truth)) for each in background]
        for dataset, in_truth in self._datasets:
            if shared := np.count_nonzero(in_truth >= 0):
                log.info(
                    "%s has %s that the truth seems to have too. Each is left out of the knowledge that "
                    "scores it.",
                    dataset.origin,
                    counted(shared, "image"),
                )
        self._datasets = self._datasets or [(truth, np.arange(len(truth.images)))]
        self._whole: dict[Count, Similarity] = {}

    def __len__(self) -> int:
        return len(self._matrices)

    def _checked(self, s: Similarity) -> Similarity | _Recounted | None:
        selected = self._selected(s)
        if count := recipe_of(s, self._truth):
            log.info(
                "%s was counted from the truth itself, so each fold gets its own, from its training images.",
                s.name,
            )
            return _Recounted(s.name, count)
        if knows_these_images(selected, self._truth):
            log.warning(
                "%s is left out: it was counted from some of the truth's own images, and would flatter their "
                "scores. Export it from other images, such as the detector's training set.",
                s.name,
            )
            return None
        return selected

    def _selected(self, s: Similarity) -> Similarity:
        return s if s.labels == self._labels else s.select(self._labels)

    def __call__(self, training: Bools) -> tuple[Similarity, ...]:
        allowed = [np.append(training, True)[in_truth] for _, in_truth in self._datasets]
        whole = all(images.all() for images in allowed)
        datasets = tuple(
            dataset if images.all() else dataset[images[dataset.image]]
            for (dataset, _), images in zip(self._datasets, allowed, strict=True)
        )

        def made(matrix: Similarity | Count | _Recounted) -> Similarity:
            if isinstance(matrix, Similarity):
                return matrix
            if isinstance(matrix, _Recounted):
                return self._selected(
                    replace(matrix.count(self._truth[training[self._truth.image]]), name=matrix.name)
                )
            if whole and matrix not in self._whole:
                self._whole[matrix] = self._selected(matrix(datasets))
            return self._whole[matrix] if whole else self._selected(matrix(datasets))

        return tuple(map(made, self._matrices))


def same_images(dataset: Truth, truth: Truth) -> Ints:
    """For each image of `dataset`, the truth's image that it may be, or -1.

    The same name counts, or without names the same id, and so do the same boxes under another name. A false
    match costs a little knowledge, while a missed one would flatter the result.
    """
    named = all(dataset.images.file_names) and all(truth.images.file_names)
    (names, contents), (its_names, its_contents) = _keys(truth, named), _keys(dataset, named)
    by_name = {name: at for at, name in enumerate(names)}
    by_content = {content: at for at, content in enumerate(contents) if content[0] > 1}
    pairs = zip(its_names, its_contents, strict=True)
    return np.fromiter((by_content.get(content, by_name.get(name, -1)) for name, content in pairs), np.int64)


def _keys(truth: Truth, named: bool) -> tuple[list[Hashable], list[tuple[int, float]]]:
    images = truth.images
    names = map(picture_stem, images.file_names) if named else map(str, images.ids)
    mixed = (np.round(truth.xywh * 1000) @ _MIXERS) % 2**40
    contents = zip(
        np.diff(truth.offsets).tolist(), np.bincount(truth.image, mixed, len(images)).tolist(), strict=True
    )
    return [name.lstrip("0") for name in names], list(contents)
