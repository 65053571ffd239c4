"""Files as their own tools wrote them."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

import reopt
from reopt.data.joining.join import join


def rows_by_image(boxes, *columns):
    values = np.column_stack([boxes.xywh, *(getattr(boxes, column) for column in columns)]).round(6).tolist()
    rows = {}
    for image, name, row in zip(boxes.image.tolist(), boxes.names, values, strict=True):
        rows.setdefault(int(boxes.images.ids[image]), []).append((name, *row))
    return {image: sorted(found) for image, found in rows.items()}


def test_voc_xml_gives_the_boxes_of_its_coco_version(data):
    columns = ("area", "crowd", "difficult")
    ours = rows_by_image(reopt.read_truth(data / "formats/voc-xml"), *columns)
    theirs = rows_by_image(reopt.read_truth(data / "voc07/test-truth.json.gz"), *columns)
    theirs |= rows_by_image(reopt.read_truth(data / "voc07/trainval-truth.json.gz"), *columns)
    assert len(ours) == 40
    assert any(row[-1] for rows in ours.values() for row in rows)
    assert ours == {image: theirs[image] for image in ours}


def test_voc_results_give_the_boxes_and_metrics_of_their_coco_version(data):
    truth, ours = reopt.read_pair(data / "voc07/test-truth.json.gz", data / "formats/voc-results")
    theirs = reopt.read_against(truth, data / "voc07/unnamed.json.gz")
    assert rows_by_image(ours, "score") == rows_by_image(theirs, "score")
    assert reopt.evaluate(truth, ours).metrics["AP"] == pytest.approx(0.4793, abs=5e-5)


def test_voc_xml_and_voc_results_need_no_options(data):
    truth, found = reopt.read_pair(data / "formats/voc-xml", data / "formats/voc-results")
    joined = rows_by_image(join(found, truth.labels, truth.images, ignore_unknown=True).detections)
    everything = rows_by_image(
        reopt.read_detections(data / "voc07/unnamed.json.gz", data / "voc07/test-truth.json.gz")
    )
    assert (
        joined
        == {image: everything[image] for image in map(int, truth.images.ids) if image in everything}
        != {}
    )


def test_yolo_labels_give_the_boxes_of_their_coco_version(data):
    coco = reopt.read_truth(path := data / "coco/val2017-truth.json.gz")
    ours = rows_by_image(reopt.read_truth(data / "formats/yolo-labels", labels="coco80", images=path))
    theirs = rows_by_image(coco.take_rows(~coco.crowd))
    assert len(ours) == 30
    for image, rows in ours.items():
        assert [row[0] for row in rows] == [row[0] for row in theirs[image]]
        sides = [np.sort([row[1:] for row in found], axis=0) for found in (rows, theirs[image])]
        assert sides[0] == pytest.approx(sides[1], abs=0.02)


def test_official_coco_with_masks_and_crowds(data):
    path = data / "formats/coco-official-excerpt.json"
    annotations, truth = json.loads(path.read_text())["annotations"], reopt.read_truth(path)
    assert truth.crowd.any()
    assert sorted(zip(truth.xywh.tolist(), truth.area, truth.crowd, strict=True)) == sorted(
        (a["bbox"], a["area"], a["iscrowd"]) for a in annotations
    )


def test_a_background_in_fractions_is_read(data):
    truth = reopt.read_background(data / "coco/train2017-truth-normalised.json.gz")
    assert (len(truth.images), len(truth)) == (117_266, 849_942)


def test_probabilities_give_the_rows_of_the_results_file(data, tmp_path):
    truth, full = reopt.read_pair(data / "coco/detr-truth.json.gz", data / "coco/detr-probabilities.npz")
    plain = reopt.read_against(truth, data / "coco/detr.json.gz")
    assert full.probabilities.shape == (84_400, 80)
    assert full.xywh == pytest.approx(plain.xywh, abs=0.011)
    assert (full.label == plain.label).mean() > 0.99
    assert np.abs(full.score - plain.score).max() < 1e-3
    reopt.write_detections(full, tmp_path / "same.npz")
    with np.load(tmp_path / "same.npz") as ours, np.load(data / "coco/detr-probabilities.npz") as theirs:
        assert list(ours) == list(theirs)
        assert all(np.array_equal(ours[name], theirs[name]) for name in theirs)


@pytest.mark.parametrize("first", [0, 1])
def test_indices_for_cocos_ids_are_told_from_the_boxes(data, first, tmp_path):
    index = {key: position + first for position, key in enumerate(reopt.read_labels("coco").ids)}
    records = json.loads(gzip.decompress((data / "coco/detr.json.gz").read_bytes()))
    path = tmp_path / "indices.json"
    path.write_text(
        json.dumps([record | {"category_id": index[record["category_id"]]} for record in records])
    )
    with pytest.raises(reopt.InputError, match=r"do so only if they are (indices|positions)"):
        reopt.read_pair(data / "coco/detr-truth.json.gz", path, "coco")
    truth, found = reopt.read_pair(data / "coco/detr-truth.json.gz", path)
    assert found.labels == reopt.Labels.of(reopt.read_labels("coco").names, first)
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(0.3925, abs=5e-5)
    joined = join(found, truth.labels, truth.images)
    reopt.write_detections(joined.restore(replace(joined.detections)), tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "name", ["voc07/ssd300", "voc07/yolov2", "voc07/unnamed", "kitti/frustum", "coco/detr"]
)
def test_corners_are_caught_without_sizes_or_truth(data, name, tmp_path):
    found = reopt.read_detections(data / f"{name}.json.gz")
    reopt.write_detections(replace(found, xywh=found.xyxy, source=None), tmp_path / "corners.json")
    with pytest.raises(reopt.InputError, match="look like corners"):
        reopt.read_detections(tmp_path / "corners.json")


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("lvis_v1_train_cat_info.json", 1203, (1, "aerosol_can")),
        ("class-descriptions-boxable.csv", 601, (0, "Tortoise")),
        ("Objects365_names_fix.csv", 365, (1, "Person")),
    ],
)
def test_published_vocabularies(data, name, count, first):
    labels = reopt.read_labels(data / "formats/vocabularies" / name)
    assert (len(labels), (labels.ids[0], labels.names[0])) == (count, first)


def test_built_in_labels_are_the_datasets_own(data):
    assert reopt.read_labels("coco") == reopt.read_labels(data / "formats/coco-official-excerpt.json")
    assert reopt.read_labels("voc").names == reopt.read_labels(data / "voc07/test-truth.json.gz").names


@pytest.mark.parametrize(
    ("name", "truth"), [("voc07/ssd300", "voc07/test-truth"), ("coco/owlvit", "coco/owlvit-truth")]
)
def test_a_few_real_images_are_read_as_they_are_and_not_as_corners(data, name, truth, tmp_path):
    wanted, found = reopt.read_pair(data / f"{truth}.json.gz", data / f"{name}.json.gz")
    for first in range(0, 200, 10):
        few = replace(found.take_images(slice(first, first + 10)), source=None)
        for size in (1, 3, 10):
            reopt.write_detections(part := few.take_images(slice(size)), tmp_path / "d.json")
            assert reopt.read_against(wanted, tmp_path / "d.json").names == part.names
        reopt.write_detections(replace(few, xywh=few.xyxy), tmp_path / "d.json")
        with pytest.raises(reopt.InputError, match="two corners"):
            reopt.read_against(wanted, tmp_path / "d.json")


def test_detections_without_scores_give_the_published_figure(data):
    pair = reopt.read_pair(data / "voc07/test-truth.json.gz", data / "voc07/gemma.json.gz")
    assert reopt.evaluate(*pair).metrics["AP"] == pytest.approx(0.295, abs=5e-4)
