"""The same metrics from slow, independent code: pycocotools, and the VOC devkit's rule in plain loops."""

import contextlib
import io
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.detections import Detections
from reopt.data.truth import Coverage, Truth
from reopt.metrics.protocols import SIZES, Protocol
from reopt.support.errors import UserError
from reopt.support.progress import progress

TOLERANCE = 1e-9


class DisagreementError(UserError):
    """The reference gives another figure."""


def reference_name(rules: Protocol) -> str:
    """What `check` compares with."""
    if rules.federated:
        return "pycocotools under LVIS's rules"
    return "a plain implementation of the devkit's rule" if rules.devkit else "pycocotools"


def check(metrics: dict[str, float], truth: Truth, detections: Detections, rules: Protocol) -> None:
    """Raise unless every metric is within `TOLERANCE` of the reference's."""
    with progress(f"Checking against {reference_name(rules)}"):
        reference = reference_metrics(truth, detections, rules)
    for name, expected in reference.items():
        if not np.isclose(metrics[name], expected, rtol=0, atol=TOLERANCE, equal_nan=True):
            raise DisagreementError(
                f"{name} is {metrics[name]!r} here, but {expected!r} by {reference_name(rules)}. "
                "That is a fault in reopt. Please report it, with these files."
            )


def reference_metrics(truth: Truth, detections: Detections, rules: Protocol) -> dict[str, float]:
    """Every metric of the protocol, NaN where undefined."""
    # Images are renumbered by id, and objects from 1: pycocotools takes an object with id 0 for a miss.
    by_id = truth.images.id_order
    truth, detections = truth.take_images(by_id), detections.take_images(by_id)
    if rules.devkit:
        return _devkit(truth, _best_of_each_image(detections, rules.cap))
    if rules.federated:
        # LVIS has no crowds, and drops what has no area. pycocotools ignores an area of −1.
        truth, detections = truth[truth.area > 0], _best_of_each_image(detections, rules.cap)
        truth = replace(
            truth, crowd=np.zeros(len(truth), bool), area=np.where(truth.difficult, -1, truth.area)
        )
        return _pycocotools(truth, detections[detections.xywh[:, 2:].prod(axis=1) > 0], rules)
    if not rules.caps_whole_image:
        return _pycocotools(truth, detections, rules)
    runs = {
        cap: _pycocotools(truth, _best_of_each_image(detections, cap), rules)
        for cap in set(rules.recall_caps.values())
    }
    return runs[rules.cap] | {name: runs[cap][name] for name, cap in rules.recall_caps.items()}


def _best_of_each_image(detections: Detections, cap: int) -> Detections:
    kept = np.zeros(len(detections), bool)
    for start, stop in zip(detections.offsets, detections.offsets[1:], strict=False):
        kept[start + np.argsort(-detections.score[start:stop], kind="stable")[:cap]] = True
    return detections.take_rows(kept)


def _mean(values: Any) -> float:
    return float(np.mean(values)) if len(values) else np.nan


def _pycocotools(truth: Truth, detections: Detections, rules: Protocol) -> dict[str, float]:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def indexed(boxes: Boxes, **columns: Any) -> COCO:
        columns |= {"image_id": boxes.image, "category_id": boxes.label, "bbox": boxes.xywh}
        columns["id"] = np.arange(1, len(boxes) + 1)
        records = zip(*(column.tolist() for column in columns.values()), strict=True)
        coco = COCO()
        coco.dataset = {
            "images": [{"id": image} for image in range(len(boxes.images))],
            "categories": [{"id": label} for label in range(len(boxes.labels))],
            "annotations": [dict(zip(columns, record, strict=True)) for record in records],
        }
        coco.createIndex()
        return coco

    caps = sorted(set(rules.recall_caps.values()))
    with contextlib.redirect_stdout(io.StringIO()):
        wanted = indexed(truth, area=truth.area, iscrowd=truth.crowd)
        found = indexed(detections, area=detections.xywh[:, 2:].prod(axis=1), score=detections.score)
        run = COCOeval(wanted, found, "bbox")
        run.params.maxDets = caps
        run.params.catIds = np.unique(truth.label).tolist() or [0]  # The others are undefined, and slow.
        run.evaluate()
        if rules.federated and truth.coverage:
            _excuse_unchecked(run.evalImgs, truth, truth.coverage)
        run.accumulate()
    # Its own summary looks for a cap of 100 whatever the cap is, so the means are taken here.
    precision, recall, main = run.eval["precision"], run.eval["recall"], caps.index(rules.cap)
    tables = {
        "AP": precision[..., 0, main],
        "AP50": precision[0, ..., 0, main],
        "AP75": precision[5, ..., 0, main],
    }
    tables |= {name: recall[..., 0, caps.index(cap)] for name, cap in rules.recall_caps.items()}
    for size, name in enumerate(SIZES, 1):
        tables |= {f"AP_{name}": precision[..., size, main], f"AR_{name}": recall[..., size, main]}
    if rules.federated and truth.coverage:
        bands = [truth.coverage.frequency.get(truth.labels.ids[label]) for label in run.params.catIds]
        tables |= {f"AP{band}": tables["AP"][..., [each == band for each in bands]] for band in "rcf"}
    return {name: _mean(table[table > -1]) for name, table in tables.items()}


def _excuse_unchecked(outcomes: list[dict[str, Any] | None], truth: Truth, coverage: Coverage) -> None:
    """Ignore each unmatched row of a class that was not looked for in its image, or not labelled fully."""
    for outcome in filter(None, outcomes):
        image, key = truth.images.ids[outcome["image_id"]], truth.labels.ids[outcome["category_id"]]
        checked = outcome["gtIds"] or key in coverage.absent.get(image, ())
        if not checked or key in coverage.incomplete.get(image, ()):
            outcome["dtIgnore"] |= outcome["dtMatches"] == 0


def _iou(one: list[float], other: list[float]) -> float:
    across = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
    down = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
    if across <= 0 or down <= 0:
        return 0
    return across * down / (one[2] * one[3] + other[2] * other[3] - across * down)


def _devkit(truth: Truth, detections: Detections) -> dict[str, float]:
    excused, objects = truth.crowd | truth.difficult, defaultdict(list)
    for item, key in enumerate(zip(truth.image.tolist(), truth.label.tolist(), strict=True)):
        objects[key].append(item)
    aps, recalls = [], []
    for label in np.unique(truth.label[~excused]):
        rows = np.flatnonzero(detections.label == label)
        taken, outcomes = set(), []
        for row in rows[np.argsort(-detections.score[rows], kind="stable")]:
            items = objects[detections.image[row], label]
            overlaps = [_iou(detections.xywh[row].tolist(), truth.xywh[item].tolist()) for item in items]
            if max(overlaps, default=0) < 0.5:
                outcomes.append(False)
            elif not excused[best := items[np.argmax(overlaps)]]:
                outcomes.append(best not in taken)
                taken.add(best)
        found = np.cumsum(outcomes)
        recall = found / np.sum((truth.label == label) & ~excused)
        precision = found / np.arange(1, len(found) + 1)
        aps.append(np.mean([precision[recall >= level / 10].max(initial=0) for level in range(11)]))
        recalls.append(recall.max(initial=0))
    return {"AP": _mean(aps), "AR": _mean(recalls)}
