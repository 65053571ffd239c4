"""From the COCO results of a call, through a model, and back."""

from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from kgstore.service.messages import Image, Record, RescoreCall
from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.model.detector import Detector
from reopt.model.model import Model
from reopt.support.errors import InputError
from reopt.support.limits import MAX_BOXES_IN_IMAGE, refuse_many_labels, refuse_over


def rescored(model: Model, call: RescoreCall) -> list[dict[str, Any]]:
    """The records with their new scores, classes and boxes, in the order in which they came."""
    given = call.detections
    parts = given if isinstance(given, dict) else {"detections": given}
    images = _images(call.images, list(chain(*parts.values())))
    known = {each.name if given is parts else "detections": each for each in model.detectors}
    found = {name: _detections(records, images, known.get(name), name) for name, records in parts.items()}
    better = model.rescore(
        found if given is parts else found["detections"], call.ignore_unknown, check=call.check
    )
    # A fusion counts its rows on from one detector to the next, in the order of its fit.
    names = [each.name for each in model.detectors] if given is parts else parts
    records = [record for name in names for record in parts[name]]
    order, ids = np.argsort(better.row, kind="stable"), better.labels.ids
    columns = (column[order].tolist() for column in (better.row, better.label, better.xywh, better.score))
    return [
        {**records[row], "category_id": ids[label], "bbox": box, "score": score}
        for row, label, box, score in zip(*columns, strict=True)
    ]


def _images(listed: list[Image], records: list[Record]) -> Images:
    sizes = {each["id"]: (each.get("width", 0), each.get("height", 0)) for each in listed}
    if len(sizes) < len(listed):
        raise InputError("images", "two have the same id. Give each its own.")
    ids = list(dict.fromkeys(record["image_id"] for record in records))
    known = np.array([sizes.get(key, (0, 0)) for key in ids], float).reshape(-1, 2)
    images = Images(ids, [""] * len(ids), known)
    return images if (known > 0).all() else images.with_known_sizes()


def _detections(records: list[Record], images: Images, detector: Detector | None, origin: str) -> Detections:
    scores, known = [record["score"] for record in records if "score" in record], detector and detector.labels
    if len(scores) < len(records) and (scores or (detector and detector.scored)):
        row = next(at for at, record in enumerate(records) if "score" not in record)
        raise InputError(origin, "has no score. Give it the one that the detector gave.", f"row {row}")
    place = {key: at for at, key in enumerate(images.ids)}
    image, ids = [place[each["image_id"]] for each in records], [each["category_id"] for each in records]
    # Ids that the model lacks are left to its own join, which names them.
    if known is None or not _positions(known).keys() >= set(ids):
        used = sorted(set(ids))
        refuse_many_labels(len(used), origin)
        known = Labels(tuple(map(str, used)), tuple(used), named=False)
    if len(records) > MAX_BOXES_IN_IMAGE:
        most = int(np.bincount(image).max())
        refuse_over(MAX_BOXES_IN_IMAGE, most, "boxes on one image", origin, "Check each `image_id`.")
    return Detections.grouped(
        np.array(image, np.int64),
        images=images,
        labels=known,
        xywh=np.array([record["bbox"] for record in records], float).reshape(-1, 4),
        label=np.fromiter(map(_positions(known).__getitem__, ids), np.int64),
        score=np.array(scores) if scores else np.ones(len(records)),
        row=np.arange(len(records)),
        origin=origin,
    )


@lru_cache(maxsize=32)
def _positions(labels: Labels) -> dict[int, int]:
    return {key: at for at, key in enumerate(labels.ids)}
