"""The demo's synthetic scenes, as objects."""

import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import kgstore
import reopt
from kgstore.pipeline import scenes

BROAD = {
    "vehicle": ("car", "bicycle", "bus"),
    "furniture": ("sofa", "dining table", "bench"),
    "animal": ("cat", "dog"),
    "person": ("person",),
}


def write_scenes(folder, images=420, seed=0, detector=0):
    truth = scenes.truth(images, seed)
    paths = Path(folder, f"truth{seed}.json"), Path(folder, f"detections{seed + detector}.json")
    for path, content in zip(paths, (truth, scenes.detections(truth, seed + 1000 + detector)), strict=True):
        path.write_text(json.dumps(content))
    return paths


@cache
def pair(images=420, seed=0, detector=0):
    """Truth and detections. Another `detector` makes other mistakes on the same scenes."""
    with tempfile.TemporaryDirectory() as folder:
        return reopt.read_pair(*write_scenes(folder, images, seed, detector))


def fresh():
    """Scenes that no shared fit has seen."""
    return pair(600, seed=5)


@cache
def frequency():
    return kgstore.frequency(kgstore.Counts.of(pair(500, seed=99)[0]))


@cache
def fitted(**options):
    return reopt.fit(*pair(), frequency(), **{"method": "learned"} | options)


def two_detectors(images=420, seed=0):
    """The truth, and two detectors' output. The second is never sure of itself."""
    (truth, first), second = pair(images, seed), pair(images, seed, detector=1)[1]
    return truth, [
        replace(first, origin="bold.json"),
        replace(second, score=0.4 * second.score, origin="shy.json"),
    ]


@cache
def fused():
    return reopt.fit(*two_detectors())


def too_wide(detections):
    """As from a detector whose boxes reach 8% too far to the right."""
    return replace(detections, xywh=detections.xywh * [1, 1, 1.08, 1])


@cache
def moved():
    truth, found = pair()
    return reopt.fit(truth, too_wide(found), move_boxes=True)


def broad_map(**more):
    """From the detector's labels to broad ones. `more` leads further labels somewhere."""
    target = {label: broad for broad, labels in BROAD.items() for label in labels} | more
    return reopt.Translation([(label, target.get(label, "")) for label in scenes.LABELS])


def broad(truth):
    """The truth under the broad labels, without the other objects."""
    position = {label: at for at, labels in enumerate(BROAD.values()) for label in labels}
    label = np.array([position.get(name, -1) for name in truth.names])
    return replace(truth[label >= 0], labels=reopt.Labels.of(BROAD, 1), label=label[label >= 0])


def ap(truth, detections):
    return reopt.evaluate(truth, detections).metrics["AP"]


def in_file_order(detections):
    return detections.score[np.argsort(detections.row, kind="stable")]
