"""The kinds of error beside tidecv, the whole diagnosis, and the report."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tidecv

import reopt
from benchmarks.accuracy.sets import FILES
from benchmarks.evaluation import repeated
from benchmarks.harness import Row, command, timed
from reopt.metrics.errors import KINDS


def for_tidecv(truth: reopt.Truth, detections: reopt.Detections) -> tuple[tidecv.Data, tidecv.Data]:
    """What its own readers make of COCO's files, which they read only if those have masks."""
    wanted, found = tidecv.Data("truth"), tidecv.Data("detections")
    for image in truth.images.id_order.tolist():
        wanted.add_image(image, "")
    columns = truth.image, truth.label, truth.xywh, truth.crowd
    for *row, crowd in zip(*(each.tolist() for each in columns), strict=True):
        (wanted.add_ignore_region if crowd else wanted.add_ground_truth)(*row)
    columns = detections.image, detections.label, detections.score, detections.xywh
    for row in zip(*(each.tolist() for each in columns), strict=True):
        found.add_detection(*row)
    return wanted, found


def by_tidecv(truth: tidecv.Data, detections: tidecv.Data) -> dict[str, float]:
    """Its main errors, as fractions. It has them in our order."""
    lost = tidecv.TIDE().evaluate(truth, detections).fix_main_errors()
    return {kind: points / 100 for kind, points in zip(KINDS, lost.values(), strict=True)}


def beside_tidecv(name: str, truth: Path, detections: Path) -> Row:
    """Both sides have read the files before the clock starts."""
    pair = reopt.read_pair(truth, detections)
    theirs = for_tidecv(pair[0], reopt.diagnose(*pair).matches.detections)
    seconds, lost = timed(lambda: reopt.diagnose(*pair).lost, 5)
    peer_seconds, expected = timed(lambda: by_tidecv(*theirs), 2)
    np.testing.assert_allclose(list(lost.values()), list(expected.values()), atol=1e-9, rtol=0)
    whole = timed(lambda: reopt.diagnose(*pair).to_dict())[0]
    note = f"with confusions, label mistakes and advice: {1000 * whole:.0f} ms"
    return Row(f"Six kinds of error, {name}", seconds, "tidecv", peer_seconds, note)


def whole_command(what: str, truth: Path, detections: Path, work: Path) -> Row:
    words = [
        "diagnose",
        truth,
        detections,
        "--mistakes",
        work / "mistakes.csv",
        "--report",
        work / "report.html",
    ]
    best = min((command("reopt", *words) for _ in range(2)), key=lambda run: run.seconds)
    assert best.stdout.startswith(reopt.diagnose(*reopt.read_pair(truth, detections)).verdict)
    return Row(f"`reopt diagnose --report`, {what}", best.seconds, note=f"{best.peak_bytes / 2**20:,.0f} MiB")


def report_of_a_fit(truth: Path, detections: Path, work: Path) -> Row:
    result = reopt.fit(*reopt.read_pair(truth, detections), move_boxes=True)
    seconds, _ = timed(lambda: reopt.write_report(result, work / "fit.html"))
    assert "Helped most" in (work / "fit.html").read_text("utf-8")
    return Row("The report of a fit, SSD300", seconds)


def measure(data: Path, work: Path) -> Iterator[Row]:
    paths = {name: (data / f"{truth}.json.gz", data / found) for name, (truth, found, _) in FILES.items()}
    for name in ("SSD300", "Frustum", "OWL-ViT", "YOLOv8n"):
        yield beside_tidecv(name, *paths[name])
    for boxes in (100_000, 1_000_000):
        yield whole_command(f"{boxes:,} boxes", *repeated(data, work, boxes), work)
    yield report_of_a_fit(*paths["SSD300"], work)
