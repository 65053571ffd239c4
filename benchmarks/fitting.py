"""`reopt fit` and `reopt run`, as whole commands."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path

import kgstore
import reopt
from benchmarks.accuracy.sets import CONCEPTNET
from benchmarks.evaluation import repeated
from benchmarks.harness import Finished, Row, command
from reopt.data.builtin_labels import BUILTIN

_MANY_LABELS = 1203


def checked(what: str, finished: Finished, model: Path) -> Row:
    held_out = json.loads(model.read_bytes())["held_out"]
    assert held_out["change"]["AP"]["low"] > 0, held_out["verdict"]
    note = f"{finished.peak_bytes / 2**20:,.0f} MiB; the model takes {model.stat().st_size / 1e6:.1f} MB"
    return Row(what, finished.seconds, note=note)


def with_many_labels(source: Path, target: Path) -> Path:
    """A COCO file with each class split at random, image by image, into 1,203 synthetic ones in all."""
    content = json.loads(gzip.decompress(source.read_bytes()))
    rank = {key: at for at, key in enumerate(BUILTIN["coco"].ids)}
    for row in content["annotations"] if isinstance(content, dict) else content:
        own = range(1 + rank[row["category_id"]], _MANY_LABELS + 1, len(rank))
        row["category_id"] = own[zlib.crc32(f"{row['image_id']} {own[0]}".encode()) % len(own)]
    if isinstance(content, dict):
        content["categories"] = [{"id": key, "name": f"class {key}"} for key in range(1, _MANY_LABELS + 1)]
    target.write_text(json.dumps(content))
    return target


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

    no_store = {"KGSTORE_HOME": work / "no-store", "KGSTORE_URI": ""}
    truth, found, background = (
        with_many_labels(data / f"coco/{name}.json.gz", work / f"{name}.json")
        for name in ("detr-truth", "detr", "val2017-truth")
    )
    finished = command(
        "reopt", "run", truth, found, "--background", background, "-o", work / "many", **no_store
    )
    yield checked(
        f"`reopt run`, DETR under {_MANY_LABELS:,} synthetic labels", finished, work / "many/model.json"
    )
    finished = command("reopt", "run", *repeated(data, work, 1_000_000), "-o", work / "large", **no_store)
    yield checked("`reopt run`, 1,000,000 repeated DETR boxes", finished, work / "large/model.json")
