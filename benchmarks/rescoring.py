"""`reopt rescore` as a whole command, one frame through the API, and start-up."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import kgstore
import reopt
from benchmarks.accuracy.fusion import peer_fusion
from benchmarks.evaluation import repeated
from benchmarks.harness import Row, command, timed
from reopt.data.joining.join import join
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


def frames_of(detections: reopt.Detections) -> reopt.Detections:
    """In sixteenths of a pixel, so that corners give the very same widths back."""
    best = cut(detections, top=_FRAME_BOXES).take_images(np.arange(_FRAMES))
    return replace(best, xywh=np.round(best.xywh * 16) / 16)


def one_frame(what: str, new: reopt.Detections, model: reopt.Model, rules: reopt.Rules | None = None) -> Row:
    best, ids = frames_of(new), np.array(new.labels.ids)
    frames = [
        ({"boxes": one.xyxy, "labels": ids[one.label], "scores": one.score}, tuple(one.images.sizes[0]))
        for one in map(best.take_images, np.arange(_FRAMES)[:, None])
    ]
    seconds, better = timed(
        lambda: [
            model.rescore(reopt.from_torchvision(frame, size=size), rules=rules) for frame, size in frames
        ]
    )
    expected = model.rescore(best, check=False, rules=rules).score
    np.testing.assert_allclose(np.concatenate([one.score for one in better]), expected, atol=1e-5)
    return Row(f"One frame of {_FRAME_BOXES} boxes, with its adapter: {what}", seconds / _FRAMES)


def fusing(data: Path) -> Row:
    truth = reopt.read_truth(data / "voc07/test-truth.json.gz")
    files = [data / "voc07" / name for name in ("ssd300.json.gz", "yolov2.json.gz")]
    parts = [join(reopt.read_against(truth, file), truth.labels, truth.images).detections for file in files]
    given, new = np.split(np.arange(len(truth.images)), [1000])
    model = reopt.fit(truth.take_images(given), [each.take_images(given) for each in parts]).model
    truth, parts = truth.take_images(new), [each.take_images(new) for each in parts]
    (seconds, ours), (peer_seconds, its) = (
        timed(lambda: model.rescore(parts)),
        timed(lambda: peer_fusion(parts, 0.6, [1, 1]), 1),
    )
    ap, peer_ap = (100 * reopt.evaluate(truth, each).metrics["AP"] for each in (ours, its))
    assert ap > peer_ap
    what = f"Fusing two detectors, {sum(map(len, parts)):,} boxes"
    return Row(what, seconds, "ensemble-boxes", peer_seconds, f"AP {ap:.1f} against {peer_ap:.1f}")


def models(data: Path, work: Path) -> tuple[reopt.Detections, reopt.Model, reopt.Model]:
    """DETR's detections, with boxes that no fit has seen, and a model of scores and one that also moves."""
    truth, detections = reopt.read_pair(data / "coco/detr-truth.json.gz", data / "coco/detr.json.gz")
    # As in `repeated`, whose files the model would otherwise refuse as another detector's.
    lowering = np.random.default_rng(1).uniform(0.9, 1, len(detections))
    detections = detections.with_scores(detections.score * lowering)
    background = reopt.read_truth(data / "coco/train2017-truth-normalised.json.gz")
    reopt.write_similarity(s := kgstore.frequency(kgstore.Counts.of(background)), work / "S.csv")
    still, moving = (
        reopt.fit(truth, detections, s, method="learned", move_boxes=moves, guard=False).model
        for moves in (False, True)
    )
    still.save(work / "model.json")
    return replace(detections, xywh=detections.xywh * 0.95), still, moving


def measure(data: Path, work: Path) -> Iterator[Row]:
    new, model, moving = models(data, work)
    rules = reopt.Rules([reopt.Rule(name, "needs", "person") for name in ("tie", "backpack", "handbag")])
    yield one_frame("new scores", new, model)
    yield one_frame("new scores and moved boxes", new, moving)
    yield one_frame("new scores and three rules", new, model, rules)
    yield fusing(data)
    for boxes in (2000, 100_000, 1_000_000):
        yield from whole_commands(*repeated(data, work, boxes), work)
    small_truth, small = repeated(data, work, 2000)
    arguments = ["explain", small, "--model", work / "model.json", "--images", small_truth, "--image", 139]
    yield Row(
        "`reopt explain`, an image of 100 boxes", min(command("reopt", *arguments).seconds for _ in range(3))
    )
    for program in ("reopt", "kgstore"):
        yield Row(f"`{program} --help`", min(command(program, "--help").seconds for _ in range(3)))
