"""The update, against the same equations in vectorised float64 NumPy."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import reopt
from benchmarks.harness import Row, timed
from tests.reopt.methods.update import reference

EPSILON = 0.5
SHAPES = ((12, 20), (100, 80), (500, 80), (300, 1203), (3000, 80))
REAL = (
    ("voc07/test-truth.json.gz", "voc07/ssd300.json.gz"),
    ("coco/detr-truth.json.gz", "coco/detr.json.gz"),
    ("coco/detr-truth.json.gz", "coco/detr-probabilities.npz"),
)


def random_s(labels: tuple[str, ...]) -> reopt.Similarity:
    half = np.random.default_rng(0).random((len(labels), len(labels)))
    return reopt.Similarity(labels, half + half.T)


def frame(boxes: int, labels: reopt.Labels, seed: int, dense: bool) -> tuple[reopt.Detections, np.ndarray]:
    """One synthetic image, and its P."""
    random = np.random.default_rng(seed)
    p = random.dirichlet(np.full(len(labels), 0.1), boxes).astype(np.float32)
    p = p if dense else p * (p == p.max(axis=1, keepdims=True))
    detections = reopt.Detections(
        images=reopt.Images.of([0]),
        labels=labels,
        offsets=np.array([0, boxes]),
        xywh=random.random((boxes, 4)) * 400,
        label=p.argmax(axis=1),
        score=p.max(axis=1).astype(float),
        row=np.arange(boxes),
    )
    return replace(detections, probabilities=p if dense else None), p.astype(float)


def one_frame(boxes: int, label_count: int, dense: bool) -> Row:
    """Both sides prepare S' beforehand, and go through different frames, so that no branch is learnt."""
    labels = reopt.Labels.of(map(str, range(label_count)))
    update = reopt.Update(random_s(labels.names), EPSILON)
    shares = reference.label_graph(update.s.values, update.label_neighbors)
    frames = [frame(boxes, labels, seed, dense) for seed in range(max(1, 200_000 // (boxes * label_count)))]

    def plain(detections: reopt.Detections, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        q = reference.iterated(p, detections.xywh, shares, EPSILON)
        return q.argmax(axis=1), q.max(axis=1)

    ours, results = timed(lambda: [update.apply(detections) for detections, _ in frames], 9)
    theirs, expected = timed(lambda: [plain(*pair) for pair in frames])
    for result, (_, scores) in zip(results, expected, strict=True):
        np.testing.assert_allclose(result.score, scores, atol=1e-6, rtol=0)
    work = f"Update, one frame of {boxes:,} boxes × {label_count:,} labels"
    note = "synthetic; " + ("full probabilities" if dense else "one score a box")
    return Row(work, ours / len(frames), "NumPy, float64", theirs / len(frames), note)


def in_a_batch(data: Path, truth: str, name: str) -> Row:
    _, detections = reopt.read_pair(data / truth, data / name)
    update = reopt.Update(random_s(detections.labels.names), EPSILON)
    seconds, result = timed(lambda: update.apply(detections), 5)
    largest = np.diff(detections.offsets).argmax(keepdims=True)
    image = detections.take_images(largest)
    p, xywh, _ = reference.boxes_of(image)
    q = reference.iterated(p, xywh, reference.label_graph(update.s.values, 5), EPSILON)
    np.testing.assert_allclose(result.take_images(largest).score.max(), q.max(), atol=1e-6, rtol=0)
    note = f"{len(detections):,} boxes in {len(detections.images):,} images"
    return Row(
        f"Update, an image of {name.split('.')[0]} in a batch", seconds / len(detections.images), note=note
    )


def measure(data: Path, work: Path) -> Iterator[Row]:
    for boxes, labels in SHAPES:
        for dense in (False, True):
            yield one_frame(boxes, labels, dense)
    for truth, name in REAL:
        yield in_a_batch(data, truth, name)
