"""`reopt fit` and `reopt run`, as whole commands."""

import json
from collections.abc import Iterator
from pathlib import Path

import kgstore
import reopt
from benchmarks.accuracy.sets import CONCEPTNET
from benchmarks.evaluation import repeated
from benchmarks.harness import Finished, Row, command


def checked(what: str, finished: Finished, model: Path) -> Row:
    held_out = json.loads(model.read_bytes())["held_out"]
    assert held_out["change"]["AP"]["low"] > 0, held_out["verdict"]
    return Row(what, finished.seconds, note=f"{finished.peak_bytes / 2**20:,.0f} MiB")


def measure(data: Path, work: Path) -> Iterator[Row]:
    truth, background = data / "voc07/test-truth.json.gz", data / "voc07/trainval-truth.json.gz"
    with kgstore.temporary_store() as store:
        store.import_conceptnet(data / CONCEPTNET)
        arguments = [truth, data / "voc07/ssd300.json.gz", "--background", background, "-o", work / "run"]
        finished = command("reopt", "run", *arguments, KGSTORE_HOME=store.status()["home"], KGSTORE_URI="")
        yield checked("`reopt run`, voc07/ssd300, real ConceptNet part", finished, work / "run/model.json")

    model = work / "model.json"
    matrices = [word for path in sorted(work.glob("run/s/*.csv")) for word in ("--s", path)]
    finished = command("reopt", "fit", truth, data / "voc07/yolov2.json.gz", *matrices, "-o", model)
    yield checked("`reopt fit`, 4,952 images, 101,139 boxes, three matrices", finished, model)

    counts = kgstore.Counts.of(reopt.read_truth(data / "coco/val2017-truth.json.gz"))
    reopt.write_similarity(kgstore.frequency(counts), work / "coco.csv")
    for boxes in (100_000, 1_000_000):
        finished = command(
            "reopt", "fit", *repeated(data, work, boxes), "--s", work / "coco.csv", "-o", model
        )
        yield checked(f"`reopt fit`, {boxes:,} repeated DETR boxes, one matrix", finished, model)
