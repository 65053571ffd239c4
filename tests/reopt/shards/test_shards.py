import json
import os
import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import reopt
from reopt.shards import pieces
from tests.reopt.io.samples import NAMES, RESULTS, listed, scenes

SCENES = scenes()
S = reopt.Similarity(tuple(NAMES), np.random.default_rng(1).random((8, 8)) ** 6)
UPDATE = reopt.Update(S, 0.3)
SUFFIXES = ["jsonl", "parquet"] * 3


def write_shard(folder, number, images):
    sample = replace(SCENES, detections=[row for row in SCENES.detections if row[0] in images])
    folder.mkdir(exist_ok=True)
    return RESULTS[SUFFIXES[number]](sample, folder).replace(folder / f"part-{number}.{SUFFIXES[number]}")


@pytest.fixture
def shards(tmp_path):
    for number in range(len(SUFFIXES)):
        write_shard(tmp_path / "shards", number, range(number, len(SCENES.sizes), len(SUFFIXES)))
    (tmp_path / "shards" / "_SUCCESS").touch()
    return tmp_path / "shards"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_shards_get_the_scores_of_one_whole_file(shards, tmp_path):
    summary = reopt.rescore_shards(shards, UPDATE, tmp_path / "out")
    whole = UPDATE.rescore(reopt.read_detections(RESULTS["jsonl"](SCENES, tmp_path)))
    parts = [
        row
        for name in contents(tmp_path / "out")
        for row in listed(reopt.read_detections(tmp_path / "out" / name))
    ]
    assert sorted(parts) == listed(whole)
    assert (summary.shards, summary.reused, summary.images, summary.boxes) == (6, 0, 23, len(whole))


def test_folders_and_patterns_are_shards_and_other_inputs_are_not(shards, tmp_path):
    assert reopt.is_sharded(shards) and reopt.is_sharded(shards / "part-*.jsonl")
    assert not any(
        map(reopt.is_sharded, [shards / "part-0.jsonl", RESULTS["yolo"](SCENES, tmp_path), "absent.json"])
    )
    reopt.rescore_shards(shards / "part-*.jsonl", UPDATE, tmp_path / "out")
    assert sorted(contents(tmp_path / "out")) == ["part-0.jsonl", "part-2.jsonl", "part-4.jsonl"]
    with pytest.raises(reopt.InputError, match="no shard"):
        reopt.rescore_shards(shards / "none-*", UPDATE, tmp_path / "out")


def test_a_stopped_job_goes_on_from_its_finished_shards(shards, tmp_path):
    bad = shards / "part-4.jsonl"
    good = bad.read_bytes()
    bad.write_bytes(good[:-30])
    with pytest.raises(reopt.InputError, match=r"part-4\.jsonl"):
        reopt.rescore_shards(shards, UPDATE, tmp_path / "out")
    bad.write_bytes(good)
    assert reopt.rescore_shards(shards, UPDATE, tmp_path / "out").reused == 4
    reopt.rescore_shards(shards, UPDATE, tmp_path / "fresh")
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")


def test_whatever_has_changed_is_done_again(shards, tmp_path):
    output, shard = tmp_path / "out", shards / "part-0.jsonl"
    reopt.rescore_shards(shards, UPDATE, output)
    times = shard.stat()
    shard.write_text(
        shard.read_text().replace('"score": 0.5', '"score": 0.4').replace('"score": 0.8', '"score": 0.7')
    )
    os.utime(shard, ns=(times.st_atime_ns, times.st_mtime_ns))
    (output / "part-2.jsonl").write_text("")
    assert reopt.rescore_shards(shards, UPDATE, output).reused == 4
    assert reopt.rescore_shards(shards, UPDATE, output, labels="cityscapes").reused == 0


@dataclass
class Failing:
    """Another model, which refuses its fourth shard."""

    fingerprint: str = "failing"
    calls: int = 0

    def rescore(self, detections, ignore_unknown):
        self.calls += 1
        if self.calls == 4:
            raise reopt.InputError(detections.origin, "is not this model's.")
        return replace(detections, score=detections.score / 2)


@pytest.mark.parametrize("mistake", ["model", "S", "shard", "shard and model", "copy of a shard"])
def test_a_finished_job_that_is_run_again_wrongly_loses_nothing(shards, tmp_path, mistake):
    output = tmp_path / "out"
    reopt.rescore_shards(shards, UPDATE, output)
    before, originals = contents(output), contents(shards)
    if mistake.startswith("shard"):
        (shards / "part-0.jsonl").write_bytes(originals["part-0.jsonl"].partition(b"\n")[2])
        (shards / "part-4.jsonl").write_text("{")
    if mistake == "copy of a shard":
        (shards / "part-0 copy.jsonl").write_bytes(originals["part-0.jsonl"])
    rescorer = reopt.Update(S.select(NAMES[:1]), 0.3) if mistake == "S" else UPDATE
    with pytest.raises(reopt.InputError):
        reopt.rescore_shards(shards, Failing() if "model" in mistake else rescorer, output)
    assert contents(output) == before
    assert len([*output.rglob("*.jsonl"), *output.rglob("*.parquet")]) == 6
    (shards / "part-0 copy.jsonl").unlink(missing_ok=True)
    for name, content in originals.items():
        (shards / name).write_bytes(content)
    assert reopt.rescore_shards(shards, UPDATE, output).reused == 6
    assert not list(output.rglob("*.new"))


def test_a_new_model_goes_on_from_where_it_stopped_and_keeps_modes_and_links(shards, tmp_path):
    output, model = tmp_path / "out", Failing()
    reopt.rescore_shards(shards, UPDATE, output)
    (output / "part-0.jsonl").chmod(0o600)
    (output / "part-2.jsonl").symlink_to((output / "part-2.jsonl").rename(tmp_path / "elsewhere"))
    with pytest.raises(reopt.InputError):
        reopt.rescore_shards(shards, model, output)
    assert reopt.rescore_shards(shards, model, output).reused == 3
    reopt.rescore_shards(shards, model, tmp_path / "fresh")
    assert contents(output) == contents(tmp_path / "fresh")
    assert (output / "part-0.jsonl").stat().st_mode & 0o777 == 0o600 and (
        output / "part-2.jsonl"
    ).is_symlink()


@pytest.mark.parametrize("moves", [0, 3])
def test_a_stop_while_outputs_change_places_leaves_no_mix_and_no_work_to_repeat(shards, tmp_path, moves):
    output, other, move = tmp_path / "out", reopt.Update(S, 0.8), shutil.move
    reopt.rescore_shards(shards, UPDATE, output)
    reopt.rescore_shards(shards, other, tmp_path / "fresh")

    def stopping(source, target):
        if len(contents(output)) >= moves:
            raise KeyboardInterrupt
        move(source, target)

    with patch("shutil.move", stopping), pytest.raises(KeyboardInterrupt):
        reopt.rescore_shards(shards, other, output)
    assert len(contents(output)) == moves and contents(output).items() <= contents(tmp_path / "fresh").items()
    assert reopt.rescore_shards(shards, other, output).reused == 6
    assert contents(output) == contents(tmp_path / "fresh")


def test_an_image_in_two_shards_is_refused_and_leaves_no_wrong_scores(shards, tmp_path):
    write_shard(shards, 5, [2, 5])
    for _ in range(2):
        with pytest.raises(reopt.InputError, match=r"ulm_000002_000019.*part-2\.jsonl and part-5\.parquet"):
            reopt.rescore_shards(shards, UPDATE, tmp_path / "out")
        assert not {"part-2.jsonl", "part-5.parquet"} & set(contents(tmp_path / "out"))


def test_nothing_of_the_users_is_written_over(shards, tmp_path):
    before = contents(shards)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "part-0.jsonl").write_text("mine")
    for output in (shards, tmp_path, shards / "out", tmp_path / "other", tmp_path / "out.jsonl"):
        with pytest.raises(reopt.InputError):
            reopt.rescore_shards(shards, UPDATE, output)
    assert contents(shards) == before
    assert contents(tmp_path / "other") == {"part-0.jsonl": b"mine"}


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "parquet"])
def test_a_large_shard_goes_in_pieces_if_each_images_rows_are_together(
    suffix, together, tmp_path, monkeypatch
):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 40)
    monkeypatch.setattr(pieces, "_WHOLE_BYTES", 0)
    rows = SCENES.detections if together else [*SCENES.detections, SCENES.detections[0]]
    found = reopt.read_detections(RESULTS["jsonl"](replace(SCENES, detections=rows), tmp_path))
    reopt.write_detections(found, shard := tmp_path / "shards" / f"big.{suffix}")
    sizes = []

    class Watching:
        fingerprint = ""

        def rescore(self, detections, ignore_unknown):
            sizes.append(len(detections))
            return UPDATE.rescore(detections)

    summary = reopt.rescore_shards(shard.parent, Watching(), tmp_path / "out")
    after, wanted = reopt.read_detections(tmp_path / "out" / shard.name), UPDATE.rescore(found)
    assert (listed(after), after.row.tolist()) == (listed(wanted), wanted.row.tolist())
    assert (summary.boxes, summary.images) == (len(rows), 23)
    assert max(sizes) < 50 if together else sizes[-1] == len(rows)


def test_an_error_in_a_piece_is_placed_in_its_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 40)
    rows = [*SCENES.detections[:99], (23, 0, [1, 2, 3, 4], float("nan")), *SCENES.detections[99:]]
    shard = RESULTS["parquet"](replace(SCENES, detections=rows), tmp_path / "shards")
    with pytest.raises(reopt.InputError, match=r"results\.parquet, row") as caught:
        reopt.rescore_shards(shard.parent, UPDATE, tmp_path / "out")
    assert sum(int(word) for word in caught.value.record.split() if word.isdecimal()) == 100


@dataclass
class Stalling:
    """The first worker to reach a shard with image 3 says who it is, and waits to be killed."""

    folder: Path
    fingerprint: str = "stalling"

    def rescore(self, detections, ignore_unknown=False):
        (self.folder / f"{os.getpid()}.worked").touch()
        if "ulm_000003_000019" in detections.images.ids and not (self.folder / "stalled").exists():
            (self.folder / "pid").write_text(json.dumps(os.getpid()))
            (self.folder / "pid").replace(self.folder / "stalled")
            time.sleep(600)
        return UPDATE.rescore(detections, ignore_unknown)


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_gives_the_output_of_one_process_though_a_worker_is_killed(shards, scheduler, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    import psutil

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(
            reopt.rescore_shards, shards, Stalling(tmp_path), tmp_path / "out", scheduler=scheduler
        )
        while not (tmp_path / "stalled").exists() and not job.done():
            time.sleep(0.05)
        if not job.done():
            psutil.Process(json.loads((tmp_path / "stalled").read_text())).kill()
        assert job.result(timeout=300).shards == 6
    workers = {int(file.stem) for file in tmp_path.glob("*.worked")}
    assert len(workers) >= 2 and os.getpid() not in workers
    reopt.rescore_shards(shards, UPDATE, tmp_path / "alone")
    assert contents(tmp_path / "out") == contents(tmp_path / "alone")


def test_a_workers_error_reaches_the_user(shards, scheduler, tmp_path):
    (shards / "part-2.jsonl").write_text("{")
    with pytest.raises(reopt.InputError, match=r"part-2\.jsonl.*cut short"):
        reopt.rescore_shards(shards, UPDATE, tmp_path / "out", scheduler=scheduler)


def test_a_scheduler_that_is_not_there(shards, tmp_path, monkeypatch):
    import socket

    pytest.importorskip("distributed")
    monkeypatch.setattr("reopt.shards.cluster._SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(reopt.SettingError, match="No Dask scheduler answers"):
            reopt.rescore_shards(
                shards, UPDATE, tmp_path / "out", scheduler=f"127.0.0.1:{unused.getsockname()[1]}"
            )
