"""Real detections under other labels, through `Store.translate`, with no labelled image."""

from pathlib import Path

import kgstore
import reopt
from benchmarks.accuracy.broad_classes import GROUPINGS, Grouping, regrouped, right_map
from benchmarks.accuracy.sense_weights import LVIS
from benchmarks.accuracy.sets import table
from reopt.data.names import normalise
from reopt.data.translation import Entry
from reopt.metrics import points

VOC: Grouping = {
    "aeroplane": "airplane",
    "diningtable": "dining table",
    "motorbike": "motorcycle",
    "pottedplant": "potted plant",
    "sofa": "couch",
    "tvmonitor": "tv",
} | {name: name for name in reopt.read_labels("voc").names if name in reopt.read_labels("coco").names}


def ap(
    truth: reopt.Truth, detections: reopt.Detections, translation: reopt.Translation | None = None
) -> float:
    """After the map, if there is one. pycocotools checks it."""
    if translation:
        detections = reopt.translate(detections, translation, ignore_unknown=True)
    return reopt.evaluate(truth, detections, groups="none", verify=True).metrics["AP"]


def by_equal_names(truth: reopt.Truth, detections: reopt.Detections) -> float:
    wanted = {normalise(name): name for name in truth.labels.names}
    rows = [Entry(name, wanted.get(normalise(name), "")) for name in detections.labels.names]
    return ap(truth, detections, reopt.Translation(tuple(rows))) if any(row.target for row in rows) else 0.0


def measure(store: kgstore.Store, data: Path, work: Path) -> str:
    def row(name: str, truth: reopt.Truth, found: reopt.Detections, source: object, best: float) -> list[str]:
        ours = ap(truth, found, store.translate(source, truth.labels))
        cells = [points(by_equal_names(truth, found)), f"**{points(ours)}**", points(best)]
        return [name, *cells, f"{ours / best:.1%}"]

    truth, asked = reopt.read_pair(data / "coco/owlvit-truth.json.gz", data / "coco/owlvit.json.gz")
    lvis, best = reopt.read_detections(data / "coco/owlvit-lvis.json.gz", data / LVIS), ap(truth, asked)
    voc = regrouped(truth, VOC)
    rows = [
        row("OWL-ViT, LVIS as COCO", truth, lvis, data / LVIS, best),
        row("The same, from LVIS's names alone", truth, lvis, lvis.labels, best),
        row("OWL-ViT, LVIS as VOC", voc, lvis, data / LVIS, ap(voc, asked, right_map(VOC))),
    ]
    truth, detr = reopt.read_pair(data / "coco/detr-truth.json.gz", data / "coco/detr.json.gz")
    for name, grouping in GROUPINGS.items():
        broad = regrouped(truth, grouping)
        rows.append(row(f"DETR, COCO as {name}", broad, detr, "coco", ap(broad, detr, right_map(grouping))))
    return table(["AP", "Equal names", "`translate`", "Reference", "Share of it"], rows)
