"""From a folder of pictures to `Detections`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.data.translation import Translation
from reopt.detect.found import Found
from reopt.io.folders import opened
from reopt.io.label_files import LabelsSpec, read_labels
from reopt.io.pictures import read_images
from reopt.io.tables.translation import is_translation, read_translation
from reopt.support.compiled import in_threads
from reopt.support.errors import InputError, MissingExtraError, SettingError
from reopt.support.files import AnyPath
from reopt.support.progress import progress


def detect_pictures(
    pictures: AnyPath,
    detector: str,
    *,
    weights: AnyPath | None = None,
    labels: LabelsSpec | Translation | None = None,
    batch_size: int = 4,
    device: str | None = None,
) -> Detections:
    """Run `fasterrcnn`, `detr` or `owlvit` on a folder of pictures, on one, or on those of a COCO file.

    Each picture keeps its best 100 boxes, however low their scores. It runs on a GPU if there is one.
    `owlvit` looks for the `labels`. If they are a map, its boxes have the map's words, up to 400 a picture.
    """
    if batch_size < 1:
        raise SettingError("The batch size must be 1 or more.")
    images, folder = _images(Path(pictures))
    asked = None if labels is None else _labels_or_map(labels)
    try:
        from reopt.detect.detectors import load_detector

        model = load_detector(detector, None if weights is None else Path(weights), asked, device)
    except ImportError:
        raise MissingExtraError("reopt detect", "detect") from None
    by_position: dict[int, Found] = {}
    with progress("Detecting", len(images)) as advance:
        for batch in _batches(images, batch_size):
            loaded = in_threads(_picture, [folder / images.file_names[i] for i in batch])
            by_position.update(zip(batch, model(loaded), strict=True))
            advance(len(batch))
    found = [by_position[position] for position in range(len(images))]
    return gathered(found, images, model.labels, f"the output of {detector}")


def gathered(found: list[Found], images: Images, labels: Labels, origin: str) -> Detections:
    """Each picture's boxes as one `Detections`."""
    score = np.concatenate([part.score for part in found]).astype(np.float64)
    probabilities = [part.probabilities for part in found if part.probabilities is not None]
    return Detections(
        images=images,
        labels=labels,
        offsets=np.cumsum([0, *(len(part.score) for part in found)]),
        xywh=np.concatenate([part.xywh for part in found]).astype(np.float64).round(2),
        label=np.concatenate([part.label for part in found]),
        score=score,
        row=np.arange(len(score)),
        probabilities=np.concatenate(probabilities) if probabilities else None,
        origin=origin,
    )


def _labels_or_map(given: LabelsSpec | Translation) -> Labels | Translation:
    if isinstance(given, Labels | Translation):
        return given
    return read_translation(given) if is_translation(given) else read_labels(given)


def _images(path: Path) -> tuple[Images, Path]:
    images = read_images(path)
    if images.folder is None:
        if not len(images):
            raise InputError(path, "lists no images. Give a folder of pictures.")
        for name in images.file_names:
            if not (path.parent / name).is_file():
                raise InputError(
                    path, f"lists {name!r}, which is not beside it. Give the folder of pictures."
                )
        return images, path.parent
    # COCO's tools expect 000139.jpg to be image 139.
    numbers = [int(key) for key in map(str, images.ids) if key.isdecimal() and len(key) < 16]
    return replace(images, ids=[*numbers]) if len(set(numbers)) == len(images) else images, images.folder


def _batches(images: Images, size: int) -> list[list[int]]:
    """Pictures of one size go together, since padding would make each one's boxes depend on the others."""
    alike = defaultdict(list)
    for position, shape in enumerate(images.sizes.tolist()):
        alike[tuple(shape)].append(position)
    return [group[first : first + size] for group in alike.values() for first in range(0, len(group), size)]


def _picture(path: Path) -> Image.Image:
    with opened(path) as picture:
        return ImageOps.exif_transpose(picture).convert("RGB")
