"""`reopt rescore` on 4 and 20 million synthetic boxes in shards: its time, its memory, and Dask."""

import filecmp
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import reopt
from benchmarks.harness import Finished, Row, command
from benchmarks.readers import BOXES_AN_IMAGE, LABELS, synthetic

BOXES_A_SHARD = 2_000_000
EPSILON = 0.9
S = reopt.Similarity(LABELS.names, np.random.default_rng(0).random((len(LABELS),) * 2))


def _shards(work: Path, boxes: int, suffix: str) -> Path:
    folder = work / f"{boxes}-{suffix}"
    for number in range(boxes // BOXES_A_SHARD):
        if not (path := folder / f"part-{number:03}.{suffix}").exists():
            shard = synthetic(BOXES_A_SHARD, first_image=number * BOXES_A_SHARD // BOXES_AN_IMAGE)
            reopt.write_detections(replace(shard, labels=replace(LABELS, named=False)), path)
    return folder


def _rescore(shards: Path, output: Path, *options: str) -> Finished:
    s = shards.with_name("S.csv")
    reopt.write_similarity(S, s)
    return command(
        "reopt",
        "rescore",
        shards,
        "--s",
        s,
        "--epsilon",
        EPSILON,
        "--labels",
        "cityscapes",
        "-o",
        output,
        *options,
    )


def _checked(shards: Path, output: Path, *options: str) -> Finished:
    shutil.rmtree(output, ignore_errors=True)
    done = _rescore(shards, output, *options)
    last = max(shards.iterdir())
    wanted = reopt.Update(S, EPSILON).rescore(reopt.read_detections(last, LABELS))
    assert np.array_equal(reopt.read_detections(output / last.name).score, wanted.score)
    assert len(list(output.glob("part-*"))) == len(list(shards.iterdir()))
    return done


def measure(data: Path, work: Path) -> Iterator[Row]:
    output = work / "out"
    for title, suffix in (("Parquet", "parquet"), ("JSON Lines", "jsonl")):
        for boxes in (20_000_000, 4_000_000):
            shards = _shards(work, boxes, suffix)
            done = _checked(shards, output)
            note = f"{done.peak_bytes / 2**20:,.0f} MiB; {BOXES_A_SHARD:,} boxes a shard"
            yield Row(f"`rescore --s`, {boxes:,} boxes in {title} shards", done.seconds, note=note)
    yield Row("The same again, with every shard finished", _rescore(shards, output).seconds)

    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        spread = _checked(shards, work / "spread", "--scheduler", cluster.scheduler_address)
    assert all(
        filecmp.cmp(file, work / "spread" / file.name, shallow=False) for file in output.glob("part-*")
    )
    note = "two new workers, on the same cores"
    yield Row(f"The same {boxes:,} boxes on Dask", spread.seconds, "one process", done.seconds, note)
