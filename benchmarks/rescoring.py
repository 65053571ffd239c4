"""`reopt rescore` as a whole command, one frame through the API, and start-up."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import kgstore
import reopt
from benchmarks.evaluation import repeated
from benchmarks.harness import Row, command, timed
from reopt.methods.update import cut

_FRAME_BOXES, _FRAMES = 20, 500


def load_and_dump(source: Path, target: Path) -> None:
    with source.open() as given, target.open("w") as written:
        json.dump(json.load(given), written)


def whole_commands(truth: Path, found: Path, work: Path) -> Iterator[Row]:
    detections, output = reopt.read_detections(found, truth, truth), work / "out.json"
    peer_seconds, _ = timed(lambda: load_and_dump(found, output), 2)
    ways = {
        "--s": (
            ["--s", work / "S.csv", "--epsilon", 0.9, "--labels", truth],
            reopt.Update(reopt.read_similarity(work / "S.csv"), 0.9),
        ),
        "--model": (
            ["--model", work / "model.json", "--images", truth],
            reopt.load_model(work / "model.json"),
        ),
    }
    for way, (arguments, rescorer) in ways.items():
        runs = [command("reopt", "rescore", found, *arguments, "-o", output) for _ in range(3)]
        best, expected = min(runs, key=lambda run: run.seconds), rescorer.rescore(detections)
        written = [row["score"] for row in json.loads(output.read_bytes())]
        np.testing.assert_allclose(written, expected.score[np.argsort(expected.row)], atol=1e-6)
        peer = ("`json.load` + `json.dump`", peer_seconds) if len(detections) >= 100_000 else ("", None)
        yield Row(
            f"`reopt rescore {way}`, {len(detections):,} boxes",
            best.seconds,
            *peer,
            f"{best.peak_bytes / 2**20:,.0f} MiB",
        )


def one_frame(detections: reopt.Detections, model: reopt.Model) -> Row:
    best = cut(detections, top=_FRAME_BOXES).take_images(np.arange(_FRAMES))
    ids = np.array(best.labels.ids)
    frames = [
        ({"boxes": one.xyxy, "labels": ids[one.label], "scores": one.score}, tuple(one.images.sizes[0]))
        for one in map(best.take_images, np.arange(_FRAMES)[:, None])
    ]
    seconds, better = timed(
        lambda: [model.rescore(reopt.from_torchvision(frame, size=size)) for frame, size in frames]
    )
    np.testing.assert_allclose(
        np.concatenate([one.score for one in better]), model.apply(best).score, atol=1e-3
    )
    return Row(f"One frame of {_FRAME_BOXES} boxes: adapter and learned model", seconds / _FRAMES)


def measure(data: Path, work: Path) -> Iterator[Row]:
    truth, detections = reopt.read_pair(data / "coco/detr-truth.json.gz", data / "coco/detr.json.gz")
    s = kgstore.frequency(
        kgstore.Counts.of(reopt.read_truth(data / "coco/train2017-truth-normalised.json.gz"))
    )
    model = reopt.fit(truth, detections, s, method="learned").model
    assert model.method == "learned"
    reopt.write_similarity(s, work / "S.csv")
    model.save(work / "model.json")
    yield one_frame(detections, model)
    for boxes in (2000, 100_000, 1_000_000):
        yield from whole_commands(*repeated(data, work, boxes), work)
    small_truth, small = repeated(data, work, 2000)
    arguments = ["explain", small, "--model", work / "model.json", "--images", small_truth, "--image", 139]
    yield Row(
        "`reopt explain`, an image of 100 boxes", min(command("reopt", *arguments).seconds for _ in range(3))
    )
    for program in ("reopt", "kgstore"):
        yield Row(f"`{program} --help`", min(command(program, "--help").seconds for _ in range(3)))
