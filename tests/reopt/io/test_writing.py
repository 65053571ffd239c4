"""A writer writes every column that changed, in every format."""

import json
from dataclasses import replace

import numpy as np
import pytest

import reopt
from reopt.data.joining.classes import unnumbered
from tests.reopt.io.samples import (
    RESULTS,
    Sample,
    coco_dataset,
    givens,
    listed,
    save,
    save_rows,
    scenes,
    yolo_results,
)

SCENES = scenes(images=4)
WRITABLE = ["coco", "json_lines", "csv_table", "parquet", "npz", "yolo", "voc_results"]


def scored_dataset(sample, folder):
    dataset = coco_dataset(replace(sample, objects=[row[:3] for row in sample.detections]))
    for annotation, row in zip(dataset["annotations"], sample.detections, strict=True):
        annotation["score"] = row[3]
    return save(folder / "scored.json", dataset)


INPUTS = RESULTS | {"dataset": scored_dataset}
each_input = pytest.mark.parametrize("results", INPUTS)


def read(results, folder):
    options = givens(SCENES, folder)
    return reopt.read_detections(INPUTS[results](SCENES, folder), **options), options


def written(detections, folder):
    reopt.write_detections(detections, path := folder / reopt.output_name(detections, "out"))
    return path


@each_input
def test_moved_boxes(results, tmp_path):
    found, options = read(results, tmp_path)
    moved = replace(found, xywh=found.xywh + (found.row % 2)[:, None] * [1.5, -2, 3, 0.25])
    assert (
        listed(reopt.read_detections(written(moved, tmp_path), **options)) == listed(moved) != listed(found)
    )


@each_input
def test_boxes_on_other_images(results, tmp_path):
    found, options = read(results, tmp_path)
    shifted = replace(
        found, images=reopt.read_images(options["images"]).take(np.arange(1, 1 + len(found.images)) % 4)
    )
    assert (
        listed(reopt.read_detections(written(shifted, tmp_path), **options))
        == listed(shifted)
        != listed(found)
    )


@pytest.mark.parametrize(
    "labels", [reopt.Labels(("vehicle", "Person"), (30, 0)), unnumbered(["vehicle", "Person"])]
)
@each_input
def test_another_vocabulary(results, labels, tmp_path):
    found, options = read(results, tmp_path)
    label = np.isin(found.names, ["person", "rider"]).astype(int)
    assert 0 < label.sum() < len(label)
    translated = replace(found, labels=labels, label=label, probabilities=None)
    ids_alone = results in ("coco", "ultralytics") and labels.ids[0] > 0
    again = reopt.read_detections(
        written(translated, tmp_path), labels if ids_alone else None, options["images"]
    )
    assert listed(again) == listed(translated)
    assert set(again.labels.names) == {"vehicle", "Person"}
    if labels.ids[0] > 0 and results in ("coco", "ultralytics", "yolo", "npz", "dataset"):
        assert dict(zip(again.labels.names, again.labels.ids, strict=True)) == {"vehicle": 30, "Person": 0}


@pytest.mark.parametrize("results", ["csv", "voc"])
def test_a_file_keeps_its_own_spelling_until_it_is_translated(results, tmp_path):
    sample = Sample(names=["sofa", "b", "c"])
    found = reopt.read_detections(RESULTS[results](sample, tmp_path), reopt.Labels.of(["couch", "b", "c"]))
    assert "sofa" in reopt.read_detections(written(replace(found, score=found.score / 2), tmp_path)).names
    translated = replace(found, labels=reopt.Labels.of(["couch", "b", "c"]))
    assert sorted(reopt.read_detections(written(translated, tmp_path / "new")).names) == ["c", "couch"]


@pytest.mark.parametrize("target", WRITABLE)
def test_detections_without_a_source(target, tmp_path):
    found, options = read("coco", tmp_path)
    fused = replace(found, source=None, row=found.row * 7 + 1000)
    suffix = {
        "coco": ".json",
        "json_lines": ".jsonl",
        "csv_table": ".csv",
        "parquet": ".parquet",
        "npz": ".npz",
    }
    reopt.write_detections(fused, path := tmp_path / f"out{suffix.get(target, '')}", target)
    assert listed(reopt.read_detections(path, **options)) == listed(found)


@each_input
def test_a_row_without_a_record_is_refused(results, tmp_path):
    found, _ = read(results, tmp_path)
    with pytest.raises(reopt.InputError, match=rf"has {len(found)} records.*source=None"):
        written(replace(found, row=found.row + 1), tmp_path)


@pytest.mark.parametrize("source", ["kept", "dropped"])
@each_input
def test_extra_columns_are_written_or_refused(results, source, tmp_path):
    found, options = read(results, tmp_path)
    path = tmp_path / reopt.output_name(found, "out")
    form = found.source.format
    tracked = replace(
        found, extra={"track_id": found.row + 5}, source=found.source if source == "kept" else None
    )
    if results == "voc":
        with pytest.raises(reopt.InputError, match="no place for `track_id`"):
            reopt.write_detections(tracked, path, form)
        return
    reopt.write_detections(tracked, path, form)
    reopt.write_detections(reopt.read_detections(path, **options), tmp_path / "plain.jsonl")
    if results == "jsonl":
        (tmp_path / "plain.jsonl").write_bytes(path.read_bytes())
    rows = map(json.loads, (tmp_path / "plain.jsonl").read_text().splitlines())
    assert {round(row["score"], 6): int(row["track_id"]) for row in rows} == dict(
        zip(found.score, found.row + 5, strict=True)
    )
    with pytest.raises(reopt.InputError, match=r"`bbox`|`x`"):
        reopt.write_detections(replace(tracked, extra={"bbox": found.row, "x": found.row}), path, form)


def test_changed_probabilities(tmp_path):
    found, options = read("npz", tmp_path)
    changed = np.maximum(found.probabilities, 0.001)
    again = reopt.read_detections(written(replace(found, probabilities=changed), tmp_path), **options)
    assert again.probabilities == pytest.approx(changed)


def test_second_labels_get_annotation_ids_of_their_own(tmp_path):
    found, _ = read("dataset", tmp_path)
    twice = found[[0, 0, 1, 1, 2]]
    annotations = json.loads(written(twice, tmp_path).read_text())["annotations"]
    assert [each["id"] for each in annotations] == [1, 2, 3, len(found) + 1, len(found) + 2]


@pytest.mark.parametrize("suffix", [".json", ".csv", ".parquet"])
def test_every_column_that_holds_the_box_moves_and_a_mask_stays(suffix, tmp_path):
    columns = ["image_id", "label", "score", "xywh", "xyxy", "segmentation"]
    path = save_rows(
        tmp_path / f"d{suffix}", [[1, "cat", 0.5, [25, 40, 30, 40], [10, 20, 40, 60], "mask"]], columns
    )
    found = reopt.read_detections(path)
    after = written(replace(found, xywh=[[11.5, 20, 30, 40]]), tmp_path)
    table = reopt.read_detections(after).source.parsed.records.table
    cells = {name: json.loads(str(column[0])) for name, column in table.columns().items() if "xy" in name}
    assert cells == {"xywh": [26.5, 40, 30, 40], "xyxy": [11.5, 20, 41.5, 60]}
    assert table.columns()["segmentation"] == ["mask"]


@pytest.mark.parametrize(
    ("line", "moved"),
    [
        ("0.5 0.5 0.2 0.4 0.45 0.4 0.55 0.6", "0.55 0.5 0.3 0.4 0.45 0.4 0.55 0.6"),
        ("0.4 0.3 0.6 0.5 0.5 0.7", "0.4 0.3 0.7 0.5 0.55 0.7"),
    ],
)
def test_yolo_keypoints_stay_and_an_outline_is_stretched_to_its_box(line, moved, tmp_path):
    options = givens(Sample(), tmp_path)
    save(yolo_results(Sample(detections=[]), tmp_path) / f"{Sample().stem(0)}.txt", f"0 {line} 0.5 7\n")
    found = reopt.read_detections(tmp_path / "predicted", **options)
    (file,) = written(replace(found, xywh=[[80, 30, 60, 40]]), tmp_path).iterdir()
    assert file.read_text() == f"0 {moved} 0.5 7\n"


def test_scores_are_added_to_a_dataset_that_had_none(tmp_path):
    found = reopt.read_detections(save(tmp_path / "d.json", dataset := coco_dataset(Sample())))
    after = json.loads(written(replace(found, score=[0.5, 1]), tmp_path).read_text())
    assert [annotation.pop("score") for annotation in after["annotations"]] == [0.5, 1]
    assert after == dataset
