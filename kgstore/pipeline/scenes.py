"""Synthetic scenes and a synthetic detector, for the demo. Nothing here says anything about real detectors.

The detector errs as real ones do: it places small boxes less well, repeats itself, sees things that are not
there, and mistakes an object for one that looks like it but belongs in another kind of scene.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reopt.support.arrays import Floats

WIDTH, HEIGHT = 640, 480
PLACES = {
    "street": ("person", "car", "bicycle", "bus"),
    "living room": ("person", "sofa", "tv", "cat"),
    "kitchen": ("person", "dining table", "cup", "oven"),
    "park": ("person", "dog", "bench", "bicycle"),
}
LOOK_ALIKES = (("cat", "dog"), ("sofa", "bench"), ("tv", "oven"), ("car", "dining table"), ("cup", "bus"))
KINDS = {
    "pet": ("cat", "dog"),
    "vehicle": ("car", "bus", "bicycle"),
    "furniture": ("sofa", "dining table", "bench"),
}
_SHAPES = {
    "person": (60, 150),
    "car": (150, 80),
    "bicycle": (100, 70),
    "bus": (210, 130),
    "sofa": (220, 110),
    "tv": (100, 70),
    "cat": (65, 50),
    "dining table": (200, 100),
    "cup": (28, 32),
    "oven": (95, 100),
    "dog": (80, 60),
    "bench": (150, 65),
}
LABELS = tuple(_SHAPES)
_MISTAKEN_FOR = dict(LOOK_ALIKES) | {second: first for first, second in LOOK_ALIKES}


def facts() -> list[tuple[str, str, str, float]]:
    """A few facts about the scenes: start, relation, end and weight."""
    located = [(label, "AtLocation", place, 2.0) for place, labels in PLACES.items() for label in labels]
    return located + [(label, "IsA", kind, 0.5) for kind, labels in KINDS.items() for label in labels]


def truth(images: int, seed: int, first_id: int = 1) -> dict[str, Any]:
    """Labelled scenes, as a COCO file's content."""
    random, ids = np.random.default_rng(seed), range(first_id, first_id + images)
    objects: list[dict[str, Any]] = []
    for image in ids:
        for label in random.choice(
            list(PLACES.values())[random.integers(len(PLACES))], random.integers(2, 7)
        ):
            record = {"image_id": image, "category_id": LABELS.index(label) + 1}
            objects.append(record | {"id": len(objects) + 1, "bbox": _box(label, random).round(1).tolist()})
    return {
        "info": {"description": "Synthetic scenes from `reopt demo`"},
        "images": [
            {"id": n, "file_name": f"synthetic-{n}.jpg", "width": WIDTH, "height": HEIGHT} for n in ids
        ],
        "annotations": objects,
        "categories": [{"id": at + 1, "name": name} for at, name in enumerate(LABELS)],
    }


def in_broad_classes(scenes: dict[str, Any]) -> dict[str, Any]:
    """`truth`'s scenes, as labelled by someone who cares only for the `KINDS`."""
    kind = {LABELS.index(label) + 1: at + 1 for at, labels in enumerate(KINDS.values()) for label in labels}
    objects = [each for each in scenes["annotations"] if each["category_id"] in kind]
    return scenes | {
        "annotations": [each | {"category_id": kind[each["category_id"]]} for each in objects],
        "categories": [{"id": at + 1, "name": name} for at, name in enumerate(KINDS)],
    }


def detections(scenes: dict[str, Any], seed: int) -> list[dict[str, Any]]:
    """What the synthetic detector finds in `truth`'s scenes, as COCO results."""
    random = np.random.default_rng(seed)
    return [
        {
            "image_id": found["image_id"],
            "category_id": LABELS.index(label) + 1,
            "bbox": box.round(1).tolist(),
            "score": round(score, 5),
        }
        for found in scenes["annotations"]
        for label, box, odds in _guesses(LABELS[found["category_id"] - 1], np.array(found["bbox"]), random)
        if (score := float(1 / (1 + np.exp(-odds)))) >= 0.01
    ]


def _box(label: str, random: np.random.Generator) -> Floats:
    size = np.array(_SHAPES[label]) * np.exp(random.normal(0, 0.35) + random.normal(0, 0.08, 2))
    size = np.minimum(size, (0.9 * WIDTH, 0.9 * HEIGHT))
    return np.concatenate([random.random(2) * ((WIDTH, HEIGHT) - size), size])


def _guesses(label: str, box: Floats, random: np.random.Generator) -> Iterator[tuple[str, Floats, float]]:
    """The labels, boxes and log-odds that one object gives rise to."""

    def near(looseness: float) -> Floats:
        moved = box + looseness * random.normal(0, 1, 4) * (1.5 + 0.025 * np.tile(box[2:], 2))
        return np.concatenate([moved[:2], np.maximum(moved[2:], 2)])

    odds = random.normal(1.5, 1.3)
    if random.random() < 0.95:
        mistaken = label in _MISTAKEN_FOR and random.random() < 0.12
        yield (_MISTAKEN_FOR[label] if mistaken else label), near(1), odds - 0.7 * mistaken
    if random.random() < 0.35:
        yield label, near(3), odds - abs(random.normal(0.8, 0.8))
    for ghost in random.choice(LABELS, random.poisson(0.8)):
        yield str(ghost), _box(ghost, random), random.normal(-2, 1.4)
