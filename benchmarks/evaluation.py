"""COCO evaluation from files, and bootstrap intervals, beside the fastest other evaluators."""

import contextlib
import gzip
import importlib
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import reopt
from benchmarks.accuracy import related
from benchmarks.harness import Row, command, timed
from reopt.data.joining.join import join

PEERS = {"ultrafast-pycocotools": "ultrafast_pycocotools", "hotcoco": "hotcoco"}
RESAMPLES = 1000


def repeated(data: Path, work: Path, boxes: int) -> tuple[Path, Path]:
    """DETR's real images, repeated under new ids until they hold this many boxes. No two copies tie."""
    paths = work / f"truth-{boxes}.json", work / f"detections-{boxes}.json"
    if all(path.exists() for path in paths):
        return paths
    truth, found = (
        json.loads(gzip.decompress((data / "coco" / name).read_bytes()))
        for name in ("detr-truth.json.gz", "detr.json.gz")
    )
    random, stride = np.random.default_rng(0), 1_000_000
    copies = range(0, stride * -(-boxes // len(found)), stride)
    results = [
        row | {"image_id": row["image_id"] + shift, "score": round(row["score"] * random.uniform(0.9, 1), 6)}
        for shift in copies
        for row in found
    ][:boxes]
    used = {row["image_id"] for row in results}
    images = [
        image | {"id": image["id"] + shift, "file_name": f"{image['id'] + shift}.jpg"}
        for shift in copies
        for image in truth["images"]
    ]
    objects = [
        each | {"image_id": each["image_id"] + shift} for shift in copies for each in truth["annotations"]
    ]
    truth["images"] = [image for image in images if image["id"] in used]
    truth["annotations"] = [each | {"id": n} for n, each in enumerate(objects, 1) if each["image_id"] in used]
    for path, content in zip(paths, (truth, results), strict=True):
        path.write_text(json.dumps(content))
    return paths


def unpacked(data: Path, work: Path, name: str) -> Path:
    path = work / f"{Path(name).name}.json"
    path.write_bytes(gzip.decompress((data / f"{name}.json.gz").read_bytes()))
    return path


def peer_matches(module: str, truth: Path, *files: Path) -> list[Any]:
    peer = importlib.import_module(module)
    coco = peer.COCO(str(truth))
    runs = [peer.COCOeval(coco, coco.loadRes(str(path)), "bbox") for path in files]
    for run in runs:
        run.evaluate()
    return runs


def peer_metrics(module: str, truth: Path, detections: Path) -> list[float]:
    with contextlib.redirect_stdout(io.StringIO()):
        return summarised(*peer_matches(module, truth, detections))


def summarised(run: Any) -> list[float]:
    with contextlib.redirect_stdout(io.StringIO()):
        run.accumulate()
        run.summarize()
    return list(run.stats)


def from_files(what: str, truth: Path, detections: Path) -> Row:
    """Against the faster peer. Imports are outside the clock on both sides."""
    seconds, ours = timed(lambda: reopt.evaluate(*reopt.read_pair(truth, detections)), 5)
    times = {}
    for name, module in PEERS.items():
        times[name], theirs = timed(lambda module=module: peer_metrics(module, truth, detections), 5)
        np.testing.assert_allclose(list(ours.metrics.values()), theirs, atol=1e-9, rtol=0)
    return against_the_faster(f"COCO evaluation from files, {what}", seconds, times)


def in_memory(what: str, truth: Path, detections: Path) -> Row:
    """Both sides have read the files before the clock starts. They take turns, so that noise meets both."""
    pair, times = reopt.read_pair(truth, detections), dict.fromkeys(["ours", *PEERS], np.inf)
    for name, module in PEERS.items():
        peer = importlib.import_module(module)
        with contextlib.redirect_stdout(io.StringIO()):
            coco = peer.COCO(str(truth))
            results = coco.loadRes(str(detections))

        def theirs(peer: Any = peer, coco: Any = coco, results: Any = results) -> list[float]:
            run = peer.COCOeval(coco, results, "bbox")
            with contextlib.redirect_stdout(io.StringIO()):
                run.evaluate()
            return summarised(run)

        for _ in range(5):
            (seconds, ours), (peer_seconds, stats) = timed(lambda: reopt.evaluate(*pair), 1), timed(theirs, 1)
            times |= {"ours": min(times["ours"], seconds), name: min(times[name], peer_seconds)}
        np.testing.assert_allclose(list(ours.metrics.values()), stats, atol=1e-9, rtol=0)
    return against_the_faster(f"COCO evaluation in memory, {what}", times.pop("ours"), times)


def against_the_faster(work: str, seconds: float, peers: dict[str, float]) -> Row:
    faster, slower = sorted(peers, key=peers.__getitem__)
    return Row(work, seconds, faster, peers[faster], f"{slower}: {peers[slower]:.3g} s")


def intervals(truth: Path, baseline: Path, detections: Path) -> Row:
    import hotcoco

    def ours() -> reopt.Evaluation:
        wanted, found = reopt.read_pair(truth, detections)
        return reopt.evaluate(
            wanted, found, baseline=reopt.read_against(wanted, baseline), resamples=RESAMPLES
        )

    seconds, result = timed(ours)
    runs = peer_matches("hotcoco", truth, baseline, detections)
    peer_seconds, theirs = timed(lambda: hotcoco.compare(*runs, n_bootstrap=RESAMPLES), 1)
    np.testing.assert_allclose(result.change["AP"].value, theirs["deltas"]["AP"], atol=1e-9, rtol=0)
    note = "ssd300 against yolov2; ours includes reading and matching, the peer's does not"
    return Row(
        f"Intervals for 12 metrics, {RESAMPLES:,} resamples", seconds, "hotcoco.compare", peer_seconds, note
    )


def whole_command(what: str, truth: Path, detections: Path) -> Row:
    expected = reopt.evaluate(*reopt.read_pair(truth, detections)).metrics
    runs = [command("reopt", "evaluate", truth, detections, "--json") for _ in range(3)]
    best = min(runs, key=lambda run: run.seconds)
    np.testing.assert_equal(json.loads(best.stdout)["metrics"], expected)
    return Row(
        f"`reopt evaluate`, whole command, {what}", best.seconds, note=f"{best.peak_bytes / 2**20:,.0f} MiB"
    )


def many_classes(work: Path, count: int = 20_000) -> Row:
    """Synthetic: an object of each class. The baseline misses every second one."""
    objects = [
        {
            "id": at + 1,
            "image_id": at % 500,
            "category_id": at,
            "bbox": [at // 500 * 9, 0, 50, 50],
            "score": 0.5,
        }
        for at in range(count)
    ]
    truth = {
        "images": [{"id": image} for image in range(500)],
        "categories": [{"id": at, "name": f"class {at}"} for at in range(count)],
        "annotations": [{key: value for key, value in each.items() if key != "score"} for each in objects],
    }
    paths = [work / f"classes-{name}.json" for name in ("truth", "all", "half")]
    for path, content in zip(paths, (truth, objects, objects[::2]), strict=True):
        path.write_text(json.dumps(content))
    run = command("reopt", "evaluate", *paths[:2], "--baseline", paths[2], "--json")
    np.testing.assert_allclose(json.loads(run.stdout)["change"]["AP"]["value"], 0.5)
    return Row(
        f"`reopt evaluate --baseline`, {count:,} classes",
        run.seconds,
        note=f"{run.peak_bytes / 2**20:,.0f} MiB",
    )


def groups(truth: Path, detections: Path) -> Iterator[Row]:
    wanted, found = reopt.read_pair(truth, detections)
    for scenes in (250, len(wanted.images)):
        originals = related.plain(wanted, join(found, wanted.labels, wanted.images).detections, scenes)
        sample = related.copied(*originals[:2], 20)
        seconds, (recall, _) = timed(lambda sample=sample: related.recall_and_false_links(sample), 2)
        assert recall > 0.95
        yield Row(f"Finding related images among {len(sample.origin):,}", seconds, note="synthetic copies")


def measure(data: Path, work: Path) -> Iterator[Row]:
    voc, ssd, yolo = (unpacked(data, work, f"voc07/{name}") for name in ("test-truth", "ssd300", "yolov2"))
    for way in (in_memory, from_files):
        yield way("voc07/ssd300", voc, ssd)
        for boxes in (100_000, 1_000_000):
            yield way(f"{boxes:,} boxes", *repeated(data, work, boxes))
    yield intervals(voc, yolo, ssd)
    yield from groups(voc, ssd)
    yield many_classes(work)
    for boxes in (2000, 1_000_000):
        yield whole_command(f"{boxes:,} boxes", *repeated(data, work, boxes))
