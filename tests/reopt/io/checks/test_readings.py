"""A file that could be read in another way is read rightly, or refused with advice that works."""

import json
import logging
from dataclasses import replace

import numpy as np
import pytest

import reopt
from reopt.data.builtin_labels import COCO
from reopt.data.joining import join as joining
from tests.reopt.io.samples import (
    NAMES,
    RESULTS,
    Sample,
    coco_dataset,
    coco_truth,
    corners,
    givens,
    save,
    save_rows,
    scenes,
    yolo_files,
)


def perfect(images, classes=8, names=NAMES):
    """Three boxes an image, each found exactly."""
    sample = scenes(images=images + 1)
    rows = [
        row
        for image in range(1, images + 1)
        for row in [row for row in sample.objects if row[0] == image][:3]
    ]
    objects = [(image, at % classes, box) for at, (image, _, box) in enumerate(rows)]
    return Sample(
        sample.sizes, objects, [(*row, 0.9 - at / 1000) for at, row in enumerate(objects)], names[:classes]
    )


def truth_with_ids(sample, ids, folder, more=()):
    dataset = coco_dataset(sample)
    for part, field in (("categories", "id"), ("annotations", "category_id")):
        for record in dataset[part]:
            record[field] = ids[record[field]]
    dataset["categories"][:0] = more
    return save(folder / "truth.json", dataset)


def ap(*arguments, **options):
    return pytest.approx(reopt.evaluate(*reopt.read_pair(*arguments, **options)).metrics["AP"])


def with_ids(sample, change):
    return replace(
        sample, detections=[(image, change(label), *rest) for image, label, *rest in sample.detections]
    )


@pytest.mark.parametrize("results", ["coco", "yolo"])
@pytest.mark.parametrize("ids", [[1], [1, 2, 3], [3, 8, 21]])
@pytest.mark.parametrize("images", [2, 20])
def test_indices_are_told_from_ids_and_kept_for_the_model(images, ids, results, tmp_path, caplog):
    sample = perfect(images, len(ids))
    caplog.set_level(logging.INFO)
    truth, found = reopt.read_pair(truth_with_ids(sample, ids, tmp_path), RESULTS[results](sample, tmp_path))
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(1)
    assert found.labels == reopt.Labels.of(sample.names)
    assert "taken to be indices from 0, so that 0 is 'person'" in caplog.text


@pytest.mark.parametrize("results", ["coco", "ultralytics", "yolo"])
@pytest.mark.parametrize(
    "spare", [{"name": "people", "supercategory": "none"}, {"name": "person"}, {"name": "background"}]
)
def test_a_category_without_objects_does_not_take_the_detections(spare, results, tmp_path):
    sample = perfect(2, 1)
    path = truth_with_ids(sample, [1], tmp_path, [spare | {"id": 0}])
    dataset = json.loads(path.read_text())
    dataset["categories"][1]["supercategory"] = "people"
    assert ap(save(path, dataset), RESULTS[results](sample, tmp_path)) == 1


def test_cocos_ids_are_told_against_its_names_from_0(tmp_path):
    sample = perfect(20, 80, list(COCO.names))
    assert (
        ap(coco_truth(sample, tmp_path), RESULTS["coco"](with_ids(sample, COCO.ids.__getitem__), tmp_path))
        == 1
    )


def test_two_numberings_that_fit_alike_are_refused(tmp_path):
    """COCO's ids and positions from 1 part only at 12."""
    sample = replace(perfect(3), names=list(COCO.names))
    rows = [*with_ids(sample, lambda label: label + 1).detections, (1, 18, [1, 1, 9, 9], 0.1)]
    with pytest.raises(reopt.InputError, match="Give `labels`"):
        reopt.read_pair(
            coco_truth(sample, tmp_path), RESULTS["coco"](replace(sample, detections=rows), tmp_path)
        )


@pytest.mark.parametrize("results", ["coco", "ultralytics", "yolo", "npz"])
def test_shifted_classes_against_given_labels_are_refused_until_those_are_right(results, tmp_path):
    sample = replace(perfect(2, 4), names=NAMES[:6])
    paths = (
        coco_truth(sample, tmp_path),
        RESULTS[results](with_ids(sample, lambda label: label + 1), tmp_path),
    )
    with pytest.raises(reopt.InputError, match=r"do so only if .* is 'person'. Give `labels` with"):
        reopt.read_pair(*paths, **givens(sample, tmp_path))
    rows = list(enumerate(sample.names, 1 + (results == "ultralytics")))
    labels = save_rows(tmp_path / "ids.csv", rows, ["id", "name"])
    if results == "yolo":
        labels = save(tmp_path / "lines.txt", "\n".join(["unused", *sample.names]))
    assert ap(*paths, labels=labels) == 1


def test_a_detector_that_takes_one_class_for_its_neighbour_is_only_poor(tmp_path):
    sample = perfect(20, 4)
    confused = with_ids(sample, lambda label: 2 if label == 1 else label)
    assert reopt.read_pair(coco_truth(sample, tmp_path), RESULTS["coco"](confused, tmp_path))[
        1
    ].labels.ids == (0, 1, 2, 3)


def frames(sample, folder, image_id):
    """Truth whose ids count from 0 and whose files from 1, and results under `image_id`."""
    dataset = coco_dataset(sample)
    for image in dataset["images"]:
        image |= {"id": image["id"] - 100, "file_name": f"{image['id'] - 99:04d}.jpg"}
    dataset["images"].append({"id": len(sample.sizes), "file_name": "last.jpg"})
    for annotation in dataset["annotations"]:
        annotation["image_id"] -= 100
    rows = [[image_id(image), label, box, score] for image, label, box, score in sample.detections]
    return save(folder / "t.json", dataset), save_rows(
        folder / "d.json", rows, ["image_id", "category_id", "bbox", "score"]
    )


@pytest.mark.parametrize("shift", [0, 1])
def test_image_ids_that_fit_both_as_ids_and_as_names_are_told_from_the_boxes(shift, tmp_path):
    assert ap(*frames(perfect(3), tmp_path, lambda image: image + shift)) == 1


def test_image_ids_that_are_positions_are_refused(tmp_path):
    sample = perfect(3)
    rows = [[image, label, box, score] for image, label, box, score in sample.detections]
    path = save_rows(tmp_path / "d.json", rows, ["image_id", "category_id", "bbox", "score"])
    with pytest.raises(reopt.InputError, match="image ids are positions from 0"):
        reopt.read_pair(coco_truth(sample, tmp_path), path)


def centre(box):
    return [box[0] + box[2] / 2, box[1] + box[3] / 2, *box[2:]]


@pytest.mark.parametrize(
    ("titles", "convert", "right"),
    [
        ("bbox", corners, "xyxy"),
        ("xywh", centre, "cxcywh"),
        ("x, y, width, height", centre, "x_center, y_center, width, height"),
        ("xmin, ymin, xmax, ymax", list, "left, top, width, height"),
    ],
)
def test_boxes_under_the_wrong_titles_are_refused_until_those_are_right(titles, convert, right, tmp_path):
    sample = perfect(1, 1)

    def table(titles):
        rows = [
            [100 + image, label, score, *(convert(box) if "," in titles else [convert(box)])]
            for image, label, box, score in sample.detections
        ]
        return save_rows(tmp_path / "d.json", rows, ["image_id", "category_id", "score", *titles.split(", ")])

    with pytest.raises(reopt.InputError, match=f"Call the box's fields .*`{right}`"):
        reopt.read_pair(coco_truth(sample, tmp_path), table(titles))
    assert ap(coco_truth(sample, tmp_path), table(right)) == 1


@pytest.mark.parametrize(
    ("results", "order", "message"),
    [
        ("yolo", [0, 5, 1, 2, 3, 4], "confidence before the box"),
        ("yolo", [0, 2, 1, 4, 3, 5], "x and y swapped"),
        ("voc", [0, 2, 3, 4, 5, 1], "confidence after the box"),
        ("voc", [0, 1, 2, 4, 3, 5], "as x, x, y, y"),
        ("voc", [0, 1, 4, 5, 2, 3], "in the opposite order"),
    ],
)
def test_columns_in_another_order_are_named(results, order, message, tmp_path):
    sample = perfect(1, 1)
    for file in (folder := RESULTS[results](sample, tmp_path)).iterdir():
        file.write_text(
            "".join(f"{' '.join(np.array(line.split())[order])}\n" for line in file.read_text().splitlines())
        )
    with pytest.raises(reopt.InputError, match=message):
        reopt.read_pair(coco_truth(sample, tmp_path), folder)


def test_a_language_models_boxes_in_thousandths_are_named(tmp_path):
    sample = perfect(2)
    rows = [
        [
            100 + image,
            label,
            (np.array(corners(box)) / np.tile(sample.sizes[image], 2) * 1000)[[1, 0, 3, 2]].tolist(),
        ]
        for image, label, box in sample.objects
    ]
    path = save_rows(tmp_path / "d.json", rows, ["image_id", "category_id", "bbox"])
    with pytest.raises(reopt.InputError, match="two corners, with x and y swapped, in thousandths"):
        reopt.read_pair(coco_truth(sample, tmp_path), path)


@pytest.mark.parametrize("results", ["coco", "csv", "voc", "yolo"])
def test_track_ids_in_place_of_scores_are_refused(results, tmp_path):
    sample = perfect(3)
    tracked = replace(sample, detections=[(*row, at % 3 + 1) for at, row in enumerate(sample.objects)])
    with pytest.raises(reopt.InputError, match="track"):
        reopt.read_pair(coco_truth(sample, tmp_path), RESULTS[results](tracked, tmp_path))


def test_percentages_are_scores(tmp_path):
    sample = perfect(3)
    percent = replace(sample, detections=[(*row, 99 - 7 * at) for at, row in enumerate(sample.objects)])
    assert ap(coco_truth(sample, tmp_path), RESULTS["csv"](percent, tmp_path)) == 1


def test_boxes_that_fit_nothing_in_any_way_are_mentioned(tmp_path, caplog):
    sample = perfect(20)
    small = replace(
        sample, detections=[(i, label, [side / 3 for side in box], 0.5) for i, label, box in sample.objects]
    )
    reopt.read_pair(coco_truth(sample, tmp_path), RESULTS["coco"](small, tmp_path))
    assert "at the same size?" in caplog.text


def test_a_box_with_swapped_corners_is_named(tmp_path, caplog):
    reopt.read_detections(
        save(tmp_path / "d.csv", "image,label,x1,y1,x2,y2,score\na,b,5,5,9,9,1\na,b,9,5,5,9,1\n")
    )
    assert "d.csv, line 3: the box has a negative size" in caplog.text


def test_ultralytics_json_without_file_names_with_and_without_truth(tmp_path):
    sample = perfect(2, 3)
    yaml = save(tmp_path / "data.yaml", f"names: {sample.names}")

    def results(rows):
        rows = [[sample.stem(image), label + 1, box, score] for image, label, box, score in rows]
        return save_rows(tmp_path / "p.json", rows, ["image_id", "category_id", "bbox", "score"])

    assert ap(coco_truth(sample, tmp_path), results(sample.detections), yaml) == 1
    assert reopt.read_detections(tmp_path / "p.json", yaml).names[:3] == sample.names
    with pytest.raises(reopt.InputError, match="fits both"):
        reopt.read_detections(results(sample.detections[:2]), yaml)


def test_spellings_are_joined_and_told_once(caplog, monkeypatch):
    """RT-DETR and D-FINE name COCO's classes as VOC does."""
    monkeypatch.setattr(joining, "_told", set())
    voc = {"motorcycle": "motorbike", "airplane": "aeroplane", "couch": "sofa", "tv": "tvmonitor"}
    voc |= {"potted plant": "pottedplant", "dining table": "diningtable"}
    id2label = {key: voc.get(name, name) for key, name in enumerate(COCO.names)}
    caplog.set_level(logging.INFO)
    for key, name in enumerate(COCO.names):
        frame = reopt.from_transformers(
            {"boxes": [[5, 5, 50, 50]], "scores": [0.5], "labels": [key]}, id2label
        )
        joined = joining.join(frame, COCO)
        assert (joined.detections.names, joined.restore(joined.detections).names) == ([name], [id2label[key]])
    assert caplog.text.count("'sofa' is 'couch'") == len(caplog.records) == 1


def test_names_that_do_not_join_suggest_a_translation_and_never_an_empty_result(tmp_path):
    found = RESULTS["csv"](replace(Sample(), names=list("abc")), tmp_path)
    with pytest.raises(reopt.InputError, match="kgstore translate") as refusal:
        ap(coco_truth(Sample(), tmp_path), found)
    assert "--translate" in refusal.value.problem and "ignore" not in refusal.value.problem


def test_names_against_truth_that_has_only_numbers(tmp_path):
    sample, options = perfect(2), givens(perfect(2), tmp_path)
    paths = yolo_files(sample, sample.objects, tmp_path / "set" / "wanted"), RESULTS["csv"](sample, tmp_path)
    with pytest.raises(
        reopt.InputError, match=r"such as '\w+', and those of the truth are only numbers. Give `labels`"
    ):
        ap(*paths, images=options["images"])
    assert ap(*paths, **options) == 1
