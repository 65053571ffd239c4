from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import reopt
from tests.reopt.io.samples import save

CAR = "Car 0.00 0 -1.58 100.00 50.00 200.50 120.00 1.65 1.67 3.64 -0.65 1.71 46.70 -1.59"
WALKER = "Pedestrian 0.00 1 0.2 10 20 30 80 1.8 0.5 1.2 1.8 1.4 8.4 0.01"
REGION = "DontCare -1 -1 -10 300 10 500 200 -1 -1 -1 -1000 -1000 -1000 -10"
STRAY = "Car -1 -1 -10 310 20 340 60 -1 -1 -1 -1000 -1000 -1000 -10"


@pytest.fixture
def kitti(tmp_path):
    save(tmp_path / "training/label_2/000000.txt", "")
    save(tmp_path / "training/label_2/000001.txt", f"{REGION}\n{CAR}\n{WALKER}\n")
    save(tmp_path / "training/calib/000001.txt", "P0: 1 2 3 4 5 6 7 8 9 10 11 12\n")
    (tmp_path / "training/image_2").mkdir()
    for stem in ("000000", "000001", "000002"):
        Image.new("1", (600, 300)).save(tmp_path / f"training/image_2/{stem}.png")
    save(tmp_path / "results/000001.txt", f"{STRAY} 0.9\n{CAR} 0.5\n{WALKER} 0.25\n")
    return tmp_path


@pytest.mark.parametrize("given", ["training", "training/label_2"])
def test_a_box_in_a_dont_care_region_does_not_count(kitti, given):
    truth, found = reopt.read_pair(kitti / given, kitti / "results")
    objects = truth[~truth.crowd]
    assert (objects.names, objects.xyxy[0].tolist()) == (["Car", "Pedestrian"], [100, 50, 200.5, 120])
    assert (truth.labels.names, truth.images.sizes.tolist()) == (("Car", "Pedestrian"), [[600, 300]] * 2)
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(1)
    assert reopt.evaluate(objects, found).classes["Car"]["AP"] == pytest.approx(0.5)
    assert reopt.read_background(kitti / given).names == ["Car", "Pedestrian"]


def test_results_come_back_with_their_other_numbers(kitti):
    found = reopt.read_detections(kitti / "results")[1:]
    labels = reopt.Labels.of(["Car", "road user"])
    reopt.write_detections(
        replace(found, labels=labels, score=[0.5, 0.75], xywh=found.xywh + np.array([[0], [1]])),
        kitti / "out",
    )
    walker = "road_user 0.00 1 0.2 11.0 21.0 32.0 82.0 1.8 0.5 1.2 1.8 1.4 8.4 0.01 0.75"
    assert (kitti / "out/000001.txt").read_text() == f"{CAR} 0.5\n{walker}\n"


def test_the_wrong_way_round(kitti):
    with pytest.raises(reopt.InputError, match=r"line 1: this line has a score. The truth goes first"):
        reopt.read_pair(kitti / "results", kitti / "training/label_2")
