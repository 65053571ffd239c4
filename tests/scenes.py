"""Small detections and ground truth, spelled out or drawn at random."""

import numpy as np

from reopt import Detections, Images, Labels, Truth


def _boxes(rows, images, labels):
    return {
        "image": np.array([row[0] for row in rows], np.int64),
        "label": np.array([row[1] for row in rows], np.int64),
        "xywh": np.array([row[2] for row in rows], np.float64).reshape(-1, 4),
        "images": Images.of(list(range(images)) if isinstance(images, int) else images),
        "labels": Labels.of([f"class {n}" for n in range(labels)] if isinstance(labels, int) else labels),
    }


def detections_of(rows, images=1, labels=3, **fields):
    """From rows of (image, label, xywh, score). Images and labels are a count or a list."""
    score = np.array([row[3] for row in rows], np.float64)
    return Detections.grouped(**_boxes(rows, images, labels), score=score, row=np.arange(len(rows)), **fields)


def truth_of(rows, images=1, labels=3):
    """From rows of (image, label, xywh), perhaps followed by "crowd" or "difficult"."""
    boxes = _boxes(rows, images, labels)
    flags = {flag: np.array([flag in row[3:] for row in rows], bool) for flag in ("crowd", "difficult")}
    return Truth.grouped(**boxes, **flags, area=boxes["xywh"][:, 2] * boxes["xywh"][:, 3])


def random_scenes(seed, images=8, labels=3, objects=5, guesses=14):
    """Truth and detections on a coarse grid, so that scores, overlaps and size limits all tie."""
    random = np.random.default_rng(seed)
    wanted, found = [], []
    for image in range(images):
        here = [
            (
                image,
                random.integers(labels),
                [*random.integers(4, size=2) * 8, *random.integers(1, 9, size=2) * 16],
            )
            for _ in range(random.integers(objects + 1))
        ]
        wanted += [(*row, random.choice(["", "crowd", "difficult"], p=[0.7, 0.15, 0.15])) for row in here]
        for _ in range(random.integers(guesses + 1)):
            _, label, box = here[random.integers(len(here))] if here else (0, 0, [0, 0, 32, 32])
            label = label if random.random() < 0.8 else random.integers(labels)
            moved = box + random.choice([0, 0, 0, 0, 0, 4, -4, 8, -16, -24], size=4)
            found.append((image, label, moved, random.integers(1, 10) / 10))
    ids = random.permutation(images * 3)[:images].tolist()
    return truth_of(wanted, ids, labels), detections_of(found, ids, labels)
