"""The demo's synthetic scenes, as objects."""

import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import kgstore
import reopt
from kgstore.pipeline import scenes


def write_scenes(folder, images=200, seed=0):
    truth = scenes.truth(images, seed)
    paths = Path(folder, f"truth{seed}.json"), Path(folder, f"detections{seed}.json")
    for path, content in zip(paths, (truth, scenes.detections(truth, seed + 1000)), strict=True):
        path.write_text(json.dumps(content))
    return paths


@cache
def pair(images=200, seed=0):
    with tempfile.TemporaryDirectory() as folder:
        return reopt.read_pair(*write_scenes(folder, images, seed))


@cache
def frequency():
    return kgstore.frequency(kgstore.Counts.of(pair(500, seed=99)[0]))


@cache
def fitted(**options):
    return reopt.fit(*pair(), frequency(), **{"method": "learned"} | options)


def ap(truth, detections):
    return reopt.evaluate(truth, detections).metrics["AP"]


def in_file_order(detections):
    return detections.score[np.argsort(detections.row, kind="stable")]
