"""One dataset gives one answer, however it is written."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from reopt.io.registry import BY_NAME
from tests.reopt.io.samples import (
    NAMES,
    RESULTS,
    TRUTHS,
    Sample,
    expected,
    givens,
    listed,
    scenes,
    text_files,
)

SCENES = scenes()
S = reopt.Similarity(tuple(NAMES), np.random.default_rng(1).random((8, 8)) ** 6)
UPDATE = reopt.Update(S, 0.1)
WRITABLE = [name for name, known in BY_NAME.items() if known.function("write")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a set, café")
    truths = {name: write(SCENES, folder) for name, write in TRUTHS.items()}
    return truths, {name: write(SCENES, folder) for name, write in RESULTS.items()}, givens(SCENES, folder)


@pytest.fixture(scope="module")
def answer(files):
    truth, detections = reopt.read_pair(files[0]["coco"], files[1]["coco"])
    rescored = UPDATE.rescore(detections)
    assert 0.03 < (rescored.label != detections.label).mean() < 1
    return reopt.evaluate(truth, detections).metrics, listed(rescored)


@pytest.mark.parametrize("results", RESULTS)
@pytest.mark.parametrize("truth", TRUTHS)
def test_the_same_metrics_and_new_scores(files, answer, truth, results, tmp_path):
    wanted, found = reopt.read_pair(files[0][truth], files[1][results], **files[2])
    assert listed(wanted) == expected(SCENES, SCENES.objects)
    assert listed(found) == expected(SCENES, SCENES.detections)
    assert len(wanted.images) == len(SCENES.sizes)
    assert reopt.evaluate(wanted, found).metrics == pytest.approx(answer[0], abs=1e-9)

    output = tmp_path / reopt.output_name(found, "rescored")
    reopt.write_detections(UPDATE.rescore(found), output)
    again = listed(reopt.read_detections(output, **files[2]))
    assert [row[:-1] for row in again] == [row[:-1] for row in answer[1]]
    assert [row[-1] for row in again] == pytest.approx([row[-1] for row in answer[1]], abs=3e-6)


@pytest.mark.parametrize("results", RESULTS)
@pytest.mark.parametrize("truth", ["coco", "yolo", "cityscapes"])
def test_a_truth_with_ids_and_sizes_needs_no_options(files, answer, truth, results):
    if truth != "coco" and results in ("coco", "npz"):
        with pytest.raises(reopt.InputError, match="images that the truth lacks"):
            reopt.evaluate(*reopt.read_pair(files[0][truth], files[1][results]))
    else:
        pair = reopt.read_pair(files[0][truth], files[1][results])
        assert reopt.evaluate(*pair).metrics == pytest.approx(answer[0], abs=1e-9)


@pytest.mark.parametrize("target", WRITABLE)
@pytest.mark.parametrize("results", RESULTS)
def test_any_format_converts_to_any_other(files, results, target, tmp_path):
    suffix = {
        "coco": ".json",
        "json_lines": ".jsonl",
        "csv_table": ".csv",
        "parquet": ".parquet",
        "npz": ".npz",
    }
    output = tmp_path / f"out{suffix.get(target, '')}"
    found = reopt.read_detections(files[1][results], **files[2])
    reopt.write_detections(found, output, format=None if target in suffix else target)
    assert listed(reopt.read_detections(output, **files[2])) == expected(SCENES, SCENES.detections)


@pytest.mark.parametrize("results", RESULTS)
def test_cut_rows_are_absent_and_second_labels_come_last(files, results, tmp_path):
    found = reopt.read_detections(files[1][results], **files[2])
    changed = found.take_rows(np.array([0, 0, 2, 3]))
    label = changed.label.copy()
    label[1] = (label[1] + 1) % len(NAMES)
    changed = replace(changed, label=label, score=np.array([0.5, 0.25, 0.125, 0.75]))
    output = tmp_path / reopt.output_name(found, "out")
    reopt.write_detections(changed, output)
    again = reopt.read_detections(output, **files[2])
    assert listed(again) == listed(changed)
    if output.is_file():
        assert again.score[np.argsort(again.row)].tolist() == [0.5, 0.125, 0.75, 0.25]


_BOX = st.tuples(*[st.integers(16, 400).map(lambda eighths: eighths / 8)] * 4).map(list)
_ROW = st.tuples(st.integers(0, 2), st.integers(0, 7), _BOX, st.floats(0.001, 0.999))


@pytest.mark.parametrize("results", RESULTS)
@given(rows=st.lists(_ROW, max_size=6))
def test_a_round_trip_changes_nothing(results, rows, tmp_path_factory):
    sample, folder = Sample(detections=rows), tmp_path_factory.mktemp("trip")
    source, options = RESULTS[results](sample, folder), givens(sample, folder)
    found = reopt.read_detections(source, **options)
    assert sorted(found.score) == sorted(row[3] for row in rows)
    output = folder / reopt.output_name(found, "again")
    reopt.write_detections(found, output)
    assert listed(reopt.read_detections(output, **options)) == listed(found)
    if results not in ("npz", "parquet"):
        assert [f.read_bytes() for f in text_files(output)] == [f.read_bytes() for f in text_files(source)]


@pytest.mark.parametrize("truth", TRUTHS)
@given(rows=st.lists(_ROW.map(lambda row: row[:3]), min_size=1, max_size=6))
def test_truth_is_read_as_written(truth, rows, tmp_path_factory):
    sample = Sample(objects=rows)
    assert listed(reopt.read_truth(TRUTHS[truth](sample, tmp_path_factory.mktemp("trip")))) == expected(
        sample, rows
    )
