"""The eight real detection sets, and the knowledge for each."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np

import kgstore
import reopt
from reopt.data.joining.join import join
from reopt.support.arrays import Ints

Result = TypeVar("Result")

FILES = {
    "SSD300": ("voc07/test-truth", "voc07/ssd300.json.gz", "voc07/trainval-truth"),
    "YOLOv2": ("voc07/test-truth", "voc07/yolov2.json.gz", "voc07/trainval-truth"),
    "unnamed": ("voc07/test-truth", "voc07/unnamed.json.gz", "voc07/trainval-truth"),
    "Frustum": ("kitti/val-truth", "kitti/frustum.json.gz", "kitti/train-truth"),
    "DETR": ("coco/detr-truth", "coco/detr-probabilities.npz", "coco/train2017-truth-normalised"),
    "OWL-ViT": ("coco/owlvit-truth", "coco/owlvit.json.gz", "coco/train2017-truth-normalised"),
    "YOLOv8n": ("coco/yolov8n-truth", "coco/yolov8n.json.gz", "coco/train2017-truth-normalised"),
    "Gemma": ("voc07/test-truth", "voc07/gemma.json.gz", "voc07/trainval-truth"),
}
FIRST = 5
"""The learned model's features were developed on so many of the sets, and means are over those."""
CONCEPTNET = "conceptnet/conceptnet-5.7-en-part.csv.gz"


@dataclass(frozen=True)
class RealSet:
    name: str
    truth: reopt.Truth
    detections: reopt.Detections
    matrices: list[reopt.Similarity]
    """Frequency, ConceptNet and hybrid, as `reopt run` makes them."""
    sampled: reopt.Similarity
    """Frequency from 500 background images."""

    def on(self, images: Ints) -> tuple[reopt.Truth, reopt.Detections]:
        chosen = np.sort(images)
        return self.truth.take_images(chosen), self.detections.take_images(chosen)


def gain(truth: reopt.Truth, before: reopt.Detections, after: reopt.Detections) -> float:
    """The change in AP."""
    was, now = (reopt.evaluate(truth, each, groups="none").metrics["AP"] for each in (before, after))
    return now - was


def in_processes(work: Callable[..., Result], cases: Sequence[tuple]) -> list[Result]:
    """`work` on each case, side by side."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(work, *zip(*cases, strict=True)))


def load(data: Path, work: Path) -> list[RealSet]:
    """Read the sets. Their matrices come through a real server, once, and are then kept in `work`."""
    sets = []
    with kgstore.temporary_store() as store:
        for name, (truth_file, detections_file, background_file) in FILES.items():
            truth, found = reopt.read_pair(data / f"{truth_file}.json.gz", data / detections_file)
            paths = [
                work / truth_file / f"{kind}.csv" for kind in ("frequency", "conceptnet", "hybrid", "sampled")
            ]
            if not paths[-1].exists():
                if not store.status().get("imports"):
                    store.import_conceptnet(data / CONCEPTNET)
                background = reopt.read_truth(data / f"{background_file}.json.gz")
                for path, s in zip(paths, _matrices(store, background, truth.labels.names), strict=True):
                    reopt.write_similarity(s, path)
            *matrices, sampled = map(reopt.read_similarity, paths)
            joined = replace(join(found, truth.labels, truth.images).detections, source=None)
            sets.append(RealSet(name, truth, joined, matrices, sampled))
    return sets


def _matrices(store: kgstore.Store, background: reopt.Truth, labels: Sequence[str]) -> list[reopt.Similarity]:
    counts = kgstore.Counts.of(background)
    return [
        kgstore.frequency(counts, labels),
        store.export_s("conceptnet", labels, allow_missing=True),
        kgstore.hybrid(store, counts, labels),
        kgstore.frequency(kgstore.Counts.of(background, sample=500), labels),
    ]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Markdown, with every column but the first set to the right."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
