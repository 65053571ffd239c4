"""From what users hand to a model to the rows that its pipelines take, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, permutations
from pathlib import PurePath

import numpy as np

from reopt.data.detections import Detections, concatenated
from reopt.data.joining.images import image_name
from reopt.data.joining.join import Joined, join, with_labels
from reopt.data.rules import Rules
from reopt.data.several import on_shared_images
from reopt.data.translation import phrase_positions
from reopt.methods.rules.applying import apply_rules
from reopt.methods.translating import on_records, report_dropped
from reopt.methods.update import cut, refuse_improbable
from reopt.methods.working_point import WorkingPoint
from reopt.model.detector import IMAGES_TO_TELL, Detector
from reopt.model.numbering import refuse_shifted
from reopt.model.parts import ModelParts
from reopt.support.errors import InputError, SettingError
from reopt.support.wording import counted

AnyDetections = Detections | Sequence[Detections] | Mapping[str, Detections]
"""One detector's output, or several detectors' in the order of the fit or by name."""

_SURE_LIKELIHOOD, _LIKELIHOOD_AN_IMAGE = 8.0, 0.2
_MOST_TO_PERMUTE = 6


def detector_names(given: AnyDetections) -> dict[str, Detections]:
    """Each detector's output under a name of its own: its key, or its file's name."""
    if isinstance(given, Mapping):
        return dict(given)
    parts = [given] if isinstance(given, Detections) else list(given)
    paths = [PurePath(part.origin.removesuffix(".gz")) for part in parts]
    # Ultralytics calls every run's file predictions.json, so the folder may have to tell them apart.
    for names in ([path.stem for path in paths], [f"{path.parent.name}/{path.stem}" for path in paths]):
        if len(set(names)) == len(parts):
            return dict(zip(names, parts, strict=True))
    return {f"detector {at + 1}": part for at, part in enumerate(parts)}


def in_fitted_order(detectors: Sequence[Detector], given: AnyDetections) -> list[Detections]:
    """One output for each detector. Names decide where they are those of the fit, and otherwise the order."""
    if isinstance(given, Detections) and len(detectors) == 1:
        return [given]
    named, wanted = detector_names(given), [detector.name for detector in detectors]
    if set(named) == set(wanted):
        return [named[name] for name in wanted]
    if len(named) != len(wanted) or isinstance(given, Mapping):
        raise SettingError(
            f"The model takes the output of {counted(len(wanted), 'detector')}, in this order or by these "
            f"names: {', '.join(wanted)}. It was given {', '.join(named) or 'none'}."
        )
    return list(named.values())


def check_outputs(detectors: Sequence[Detector], parts: Sequence[Detections]) -> None:
    """Raise if the outputs are plainly in another order, or of other detectors, or one is missing."""
    empty = [part.origin for part in parts if not len(part)]
    if empty and max(np.count_nonzero(np.diff(part.offsets)) for part in parts) >= IMAGES_TO_TELL:
        cure = "Run that detector on the same images, or fit a model without it."
        raise InputError(empty[0], f"has no box on any image, and the model relies on it. {cure}")
    if 1 < len(detectors) <= _MOST_TO_PERMUTE:
        table, places = (
            np.array([[each.likelihood(part) for part in parts] for each in detectors]),
            range(len(parts)),
        )
        best = max(permutations(places), key=lambda order: table[places, order].sum())
        gain = table[places, best].sum() - table.trace()
        if gain > max(_SURE_LIKELIHOOD, _LIKELIHOOD_AN_IMAGE * max(len(part.images) for part in parts)):
            raise InputError(
                " and ".join(part.origin for part in parts),
                "by their scores, these are in another order than the fit's "
                f"({', '.join(each.name for each in detectors)}). "
                f"Give them as {', then '.join(_place(parts, at) for at in best)}, or give --no-check.",
            )
    for detector, part in zip(detectors, parts, strict=True):
        detector.check(part)
        refuse_shifted(detector, part)


def _place(parts: Sequence[Detections], at: int) -> str:
    return parts[at].origin if len({part.origin for part in parts}) == len(parts) else f"number {at + 1}"


@dataclass(frozen=True)
class Input:
    """Detections on their way through a model."""

    parts: list[Detections]
    """Each detector's rows under its fitted labels, after the model's cut."""
    rows: Detections
    """What the pipelines take."""
    originals: list[Detections]
    joined: Joined | None = None
    """For a model of one detector and no map."""
    weak: Detections | None = None
    """Rows of such a model that are weaker than any in its fit. They stay as they are."""

    @classmethod
    def of(cls, model: ModelParts, given: Sequence[Detections], ignore_unknown: bool) -> "Input":
        """Join, cut and gather. `given` is in the order of the model's detectors."""
        if model.sources:
            return cls._gathered(model, given, ignore_unknown)
        joined = join(given[0], model.labels, ignore_unknown=ignore_unknown)
        if not (model.pipeline.method or model.working_point):
            return cls([], joined.detections, [joined.original], joined)
        part = _usable(model, joined.detections)
        weak = part.score < model.detectors[0].floor
        rows, rest = (part[~weak], part[weak]) if weak.any() else (part, None)
        return cls([part], rows, [joined.original], joined, rest)

    @classmethod
    def _gathered(cls, model: ModelParts, given: Sequence[Detections], ignore_unknown: bool) -> "Input":
        assert model.sources
        originals = [
            with_labels(part, each.labels, stated=False)
            for part, each in zip(given, model.detectors, strict=True)
        ]
        parts = on_shared_images(
            [_on_labels(model, at, part, ignore_unknown) for at, part in enumerate(originals)]
        )
        if not model.pipeline.method:
            return cls([], model.sources.gather(parts, first_rows(originals)), originals)
        parts = [_usable(model, part) for part in parts]
        familiar = [
            cut(part, min_score=each.floor) for part, each in zip(parts, model.detectors, strict=True)
        ]
        return cls(parts, model.sources.gather(familiar, first_rows(originals)), originals)

    def finished(
        self, model: ModelParts, changed: Detections, rules: Rules | None = None, ignore_unknown: bool = False
    ) -> Detections:
        """A pipeline's result at the model's working point, in the input's terms, ready to write or draw."""
        point = model.working_point or WorkingPoint()
        changed = point.calibrated(concatenated([changed, self.weak]) if self.weak else changed)
        changed = point.cut(apply_rules(changed, rules, ignore_unknown) if rules else changed)
        if self.joined:
            return self.joined.restore(changed)
        firsts = first_rows(self.originals)
        first, *others = {at for each in model.pipelines if each.pooling for at in each.pooling.detectors}
        if others:
            return replace(changed, extra={"detector": np.searchsorted(firsts, changed.row, "right") - 1})
        return on_records(self.originals[first], changed, firsts[first])


def first_rows(originals: Sequence[Detections]) -> list[int]:
    """Where each detector's `row` starts when they are counted on from one to the next."""
    return list(accumulate((int(each.row.max(initial=-1)) + 1 for each in originals[:-1]), initial=0))


def _on_labels(model: ModelParts, at: int, detections: Detections, ignore_unknown: bool) -> Detections:
    """The rows under the labels that the model knows of detector `at`. Others have no place in its output."""
    if detections.images.fractions:
        detections = join(detections, detections.labels, ignore_unknown=ignore_unknown).detections
    known, own = model.detectors[at].labels, detections.labels
    if own == known:
        return detections
    position = np.array(phrase_positions(own.names, known.names), np.int64)
    label = position[detections.label]
    if (label < 0).any():
        report_dropped(
            detections, [None if each < 0 else [each] for each in position], "the model", ignore_unknown
        )
    return replace(detections[label >= 0], labels=known, label=label[label >= 0], probabilities=None)


def _usable(model: ModelParts, detections: Detections) -> Detections:
    """The rows after the model's cut. Raises if they lack something that it relies on."""
    if not model.probabilities and detections.probabilities is not None:
        detections = replace(detections, probabilities=None)
    if not len(detections):
        probabilities = np.empty((0, len(detections.labels))) if model.probabilities else None
        return replace(detections, probabilities=probabilities)
    refuse_improbable(detections)
    if model.needs_sizes and not detections.images.has_sizes:
        unsized = np.flatnonzero(np.isnan(detections.images.sizes[:, 0]) & (np.diff(detections.offsets) > 0))
        if len(unsized):
            raise InputError(
                detections.origin,
                f"the model was fitted with image sizes, and those of {counted(len(unsized), 'image')} are "
                f"unknown, such as {image_name(detections.images, int(unsized[0]))!r}. Give --images "
                "with their "
                "pictures or a COCO file of them (to an adapter, `size`), or fit again with --no-sizes.",
            )
    if model.probabilities and detections.probabilities is None:
        raise InputError(
            detections.origin,
            "the model was fitted on full class probabilities, and these have one score a row. "
            "Give the probabilities (.npz), or fit again on detections of this kind.",
        )
    return cut(detections, model.top, model.min_score)
