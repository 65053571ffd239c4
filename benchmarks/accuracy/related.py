"""Synthetic sets of related images, made from real ones, and how well `find_groups` finds them.

Each generator takes a truth and its joined detections, and uses all of their images. `plain` picks some.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from benchmarks.accuracy.sets import table
from reopt import Detections, Images, Truth, read_pair
from reopt.data.geometry import from_corners
from reopt.data.joining.join import join
from reopt.metrics import find_groups
from reopt.support.arrays import Floats, Ints

Boxes = TypeVar("Boxes", Truth, Detections)
_LEAST_VISIBLE = 0.3
_SETS = {
    "SSD300": ("voc07/test-truth", "voc07/ssd300"),
    "YOLOv2": ("voc07/test-truth", "voc07/yolov2"),
    "unnamed": ("voc07/test-truth", "voc07/unnamed"),
    "Frustum": ("kitti/val-truth", "kitti/frustum"),
    "DETR": ("coco/detr-truth", "coco/detr"),
    "OWL-ViT": ("coco/owlvit-truth", "coco/owlvit"),
    "YOLOv8n": ("coco/yolov8n-truth", "coco/yolov8n"),
}


class Sample(NamedTuple):
    truth: Truth
    detections: Detections
    origin: Ints
    """For each image, the position of the real image that it was made from. In one long video, its frame."""


@dataclass(frozen=True)
class Noise:
    """How two views of a scene differ, besides the view."""

    pixels: float = 1.5
    """The standard deviation of each side of each box."""
    odds: float = 0.0
    """The standard deviation of each score's log-odds."""
    dropped: float = 0.0
    """The share of boxes that score under 0.3 and go missing."""
    shuffled: bool = True
    """Whether ids are in random order. Images never have names."""


USUAL = Noise()


def plain(truth: Truth, detections: Detections, images: int, seed: int = 0) -> Sample:
    """Some of the images, as they are."""
    chosen = np.sort(np.random.default_rng(seed).permutation(len(truth.images))[:images])
    return Sample(truth.take_images(chosen), detections.take_images(chosen), chosen)


def copied(truth: Truth, detections: Detections, copies: int, seed: int = 0, noise: Noise = USUAL) -> Sample:
    """Each image several times."""
    origin, sizes = _repeated(truth, copies)
    return _viewed(truth, detections, origin, 0 * sizes, sizes, sizes, noise, seed)


def flipped(truth: Truth, detections: Detections, copies: int, seed: int = 0, noise: Noise = USUAL) -> Sample:
    """Copies, of which every second one is mirrored."""
    origin, sizes = _repeated(truth, copies)
    mirrored = (np.arange(len(origin)) % copies % 2)[:, None] * [1, 0]
    return _viewed(
        truth, detections, origin, sizes * mirrored, sizes * (1 - 2 * mirrored), sizes, noise, seed
    )


def cropped(
    truth: Truth,
    detections: Detections,
    copies: int,
    seed: int = 0,
    noise: Noise = USUAL,
    least: float = 0.8,
    resized: bool = True,
) -> Sample:
    """Random parts that keep at least this share of each side, enlarged to the image's size if `resized`."""
    origin, sizes = _repeated(truth, copies)
    random = np.random.default_rng([seed, 1])
    extent = sizes * random.uniform(least, 1, (len(origin), 1))
    corner = (sizes - extent) * random.random(sizes.shape)
    return _viewed(truth, detections, origin, corner, extent, sizes if resized else extent, noise, seed)


def drifting(
    truth: Truth, detections: Detections, frames: int, seed: int = 0, noise: Noise = USUAL, speed: float = 3
) -> Sample:
    """A clip from each image. The camera pans about `speed` pixels a frame, shakes and slowly zooms."""
    origin, sizes = _repeated(truth, frames)
    random, clips = np.random.default_rng([seed, 1]), len(truth.images)
    steps = random.normal(0, speed / 2, (clips, frames, 3)) + random.normal(0, speed / 2, (clips, 1, 3))
    path = steps.cumsum(axis=1)
    path = (path - path.mean(axis=1, keepdims=True)).reshape(-1, 3)
    extent = sizes * np.exp(path[:, 2:] / 1000)
    return _viewed(truth, detections, origin, path[:, :2] + (sizes - extent) / 2, extent, sizes, noise, seed)


def panning(truth: Truth, detections: Detections, stay: int, seed: int = 0, noise: Noise = USUAL) -> Sample:
    """One long video along all the images, set side by side. An object is in view for about `stay` frames."""
    size = truth.images.sizes.mean(axis=0)
    frame = np.arange((len(truth.images) - 1) * stay)
    first, sizes = frame // stay, np.tile(size, (len(frame), 1))

    def part(image: Ints) -> Sample:
        own = truth.images.sizes[image]
        corner = own * np.outer(frame / stay - image, [1, 0])
        return _viewed(truth, detections, image, corner, own, sizes, replace(noise, shuffled=False), seed)

    return _overlaid([part(first), part(first + 1)], noise, seed)


def fixed_camera(
    truth: Truth, detections: Detections, parked: int, seed: int = 0, noise: Noise = USUAL
) -> Sample:
    """Every image as a frame of one camera, with the boxes of `parked` other images standing in them all."""
    count = len(truth.images) - parked
    sizes, still = np.tile(truth.images.sizes[0], (count, 1)), replace(noise, shuffled=False)
    layers = [np.arange(count), *(np.full(count, count + each) for each in range(parked))]
    parts = [
        _viewed(truth, detections, image, 0 * sizes, truth.images.sizes[image], sizes, still, seed)
        for image in layers
    ]
    return _overlaid(parts, noise, seed)


def _repeated(truth: Truth, times: int) -> tuple[Ints, Floats]:
    origin = np.repeat(np.arange(len(truth.images)), times)
    return origin, truth.images.sizes[origin]


def _images(sizes: Floats, noise: Noise, seed: int) -> Images:
    ids = (
        np.random.default_rng([seed, 2]).permutation(len(sizes)) if noise.shuffled else np.arange(len(sizes))
    )
    return Images(ids.tolist(), [""] * len(sizes), sizes)


def _viewed(
    truth: Truth,
    detections: Detections,
    origin: Ints,
    corner: Floats,
    extent: Floats,
    sizes: Floats,
    noise: Noise,
    seed: int,
) -> Sample:
    """A window on each image of `origin`, at a new size. A negative extent mirrors it."""
    random, images = np.random.default_rng(seed), _images(sizes, noise, seed)

    def seen(boxes: Boxes) -> Boxes:
        boxes = boxes.take_images(origin)
        at = boxes.image[:, None]
        points = np.sort((boxes.xyxy.reshape(-1, 2, 2) - corner[at]) * sizes[at] / extent[at], axis=1)
        whole, inside = (
            np.diff(each, axis=1).prod(axis=(1, 2)) for each in (points, points.clip(0, sizes[at]))
        )
        points = np.sort(random.normal(points, noise.pixels).clip(0, sizes[at]), axis=1)
        moved = replace(boxes, images=images, xywh=from_corners(points.reshape(-1, 4)))
        return moved[inside > _LEAST_VISIBLE * whole]

    truth, found = seen(truth), seen(replace(detections, source=None))
    odds = found.score * np.exp(random.normal(0, noise.odds, len(found)))
    found = replace(found, score=odds / (odds + 1 - found.score))
    found = found[(found.score >= 0.3) | (random.random(len(found)) >= noise.dropped)]
    truth = replace(truth, area=truth.xywh[:, 2:].prod(axis=1))
    return Sample(truth, replace(found, row=np.arange(len(found))), origin)


def _overlaid(parts: Sequence[Sample], noise: Noise, seed: int) -> Sample:
    images = _images(parts[0].truth.images.sizes, noise, seed)

    def joined(layers: Sequence[Boxes]) -> Boxes:
        first = layers[0]
        names = [name for name in ("image", *first.COLUMNS) if getattr(first, name) is not None]
        columns = {name: np.concatenate([getattr(layer, name) for layer in layers]) for name in names}
        return first.grouped(**columns, images=images, labels=first.labels)

    truth, found = joined([part.truth for part in parts]), joined([part.detections for part in parts])
    return Sample(truth, replace(found, row=np.arange(len(found))), np.arange(len(images)))


def recall_and_false_links(sample: Sample) -> tuple[float, float]:
    """The share of related pairs that share a group, and of scenes that were lost by joining others."""
    groups = find_groups(sample.truth, [sample.detections])
    cells, together = np.unique([sample.origin, groups], axis=1, return_counts=True)
    related = np.unique(sample.origin, return_counts=True)[1]
    recall = together @ (together - 1) / max(related @ (related - 1), 1)
    return float(recall), (cells.shape[1] - groups.max() - 1) / len(related)


def _column(truth: Truth, detections: Detections) -> dict[str, str]:
    """One real set's figures."""
    rough, seed = Noise(pixels=4, odds=0.5, dropped=0.5), 7

    def some(images: int) -> tuple[Truth, Detections]:
        return plain(truth, detections, images, seed)[:2]

    def sizes(sample: Sample) -> Ints:
        groups = find_groups(sample.truth, [sample.detections])
        return np.bincount(groups)[groups]

    samples = {
        "60 images, 20 copies": copied(*some(60), 20, seed),
        "200 images, 2 mirrored copies, rough": flipped(*some(200), 2, seed, rough),
        "100 images, 5 crops to 70%": cropped(*some(100), 5, seed, least=0.7, resized=False),
        "100 images, 5 resized crops to 60%, rough": cropped(*some(100), 5, seed, rough, least=0.6),
        "30 clips of 40 frames": drifting(*some(30), 40, seed, speed=5),
        "100 clips of 8 frames, rough": drifting(*some(100), 8, seed, rough, speed=8),
    }
    cells = {name: "{:.0%} / {:.0%}".format(*recall_and_false_links(each)) for name, each in samples.items()}
    alone = {
        "Plain: alone": Sample(truth, detections, np.arange(len(truth.images))),
        "Fixed camera: alone": fixed_camera(*some(400), 3, seed),
    }
    cells |= {name: f"{np.mean(sizes(each) == 1):.1%}" for name, each in alone.items()}
    return cells | {
        "One long pan: stays a stretch": f"{np.median(sizes(panning(*some(80), 20, seed))) / 20:.1f}"
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy.related", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of real data")
    data, columns = parser.parse_args().data, []
    for names in _SETS.values():
        truth, found = read_pair(*(data / f"{name}.json.gz" for name in names))
        columns.append(_column(truth, join(found, truth.labels, truth.images).detections))
    print(table(["", *_SETS], ([row, *(column[row] for column in columns)] for row in columns[0])))


if __name__ == "__main__":
    main()
