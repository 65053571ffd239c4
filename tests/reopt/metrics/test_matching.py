from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reopt import Images, SettingError
from reopt.data.ranking import best_first
from reopt.metrics import ap_ar, at_threshold, by_class, match, pr_curves, summarise
from reopt.metrics.verify import DisagreementError, check, reference_metrics
from tests.scenes import detections_of, random_scenes, truth_of

seeds = st.integers(0, 2**32)
BOX, AWAY = [0, 0, 100, 100], [500, 500, 100, 100]


@pytest.mark.parametrize("protocol", ["coco", "paper", "voc07"])
@given(seed=seeds, max_dets=st.sampled_from([None, None, 1, 3, 10, 12]), labels=st.integers(1, 4))
def test_equals_the_reference_with_crowds_ties_and_negative_sizes(protocol, seed, max_dets, labels):
    truth, detections = random_scenes(seed, labels=labels, guesses=24)
    matches = match(truth, detections, protocol, max_dets)
    expected = reference_metrics(truth, detections, matches.protocol)
    assert summarise(matches) == pytest.approx(expected, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("protocol", ["coco", "voc07"])
@pytest.mark.parametrize("objects", [10, 20, 100, 300])
def test_recall_that_lands_exactly_on_a_level(protocol, objects):
    truth = truth_of([(image, 0, BOX) for image in range(objects)], objects)
    rows = [(image, 0, box, 1 - image / 1000) for image in range(objects) for box in (BOX, AWAY)]
    matches = match(truth, detections_of(rows, objects), protocol)
    check(summarise(matches), truth, matches.detections, matches.protocol)


def test_verification_notices_a_wrong_figure():
    matches = match(*random_scenes(0))
    metrics = summarise(matches)
    metrics["AR10"] += 1e-8
    with pytest.raises(DisagreementError, match="AR10"):
        check(metrics, matches.truth, matches.detections, matches.protocol)


def test_each_rows_outcome():
    truth = truth_of([(0, 0, BOX), (0, 0, AWAY, "crowd")])
    rows = [
        (0, 0, BOX, 0.1),
        (0, 0, [0, 0, 100, 72], 0.9),
        (0, 0, AWAY, 0.8),
        (0, 1, BOX, 0.5),
        (0, 0, BOX, 0.05),
    ]
    matches = match(truth, detections_of(rows), max_dets=3, areas=False)
    assert matches.hit_share.tolist() == [0.5, 0.5, 0, 0, 0]
    assert matches.counted_share.tolist() == [1, 1, 0, 1, 0]
    assert matches.hit[1] == 0b11111
    point = at_threshold(matches, 0.5)
    assert (point.boxes, point.precision, point.recall) == (3, 0.5, 1)


def test_the_devkit_never_falls_back_on_the_second_best_object():
    truth = truth_of([(0, 0, BOX), (0, 0, [0, 0, 100, 80])])
    detections = detections_of([(0, 0, BOX, 0.9), (0, 0, BOX, 0.8)])
    assert summarise(match(truth, detections, "voc07")) == pytest.approx({"AP": 6 / 11, "AR": 0.5})
    assert summarise(match(truth, detections))["AP50"] == pytest.approx(1)


def test_only_the_paper_protocol_caps_across_classes():
    truth = truth_of([(0, 0, BOX)])
    detections = detections_of([(0, 1, AWAY, 0.9)] * 100 + [(0, 0, BOX, 0.9)])
    assert [ap_ar(match(truth, detections, name))[1] for name in ("coco", "voc07", "paper")] == [1, 1, 0]


def test_no_detections_score_zero_and_no_objects_are_undefined():
    assert ap_ar(match(truth_of([(0, 0, BOX)]), detections_of([]))) == (0, 0)
    assert np.isnan(ap_ar(match(truth_of([]), detections_of([(0, 0, BOX, 1)])))).all()


@given(seeds)
def test_the_order_and_type_of_image_ids_make_no_difference(seed):
    truth, detections = random_scenes(seed)
    order = np.random.default_rng(seed).permutation(len(truth.images))
    as_text = Images.of([str(truth.images.ids[image]) for image in order])
    shuffled = (replace(boxes.take_images(order), images=as_text) for boxes in (truth, detections))
    np.testing.assert_equal(summarise(match(*shuffled)), summarise(match(truth, detections)))


@given(seeds)
def test_the_area_under_each_curve_is_that_class_ap50(seed):
    matches = match(*random_scenes(seed))
    np.testing.assert_allclose(pr_curves(matches).mean(axis=1), by_class(matches)["AP50"], atol=1e-12)


@given(seeds, st.sampled_from([1, 5, 2**40]))
def test_sorting_sees_every_bit_of_a_score(seed, groups):
    random = np.random.default_rng(seed)
    score = random.choice([-1e300, -2.0, -0.0, 0.0, 1e-320, 0.5, 7.0], 200) * (
        1 + random.integers(3, size=200) * 2e-16
    )
    group = random.integers(groups, size=200)
    assert (best_first(group, score) == np.lexsort((-score, group))).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "kitti"}, "coco, voc07"),
        ({"protocol": "lvis"}, "neg_category_ids"),
        ({"max_dets": 0}, "1 or more"),
    ],
)
def test_refuses_unknown_settings(options, message):
    with pytest.raises(SettingError, match=message):
        match(*random_scenes(0), **options)
