"""Several detectors, beside weighted boxes fusion from the `ensemble-boxes` package."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from ensemble_boxes import weighted_boxes_fusion

import reopt
from benchmarks.accuracy.sets import RealSet, in_processes, table
from reopt.data.geometry import from_corners
from reopt.metrics import points, signed

COMBINATIONS = (
    ("SSD300", "YOLOv2"),
    ("SSD300", "YOLOv2", "unnamed"),
    ("OWL-ViT", "DETR"),
    ("OWL-ViT", "YOLOv8n"),
)
_IOUS, _WEIGHTS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.8), (0.5, 0.75, 1.5, 2)


def together(sets: Sequence[RealSet]) -> tuple[reopt.Truth, list[reopt.Detections]]:
    """The images that all the sets have, and each detector's output on those."""
    shared = sorted(set.intersection(*(set(each.truth.images.ids) for each in sets)))
    parts = []
    for each in sets:
        position = {key: at for at, key in enumerate(each.truth.images.ids)}
        chosen = [position[key] for key in shared]
        parts.append(replace(each.detections.take_images(chosen), origin=each.name))
    return sets[-1].truth.take_images(chosen), parts


def peer_fusion(parts: Sequence[reopt.Detections], iou: float, weights: Sequence[float]) -> reopt.Detections:
    images, corners, rows = parts[0].images, [part.xyxy for part in parts], []
    for image, size in enumerate(np.tile(images.sizes, 2)):
        spans = [slice(*part.offsets[image : image + 2]) for part in parts]
        with warnings.catch_warnings(action="ignore"):
            boxes, scores, labels = weighted_boxes_fusion(
                [(each[span] / size).clip(0, 1) for each, span in zip(corners, spans, strict=True)],
                [part.score[span] for part, span in zip(parts, spans, strict=True)],
                [part.label[span] for part, span in zip(parts, spans, strict=True)],
                list(weights),
                iou,
            )
        rows.append(np.column_stack([np.full(len(scores), image), labels, scores, boxes * size]))
    found = np.concatenate(rows)
    columns = {"label": found[:, 1], "score": found[:, 2], "xywh": from_corners(found[:, 3:])}
    return reopt.Detections.grouped(
        found[:, 0], images=images, labels=parts[0].labels, row=np.arange(len(found)), **columns
    )


def peer_ap(truth: reopt.Truth, parts: list[reopt.Detections], iou: float, weights: Sequence[float]) -> float:
    return reopt.evaluate(truth, peer_fusion(parts, iou, weights)).metrics["AP"]


def tuned_peer(truth: reopt.Truth, parts: list[reopt.Detections]) -> float:
    """Its IoU and then each weight are tuned on the very images that it is scored on, which favours it."""
    best, iou, weights = 0.0, 0.0, [1.0] * len(parts)
    for at in range(len(parts) + (len(parts) > 2)):
        cases = (
            [(iou, [*weights[: at - 1], each, *weights[at:]]) for each in _WEIGHTS]
            if at
            else [(each, weights) for each in _IOUS]
        )
        scores = in_processes(peer_ap, [(truth, parts, *case) for case in cases])
        if max(scores) > best:
            best, (iou, weights) = max(scores), cases[int(np.argmax(scores))]
    return best


def measure(sets: list[RealSet]) -> str:
    by_name, rows = {each.name: each for each in sets}, []
    for names in COMBINATIONS:
        truth, parts = together([by_name[name] for name in names])
        result, peer = reopt.fit(truth, parts), tuned_peer(truth, parts)
        ours, alone = (
            reopt.evaluate(truth, result.rescored, verify=True).metrics["AP"],
            result.detector.metrics["AP"],
        )
        cells = [
            *map(points, (alone, peer)),
            f"**{points(ours)}**",
            signed(ours - alone),
            signed(ours - peer),
        ]
        rows.append([", ".join(names), f"{len(truth.images):,}", *cells])
    header = [
        "AP",
        "Images",
        "Best alone",
        "Weighted boxes fusion, tuned",
        "Learned, held out",
        "Over the best",
        "Over that fusion",
    ]
    return table(header, rows)
