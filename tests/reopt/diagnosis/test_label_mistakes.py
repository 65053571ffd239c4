import csv
from dataclasses import replace

import numpy as np
import pytest

import reopt
from benchmarks.accuracy.label_mistakes import by_diagnose, by_score, share_spoiled, spoiled
from reopt.data.detections import concatenated
from reopt.data.truth import Coverage
from tests.scenes import detections_of, truth_of

BOX = [10, 10, 100, 100]


@pytest.mark.parametrize(
    "files",
    [
        ("voc07/test-truth", "voc07/yolov2"),
        ("coco/detr-truth", "coco/detr"),
        ("coco/owlvit-truth", "coco/owlvit"),
    ],
)
def test_the_first_fifty_are_mostly_labels_that_were_spoiled(data, files):
    matches = reopt.diagnose(*reopt.read_pair(*(data / f"{name}.json.gz" for name in files))).matches
    truth, objects = spoiled(matches.truth, 0.05, seed=77)
    ours, score = (
        share_spoiled(objects, *rank(truth, matches.detections)) for rank in (by_diagnose, by_score)
    )
    assert ours >= 0.8 and ours > score


@pytest.fixture
def scenes():
    """Each object has a sure box and a weak false one. Image 0 lacks its label, and 1 has a wrong one."""
    names, images = ["=cat", "dog", "bird"], range(90)
    truth = truth_of([(image, 0 if image == 1 else image % 3, BOX) for image in images[1:]], 90, names)
    sure = [(image, image % 3, [11, 10, 100, 100], 0.99 - image / 1000) for image in images]
    weak = [(image, image % 3, [300, 300, 40, 40], 0.3) for image in images]
    return truth, detections_of(sure + weak, 90, names)


def test_both_kinds_are_found_once_and_written_as_text(scenes, tmp_path):
    truth, found = scenes
    echo = replace(found[0], score=[0.985], xywh=[[12, 11, 100, 100]])
    reopt.diagnose(truth, concatenated([found, echo])).write_label_mistakes(tmp_path / "m.csv")
    with (tmp_path / "m.csv").open() as file:
        rows = sorted(
            (row["image_id"], row["kind"], row["label"], row["suggested"], row["left"])
            for row in csv.DictReader(file)
        )
    assert rows == [("0", "missing label", "", "'=cat", "11.0"), ("1", "wrong class", "'=cat", "dog", "10.0")]


def test_nothing_is_missing_in_a_crowd_or_of_a_class_that_was_not_checked(scenes):
    truth, found = scenes

    def images(truth):
        return {each.image_id for each in reopt.diagnose(truth, found).label_mistakes}

    assert images(replace(truth, coverage=Coverage({0: {0}, 1: {1}}, {}))) == {0, 1}
    assert images(replace(truth, coverage=Coverage({1: {1}}, {}))) == {1}
    assert images(replace(truth, coverage=Coverage({0: {0}, 1: {1}}, {1: {1}}))) == {0}
    rows = [(*row, "") for row in zip(truth.image, truth.label, truth.xywh, strict=True)]
    assert images(truth_of([*rows, (0, 0, [0, 0, 200, 200], "crowd")], 90, truth.labels.names)) == {1}


def test_the_scale_of_the_scores_makes_no_difference(scenes):
    truth, found = scenes
    plain, odds = (
        reopt.diagnose(truth, each).label_mistakes
        for each in (found, replace(found, score=np.log(found.score)))
    )
    assert [each[:5] for each in plain] == [each[:5] for each in odds] != []


def test_a_few_hits_accuse_no_label(scenes):
    assert reopt.diagnose(*(each.take_images(np.arange(10)) for each in scenes)).label_mistakes == []
