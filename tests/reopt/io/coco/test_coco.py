import json
from dataclasses import replace

import pytest

import reopt
from tests.reopt.io.samples import (
    NAMES,
    Sample,
    coco_dataset,
    coco_truth,
    rewritten,
    save,
    save_rows,
)

RECORD = (
    '{ "score" : 0.50, "segmentation": {"size": [4, 4], "counts": "a\\\\\\"}"}, "category_id": 4,'
    ' "image_id": "é", "keypoints": [1.0, 2e0, NaN], "bbox": [1, 2.50, 30, 4e1],'
    ' "mine": {"score": 1, "category_id": 4}}'
)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("d.json", "[\n @,\n @\n]\n"),
        ("d.jsonl", "@\r\n@\r\n"),
        ("d.json", '{"info": 1, "annotations": [@, @], "z": []}'),
    ],
)
def test_json_values_come_back_as_they_were_written(name, layout, tmp_path):
    text = layout.replace("@", RECORD)
    (tmp_path / name).write_bytes(text.encode())
    after = rewritten(tmp_path / name, tmp_path / f"out{name}").read_bytes().decode()
    wanted = text.replace("0.50", "0.25", 1).replace('"category_id": 4', '"category_id": 9', 1)
    assert after.replace(" ", "") == wanted.replace(" ", "")
    assert after.count("[1, 2.50, 30, 4e1]") == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d["images"].append(d["images"][0]), "image 4: the id 100 is also that of image 1"),
        (lambda d: d["images"].pop(0), "annotation 1: `images` lacks the image_id 100"),
        (lambda d: d["categories"].pop(2), "annotation 2: `categories` lacks the category_id 2"),
        (lambda d: d["categories"][2].update(name="person"), "2 classes have the name 'person'"),
        (lambda d: d["annotations"][1].pop("bbox"), "annotation 2: `bbox` is missing"),
        (lambda d: d.pop("annotations"), "no list of `annotations`"),
    ],
)
def test_a_coco_dataset_that_contradicts_itself(change, message, tmp_path):
    change(dataset := coco_dataset(Sample()))
    with pytest.raises(reopt.InputError, match=message):
        reopt.read_truth(save(tmp_path / "t.json", dataset))


def test_an_unused_category_may_repeat_a_name(tmp_path):
    dataset = coco_dataset(Sample())
    dataset["categories"].insert(0, {"id": 50, "name": "car"})
    truth = reopt.read_truth(save(tmp_path / "t.json", dataset))
    assert (truth.labels, truth.names) == (reopt.Labels.of(NAMES), ["person", "car"])


def test_lvis_says_which_classes_were_looked_for(tmp_path):
    dataset = coco_dataset(Sample())
    for image in dataset["images"]:
        image |= {"neg_category_ids": [], "coco_url": f"http://example.org/val/{image.pop('file_name')}"}
    dataset["images"][1] |= {"neg_category_ids": [4, 5], "not_exhaustive_category_ids": [2]}
    dataset["categories"][2]["frequency"] = "r"
    truth = reopt.read_truth(save(tmp_path / "t.json", dataset))
    assert truth.images.file_names[0] == "ulm_000000_000019.png"
    assert truth.coverage.absent == {100: set(), 101: {4, 5}, 102: set()}
    assert (truth.coverage.incomplete[101], truth.coverage.frequency) == ({2}, {2: "r"})
    assert reopt.read_truth(coco_truth(Sample(), tmp_path)).coverage is None


@pytest.mark.parametrize("scores", [[{"score": 0.5}, {}], [{}, {"score": 0.5}]])
def test_a_score_on_only_some_rows_is_an_error(scores, tmp_path):
    records = [{"image_id": 1, "category_id": 4, "bbox": [1, 2, 30, 40]} | score for score in scores]
    with pytest.raises(reopt.InputError, match=rf"record {scores.index({}) + 1}: `score` is missing"):
        reopt.read_detections(save(tmp_path / "d.json", records))


def ultralytics(tmp_path, *ids):
    rows = [[7, "0007.jpg", key, [1, 2, 30, 40], 0.5] for key in ids]
    return save_rows(tmp_path / "d.json", rows, ["image_id", "file_name", "category_id", "bbox", "score"])


@pytest.mark.parametrize(
    ("ids", "labels", "names"),
    [
        ([1, 20], "voc", ["aeroplane", "tvmonitor"]),
        ([18, 90], "coco80", ["dog", "toothbrush"]),
        ([12, 17], "coco80", ["stop sign", "dog"]),
        ([1, 3], "coco80", ["person", "car"]),
        ([1, 18], "coco", ["person", "dog"]),
    ],
)
def test_ultralytics_numbering(ids, labels, names, tmp_path):
    found = reopt.read_detections(ultralytics(tmp_path, *ids), labels)
    assert found.names == names
    reopt.write_detections(replace(found, label=found.label[::-1]), tmp_path / "out.json")
    assert [row["category_id"] for row in json.loads((tmp_path / "out.json").read_text())] == ids[::-1]


def test_ultralytics_numbering_that_fits_two_ways_is_refused(tmp_path):
    with pytest.raises(reopt.InputError, match="fits both"):
        reopt.read_detections(ultralytics(tmp_path, 1, 18), "coco80")


def test_ultralytics_joins_on_the_file_name_not_the_id(tmp_path):
    images = [
        {"id": 7, "file_name": "0001.jpg"},
        {"id": 1, "file_name": "val/0007.jpg", "width": 50, "height": 60},
    ]
    found = reopt.read_detections(
        ultralytics(tmp_path, 1), images=save(tmp_path / "i.json", {"images": images})
    )
    assert (found.images.ids, found.images.sizes.tolist()) == ([1], [[50, 60]])
