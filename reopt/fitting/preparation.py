"""From a user's truth and detections to rows that a fit can use."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.classes import class_positions, extended
from reopt.data.joining.images import match_images
from reopt.data.joining.join import detector_labels, join
from reopt.data.labels import Labels, Numbering
from reopt.data.translation import Translation
from reopt.data.truth import Truth
from reopt.fitting.settings import Settings
from reopt.methods.pooling.sources import Sources
from reopt.methods.translating import refuse_unnamed, report_dropped, targets_of
from reopt.methods.update import cut, refuse_improbable
from reopt.metrics import GivenGroups, Protocol, find_groups
from reopt.model.detector import Detector
from reopt.model.inputs import AnyDetections, detector_names, first_rows
from reopt.support.arrays import Ints
from reopt.support.errors import InputError, SettingError
from reopt.support.limits import MAX_LABELS_TO_FIT, refuse_over

log = logging.getLogger(__name__)

MAX_DETECTORS = 16


@dataclass(frozen=True, eq=False)
class Prepared:
    """The inputs of a fit, checked and joined."""

    truth: Truth
    """Its labels start with the model's, so that positions agree."""
    rows: Detections
    """What a pipeline takes, on the truth's images and the model's labels."""
    detectors: tuple[Detector, ...]
    sources: Sources | None
    originals: list[Detections]
    """Each detector's output as it came, with names for its classes and the truth's image sizes."""
    groups: Ints
    """Each image's scene."""
    settings: Settings
    """With what depends on the input settled."""
    uncut: Detections
    """`rows` before the settings' cut."""
    translation: Translation | None


def prepare(
    truth: Truth,
    detections: AnyDetections,
    settings: Settings,
    translation: Translation | None = None,
    groups: GivenGroups = None,
    ignore_unknown: bool = False,
) -> Prepared:
    """Every mistake in the input shows here, before any long work."""
    named = detector_names(detections)
    if not 1 <= len(named) <= MAX_DETECTORS:
        raise SettingError(f"A fit takes the output of 1 to {MAX_DETECTORS} detectors, and got {len(named)}.")
    if len(named) > 1 and settings.method == "paper":
        raise SettingError("--method paper takes one detector. Leave it out to fuse several.")
    protocol = Protocol.for_truth(truth, settings.protocol).name
    if translation:
        originals, own, targets = zip(
            *(_translated(truth, each, translation, ignore_unknown) for each in named.values()), strict=True
        )
    else:
        originals, own, targets = zip(
            *(_by_name(truth, each, ignore_unknown) for each in named.values()), strict=True
        )
    joins = [
        join(original, labels, truth.images, ignore_unknown=ignore_unknown)
        for original, labels in zip(originals, own, strict=True)
    ]
    for joined in joins:
        refuse_improbable(joined.detections)
        if len(joins) > 1 and not len(joined.detections):
            raise InputError(joined.original.origin, "has no box on the truth's images. Fit without it.")
        if joined.aside:
            log.info("%s: %s", joined.original.origin, joined.aside)

    in_truth = sorted({target for its in targets for each in its for target in each})
    refuse_over(
        MAX_LABELS_TO_FIT, len(in_truth), "classes", truth.origin, "Fit on the classes that you need."
    )
    if not np.isin(truth.label[~truth.crowd], in_truth).any():
        raise InputError(
            truth.origin, "has no objects of the detector's classes to learn from. Check --labels."
        )
    labels = _output_labels(truth, in_truth, own, translation)
    uncut = [joined.detections for joined in joins]
    parts = [cut(part, settings.top, settings.min_score) for part in uncut]
    sources = None
    if translation or len(parts) > 1:
        place = {target: at for at, target in enumerate(in_truth)}
        sources = Sources.of(labels, own, [[[place[at] for at in each] for each in its] for its in targets])
    rows, all_rows = (
        sources.gather(each, first_rows(originals)) if sources else each[0] for each in (parts, uncut)
    )

    sized = [_with_sizes_of(truth, original) for original in originals]
    sizes = settings.sizes and truth.images.has_sizes
    if sizes and any(np.isnan(each.images.sizes[np.diff(each.offsets) > 0]).any() for each in sized):
        log.info("The unlabelled images have no sizes, so the model does without. Give --images to use them.")
        sizes = False
    truth = _labels_first(truth, in_truth, labels)
    return Prepared(
        truth,
        rows,
        tuple(map(Detector.of, named, parts)),
        sources,
        sized,
        find_groups(truth, [replace(rows, labels=truth.labels, probabilities=None)], groups),
        replace(settings, protocol=protocol, sizes=sizes),
        all_rows,
        translation,
    )


def _by_name(
    truth: Truth, detections: Detections, ignore_unknown: bool
) -> tuple[Detections, Labels, list[list[int]]]:
    """The named detections, the classes that they share with the truth, and each one's place in the truth."""
    original = join(detections, truth.labels, truth.images, ignore_unknown=ignore_unknown).original
    own = detector_labels(detections, truth.labels)
    in_truth = class_positions(own, truth.labels)
    shared = [at for at in np.argsort(in_truth, kind="stable").tolist() if in_truth[at] >= 0]
    return original, own.take(shared), [[int(in_truth[at])] for at in shared]


def _translated(
    truth: Truth, detections: Detections, translation: Translation, ignore_unknown: bool
) -> tuple[Detections, Labels, list[list[int]]]:
    """The same through a map. The map's other words count too, since later output may have them."""
    refuse_unnamed(detections)
    own = detections.labels
    if own.numbering is not Numbering.LISTED:
        others = class_positions(Labels.of(translation.sources), own) < 0
        own = extended(own, tuple(name for name, new in zip(translation.sources, others, strict=True) if new))
    targets = targets_of(own, translation, truth.labels, ignore_unknown)
    report_dropped(detections, targets, translation.origin, ignore_unknown)
    return detections, replace(own, numbering=Numbering.LISTED), [its or [] for its in targets]


def _output_labels(
    truth: Truth, in_truth: list[int], own: Sequence[Labels], translation: Translation | None
) -> Labels:
    """The first detector's names and ids if it has all the classes, or else the map's or the truth's."""
    wanted = truth.labels.take(in_truth)
    for labels in ([translation.targets] if translation.numbered else []) if translation else own:
        if (found := class_positions(wanted, labels)).min() >= 0:
            return labels.take(found.tolist())
    return wanted


def _labels_first(truth: Truth, in_truth: list[int], labels: Labels) -> Truth:
    order = in_truth + sorted(set(range(len(truth.labels))) - set(in_truth))
    reordered = truth.labels.take(order)
    names = labels.names + reordered.names[len(labels) :]
    return replace(truth, labels=replace(reordered, names=names), label=np.argsort(order)[truth.label])


def _with_sizes_of(truth: Truth, detections: Detections) -> Detections:
    own = detections.images
    found = match_images(own, truth.images, detections.origin)
    sizes = np.where((found >= 0)[:, None] & (not own.fractions), truth.images.sizes[found], own.sizes)
    return replace(detections, images=replace(own, sizes=sizes))
