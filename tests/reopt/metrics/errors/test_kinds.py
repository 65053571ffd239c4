from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from benchmarks.diagnosis import by_tidecv, for_tidecv
from reopt.data.truth import Coverage
from reopt.metrics import match
from reopt.metrics.errors import KINDS, errors_of
from tests.reopt.metrics.test_evaluate import REAL, real_paths
from tests.scenes import detections_of, random_scenes, truth_of

BOX, SHIFTED, AWAY = [0, 0, 100, 100], [60, 0, 100, 100], [500, 500, 100, 100]
SCORED = [*REAL, ("coco/owlvit-truth", "coco/owlvit"), ("coco/yolov8n-truth", "coco/yolov8n")]


def real_matches(data, *names):
    return reopt.diagnose(*reopt.read_pair(*real_paths(data, *names))).matches


@pytest.mark.parametrize(("truth", "detections"), SCORED)
def test_real_detections_equal_tidecv(data, truth, detections):
    matches = real_matches(data, truth, detections)
    expected = by_tidecv(*for_tidecv(matches.truth, matches.detections))
    assert errors_of(matches).lost == pytest.approx(expected, abs=1e-9, rel=0)


def test_without_scores_it_equals_tidecv_on_scores_that_follow_the_file(data):
    matches = real_matches(data, "voc07/test-truth", "voc07/gemma")
    in_order = replace(matches.detections, score=np.linspace(1, 0.5, len(matches.detections)))
    expected = by_tidecv(*for_tidecv(matches.truth, in_order))
    # One box lies exactly half in a crowd. pycocotools excuses it, and tidecv does not.
    assert errors_of(matches).lost == pytest.approx(expected, abs=2e-4, rel=0) and min(expected.values()) > 0


@given(seed=st.integers(0, 2**32), federated=st.booleans())
def test_equals_tidecv_with_crowds_and_with_lists_of_checked_classes(seed, federated):
    truth, found = random_scenes(seed, images=30, guesses=20)
    random = np.random.default_rng(seed)
    # tidecv breaks ties in score and in IoU its own way.
    truth = replace(truth, xywh=truth.xywh + random.random(truth.xywh.shape))
    found = replace(found, xywh=np.abs(found.xywh) + 1, score=random.random(len(found)))
    if federated:
        absent, incomplete = (
            {key: set(np.flatnonzero(random.random(3) < 0.3).tolist()) for key in truth.images.ids}
            for _ in "ab"
        )
        truth = replace(truth[~truth.crowd & ~truth.difficult], coverage=Coverage(absent, incomplete))
    wanted, given_rows = for_tidecv(truth, found)
    for image, key in enumerate(truth.images.ids if federated else ()):
        checked = (absent[key] | set(truth.label[truth.image == image].tolist())) - incomplete[key]
        for label in {0, 1, 2} - checked:
            wanted.add_ignore_region(image, label)
    assert errors_of(match(truth, found)).lost == pytest.approx(by_tidecv(wanted, given_rows), abs=1e-9)


@pytest.mark.parametrize("protocol", ["coco", "voc07", "paper"])
@pytest.mark.parametrize(
    ("kind", "wrong"),
    [
        ("class", (0, 1, BOX)),
        ("place", (0, 0, SHIFTED)),
        ("both", (0, 1, SHIFTED)),
        ("background", (0, 0, AWAY)),
    ],
)
def test_one_false_box_costs_only_its_kind(protocol, kind, wrong):
    truth = truth_of([(0, 0, BOX), (1, 1, BOX)], 2)
    found = detections_of([(*wrong, 0.9), (0, 0, BOX, 0.5), (1, 1, BOX, 0.5)], 2)
    assert errors_of(match(truth, found, protocol)).lost == pytest.approx(
        dict.fromkeys(KINDS, 0) | {kind: 0.25}
    )


def test_a_class_without_objects_stays_out_of_the_mean():
    truth = truth_of([(0, 0, BOX)])
    lost = errors_of(match(truth, detections_of([(0, 0, BOX, 0.5), (0, 2, AWAY, 0.9)]))).lost
    assert lost == dict.fromkeys(KINDS, 0)


def test_an_image_with_more_objects_than_the_cap_is_not_cut_across_classes():
    rows = [(0, at % 3, [200 * at, 0, 100, 100]) for at in range(150)]
    errors = errors_of(match(truth_of(rows), detections_of([(*row, 0.5) for row in rows])))
    assert not errors.missed.any()
