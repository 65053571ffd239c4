"""From a path in any format to checked `Truth` and `Detections`."""

from dataclasses import replace
from pathlib import Path

from reopt.data.detections import Detections
from reopt.data.labels import Labels
from reopt.data.truth import Truth
from reopt.io.label_files import LabelsSpec, read_labels
from reopt.io.parsed import Parsed
from reopt.io.pictures import ImagesSpec, read_images
from reopt.io.registry import recognise, suffix_of
from reopt.io.resolving.detections import as_detections
from reopt.io.resolving.truth import among, as_truth
from reopt.io.tables.open_images import with_class_names
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, within_memory

_ORDER = "The truth goes first, then the detections."


def read_truth(path: AnyPath, labels: LabelsSpec | None = None, images: ImagesSpec | None = None) -> Truth:
    """Read ground truth in any format. `labels` serves a file that does not list its own classes.

    YOLO boxes whose pictures cannot be found stay fractions, on images of size 1 × 1.
    """
    return _Reader(labels, images).truth(Path(path), "truth")


def read_background(path: AnyPath, labels: LabelsSpec | None = None) -> Truth:
    """Read labelled images to take knowledge from: as `read_truth`, but a YOLO dataset's `train` split."""
    role = "background" if recognise(Path(path)).function("read_background") else "truth"
    return _Reader(labels, None).truth(Path(path), role)


def has_background(path: AnyPath) -> bool:
    """Whether this truth brings other images for `read_background`, as a YOLO dataset does."""
    ask = recognise(Path(path)).function("has_background")
    return bool(ask and ask(Path(path)))


def read_detections(
    path: AnyPath, labels: LabelsSpec | None = None, images: ImagesSpec | None = None
) -> Detections:
    """Read a detector's output in any format. `labels` names its classes, and `images` gives sizes."""
    return _Reader(labels, images).detections(Path(path))


def read_pair(
    truth_path: AnyPath,
    detections_path: AnyPath,
    labels: LabelsSpec | None = None,
    images: ImagesSpec | None = None,
    *,
    other_vocabulary: bool = False,
) -> tuple[Truth, Detections]:
    """Read truth, and detections that are to be compared with it. `labels` names the detector's classes.

    `other_vocabulary` says that those are not the truth's, and will be translated.
    """
    reader, truth_path = _Reader(labels, images, other_vocabulary), Path(truth_path)
    first = reader.parse(truth_path, "truth")[1]
    with within_memory(truth_path):
        truth = as_truth(
            truth_path, first, None if other_vocabulary else reader.labels, reader.images, needs_pixels=True
        )
    detections = reader.detections(Path(detections_path), truth, first)
    if other_vocabulary:
        return truth, detections
    own, label = among(truth.labels, truth.label, detections.labels)
    return replace(truth, labels=own, label=label), detections


def read_against(
    truth: Truth,
    path: AnyPath,
    labels: LabelsSpec | None = None,
    images: ImagesSpec | None = None,
    *,
    other_vocabulary: bool = False,
) -> Detections:
    """Read detections with the truth's sizes and ids, and check that the two speak of the same things."""
    return _Reader(labels, images, other_vocabulary).detections(Path(path), truth)


class _Reader:
    """Reads inputs with what `--labels` and `--images` say."""

    def __init__(
        self, labels: LabelsSpec | None, images: ImagesSpec | None, other_vocabulary: bool = False
    ) -> None:
        self.other_vocabulary = other_vocabulary
        self.labels = None if labels is None else read_labels(labels)
        self.images = None if images is None else read_images(images)
        self.labels_file = None if labels is None or isinstance(labels, Labels) else Path(labels)

    def parse(self, path: Path, role: str, truth: Truth | None = None) -> tuple[str, Parsed]:
        found = recognise(path)
        if not (read := found.function(f"read_{role}")):
            raise InputError(path, f"is {found.title}, which holds no {role}. {_ORDER}")
        with within_memory(path):
            parsed = read(path, self.images if truth is None else truth.images)
        beside = [path] if truth is None else [path, Path(truth.origin)]
        return found.name, with_class_names(parsed, self.labels_file, beside)

    def truth(self, path: Path, role: str) -> Truth:
        with within_memory(path):
            return as_truth(path, self.parse(path, role)[1], self.labels, self.images)

    def detections(
        self, path: Path, truth: Truth | None = None, truth_as_parsed: Parsed | None = None
    ) -> Detections:
        form, parsed = self.parse(path, "detections", truth)
        if truth is not None and truth_as_parsed and _are_swapped(truth_as_parsed, parsed):
            raise InputError(truth.origin, f"holds detections. {_ORDER}")
        from_yaml = self.labels_file is not None and suffix_of(self.labels_file) in (".yaml", ".yml")
        with within_memory(path):
            return as_detections(
                path,
                form,
                parsed,
                self.labels,
                self.images,
                truth,
                from_yaml=from_yaml,
                same_classes=not self.other_vocabulary,
            )


def _are_swapped(first: Parsed, second: Parsed) -> bool:
    """Whether the second has no scores to speak of, and is more like truth than the first."""
    scored = [each.score is not None and bool((each.score != 1).any()) for each in (first, second)]
    listing = second.lists_images and second.score is None
    return len(second.image) > 0 and not scored[1] and scored[0] + listing > first.lists_images
