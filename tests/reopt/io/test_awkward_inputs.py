"""Inputs that trip other tools, in each format that can hold them."""

import json
import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reopt
from tests.reopt.io.samples import (
    NAMES,
    RESULTS,
    TABLES,
    TRUTHS,
    Sample,
    coco_dataset,
    coco_results,
    coco_truth,
    corners,
    expected,
    givens,
    listed,
    save,
    save_rows,
    scenes,
)

UPDATE = reopt.Update(reopt.Similarity.identity(NAMES), 0.9)
SCENES = scenes()
each_result = pytest.mark.parametrize("results", RESULTS)
each_truth = pytest.mark.parametrize("truth", TRUTHS)


def pair(sample, folder, truth="coco", results="coco"):
    return reopt.read_pair(
        TRUTHS[truth](sample, folder), RESULTS[results](sample, folder), **givens(sample, folder)
    )


def with_rows(*rows):
    return Sample(detections=[*Sample().detections, *rows])


def with_boxes(change, sample=SCENES):
    rows = [
        (image, label, change(box, sample.sizes[image]), score)
        for image, label, box, score in sample.detections
    ]
    return replace(sample, detections=rows)


@each_result
def test_no_results_are_rescored_to_none_and_score_zero(results, tmp_path):
    truth, found = pair(Sample(detections=[]), tmp_path, results=results)
    assert reopt.evaluate(truth, found).metrics["AP"] == 0
    output = tmp_path / reopt.output_name(found, "out")
    reopt.write_detections(UPDATE.rescore(found), output)
    assert len(reopt.read_detections(output)) == 0
    assert results != "coco" or output.read_text() == "[]"


@pytest.mark.parametrize("ids", [[0, 1], [7, 7], [None, "a"]])
def test_annotation_ids_do_not_matter(ids, tmp_path):
    dataset = coco_dataset(Sample())
    for annotation, key in zip(dataset["annotations"], ids, strict=True):
        annotation["id"] = key
    truth, found = reopt.read_pair(save(tmp_path / "t.json", dataset), coco_results(Sample(), tmp_path))
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(1)


@each_truth
def test_crowd_and_area_are_optional(truth, tmp_path):
    wanted, _ = pair(Sample(), tmp_path, truth)
    assert wanted.area == pytest.approx([1200, 200])
    assert not wanted.crowd.any() and not wanted.difficult.any()


@pytest.mark.parametrize("suffix", [".json", *TABLES])
def test_area_crowd_and_ignore_are_read_where_given(suffix, tmp_path, caplog):
    columns = ["image_id", "category_id", "bbox", "area", "iscrowd", "ignore"]
    rows = [[100, 0, [10, 20, 30, 40], None, True, None], [101, 2, [50, 60, 20, 10], 7.5, False, 1]]
    path = save_rows(tmp_path / f"t{suffix}", rows, columns)
    if suffix == ".json":
        save(path, coco_dataset(Sample()) | {"annotations": json.loads(path.read_text())})
    with caplog.at_level(logging.INFO):
        truth = reopt.read_truth(path)
    assert truth.area.tolist() == [1200, 7.5]
    assert truth.crowd.tolist() == [True, False]
    assert truth.difficult.tolist() == [False, True]
    assert "count as ordinary objects" in caplog.text


@pytest.mark.parametrize("ids", [["007", "a/b.c", "1"], [2**60 + 1, 2**60, 5]])
@pytest.mark.parametrize("suffix", [".json", *TABLES])
def test_image_ids_are_written_back_as_given(suffix, ids, tmp_path):
    dataset = coco_dataset(Sample())
    for record, field in [
        *((i, "id") for i in dataset["images"]),
        *((a, "image_id") for a in dataset["annotations"]),
    ]:
        record[field] = ids[record[field] - 100]
    rows = [[ids[image], label, box, score] for image, label, box, score in Sample().detections]
    path = save_rows(tmp_path / f"d{suffix}", rows, ["image_id", "category_id", "bbox", "score"])
    truth, found = reopt.read_pair(save(tmp_path / "t.json", dataset), path)
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(1)
    reopt.write_detections(replace(found, score=found.score / 2), tmp_path / "out.json")
    assert [record["image_id"] for record in json.loads((tmp_path / "out.json").read_text())] == ids[:2]


@each_truth
def test_false_positives_misses_and_classes_without_objects(truth, tmp_path):
    box = [10, 20, 30, 40]
    sample = Sample(
        objects=[(0, 0, box), (1, 0, box)], detections=[(2, 0, box, 0.9), (0, 0, box, 0.8), (0, 4, box, 0.7)]
    )
    result = reopt.evaluate(*pair(sample, tmp_path, truth))
    assert result.metrics["AP"] == pytest.approx(0.5 * 51 / 101)
    assert result.metrics["AR100"] == 0.5
    assert result.classes["bus"]["AP"] is None


@each_result
def test_an_unknown_image_is_an_error_or_left_aside(results, tmp_path):
    sample = with_rows((2, 0, [5, 5, 20, 20], 0.99))
    truth = coco_truth(replace(sample, sizes=sample.sizes[:2]), tmp_path)
    wanted, found = reopt.read_pair(truth, RESULTS[results](sample, tmp_path))
    message = (
        r"1 detections? .* 1 images? .*(102|ulm_000002).*only some images are labelled.*ignore_unknown=True"
    )
    with pytest.raises(reopt.InputError, match=message):
        reopt.evaluate(wanted, found)
    assert reopt.evaluate(wanted, found, ignore_unknown=True).metrics["AP"] == pytest.approx(1)


@each_result
def test_an_unknown_class_is_an_error_or_left_aside(results, tmp_path):
    sample = with_rows((0, 7, [5, 5, 20, 20], 0.99))
    truth = coco_truth(replace(sample, names=NAMES[:4]), tmp_path)
    wanted, found = reopt.read_pair(truth, RESULTS[results](sample, tmp_path))
    with pytest.raises(
        reopt.InputError, match=r"1 detections? .* 1 class.*(id [78]|bicycle).*ignore_unknown=True"
    ):
        reopt.evaluate(wanted, found)
    assert reopt.evaluate(wanted, found, ignore_unknown=True).metrics["AP"] == pytest.approx(1)


def test_a_poor_detector_is_no_error(tmp_path):
    random = np.random.default_rng(0)
    rows = [(image, int(random.integers(8)), box, score) for image, _, box, score in SCENES.detections]
    for sample in (
        replace(SCENES, detections=rows),
        with_boxes(lambda box, size: [*random.uniform(0, 90, 2), 60, 60]),
    ):
        assert reopt.evaluate(*pair(sample, tmp_path)).metrics["AP"] < 0.2


@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
@pytest.mark.parametrize("place", ["box", "score"])
@each_result
def test_a_value_that_is_not_finite_is_named(results, place, bad, tmp_path):
    sample = with_rows((1, 2, [5, 5, bad if place == "box" else 20, 20], bad if place == "score" else 0.5))
    where = {
        "yolo": "000001_000019.txt, line 2",
        "voc": "car.txt, line 2",
        "csv": "line 4",
        "jsonl": "line 3",
    }
    with pytest.raises(reopt.InputError, match=where.get(results, "(record|row|box) 3") + ".*finite"):
        pair(sample, tmp_path, results=results)


@each_truth
def test_a_box_of_truth_that_is_not_finite_is_named(truth, tmp_path):
    sample = Sample(objects=[*Sample().objects, (1, 2, [5, 5, float("nan"), 20])])
    with pytest.raises(reopt.InputError, match=r"000001_000019|(annotation|line|row) [34]"):
        pair(sample, tmp_path, truth)


@each_result
def test_scores_above_one_are_evaluated_but_not_rescored(results, tmp_path):
    truth, found = pair(with_rows((0, 0, [100, 20, 30, 40], 7.5)), tmp_path, results=results)
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(0.75)
    with pytest.raises(reopt.InputError, match=r"7\.5"):
        UPDATE.rescore(found)


@each_result
def test_empty_and_negative_boxes_are_kept_and_match_nothing(results, tmp_path):
    sample = with_rows((0, 0, [10, 20, 0, 0], 0.95), (0, 0, [40, 60, -30, -40], 0.9))
    truth, found = pair(sample, tmp_path, results=results)
    assert listed(found) == expected(sample, sample.detections)
    assert reopt.evaluate(truth, found).classes["person"]["AP"] == pytest.approx(1 / 3)


def assert_names(error, pattern, folder):
    assert re.search(pattern, error.problem.replace(str(folder), "")), error


CONVENTIONS = {
    "corners": lambda box, size: corners(box),
    "centre": lambda box, size: [box[0] + box[2] / 2, box[1] + box[3] / 2, *box[2:]],
    "fractions": lambda box, size: (np.array(box) / np.tile(size, 2)).tolist(),
    "swapped": lambda box, size: [box[1], box[0], box[3], box[2]],
    "width and height taken for corners|top left corner and the size": lambda box, size: [
        *box[:2],
        box[2] - box[0],
        box[3] - box[1],
    ],
}


@pytest.mark.parametrize("convention", CONVENTIONS)
@each_result
def test_another_box_convention_is_named(results, convention, tmp_path):
    with pytest.raises(reopt.InputError) as refusal:
        pair(with_boxes(CONVENTIONS[convention]), tmp_path, results=results)
    assert_names(refusal.value, convention, tmp_path)
    assert "truth" not in Path(refusal.value.source).name


@pytest.mark.parametrize("convention", ["corners", "fractions"])
@each_result
def test_impossible_boxes_are_refused_without_any_truth(results, convention, tmp_path):
    sample = with_boxes(
        CONVENTIONS[convention], Sample(detections=[(0, 0, [120 + i, 50, 40, 30], 0.5) for i in range(10)])
    )
    with pytest.raises(reopt.InputError) as refusal:
        reopt.read_detections(RESULTS[results](sample, tmp_path), **givens(sample, tmp_path))
    assert_names(refusal.value, convention, tmp_path)


@pytest.mark.parametrize("truth", [name for name in TRUTHS if name != "cityscapes"])
@pytest.mark.parametrize("convention", ["corners", "fractions"])
def test_truth_in_another_convention_is_named(truth, convention, tmp_path):
    objects = [
        (image, label, CONVENTIONS[convention](box, SCENES.sizes[image]))
        for image, label, box in SCENES.objects
    ]
    with pytest.raises(reopt.InputError) as refusal:
        pair(replace(SCENES, objects=objects), tmp_path, truth)
    assert_names(refusal.value, convention, tmp_path)
    assert "results" not in Path(refusal.value.source).name


ODD_NAMES = ["nan", "null", "1", "Café", "a,b", "o'clock", "=1+1", "<b>", "no"]


@pytest.mark.parametrize(
    ("truth", "results"),
    [(name, "coco") for name in TRUTHS if name != "cityscapes"] + [("coco", name) for name in RESULTS],
)
def test_odd_labels_stay_that_text(truth, results, tmp_path):
    objects = [(0, label, [10 * label, 20, 9, 40]) for label in range(len(ODD_NAMES))]
    sample = Sample(objects=objects, detections=[(*row, 0.5) for row in objects], names=ODD_NAMES)
    wanted, found = pair(sample, tmp_path, truth, results)
    assert listed(wanted) == expected(sample, objects)
    reopt.write_detections(replace(found, label=found.label[::-1]), tmp_path / "out.csv")
    assert ",'=1+1," in (tmp_path / "out.csv").read_text()
    assert sorted(reopt.read_detections(tmp_path / "out.csv").names) == sorted(ODD_NAMES)


@each_result
def test_truth_and_detections_the_wrong_way_round(results, tmp_path):
    with pytest.raises(reopt.InputError, match=r"truth.*(goes first|goes before)"):
        reopt.read_pair(
            RESULTS[results](Sample(), tmp_path), coco_truth(Sample(), tmp_path), **givens(Sample(), tmp_path)
        )


@each_result
def test_an_input_is_never_written_over(results, tmp_path):
    _, found = pair(Sample(), tmp_path, results=results)
    for target in (
        found.source.path,
        tmp_path,
        *([found.source.path / "inside"] * found.source.path.is_dir()),
    ):
        with pytest.raises(reopt.InputError, match="the input"):
            reopt.write_detections(found, target)
