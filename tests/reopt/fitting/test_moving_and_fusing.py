import logging
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from reopt import InputError, Labels, SettingError
from reopt.data.overlap import paired_iou, pairs_in_images
from reopt.methods.pooling.pooling import Pooling
from reopt.methods.pooling.sources import Sources
from tests.scenes import detections_of, random_scenes
from tests.synthetic import ap, fitted, fresh, fused, moved, pair, too_wide, two_detectors


def test_a_detectors_habit_is_corrected_on_new_images():
    result, (truth, found) = moved(), fresh()
    wide = too_wide(found)
    better = result.model.rescore(wide)
    assert result.model.moves_boxes and "with moved boxes" in result.verdict
    assert np.median(better.xywh[:, 2] / found.xywh[:, 2]) == pytest.approx(1, abs=0.02)
    assert ap(truth, better) - ap(truth, wide) == pytest.approx(result.kept.change["AP"].value, abs=0.03)
    assert ap(truth, better) > ap(truth, replace(better, xywh=wide.xywh)) + 0.03
    assert reopt.evaluate(pair()[0], result.rescored, verify=True).metrics["AP"] == pytest.approx(
        result.kept.metrics["AP"]
    )
    assert (better.xyxy[:, 2:] <= np.maximum(wide.xyxy[:, 2:], (640, 480)) + 0.011).all()


def test_moving_is_left_out_where_it_does_not_help():
    truth, found = pair()
    exact = replace(found, xywh=_snapped(truth, found))
    result = reopt.fit(truth, exact, move_boxes=True)
    assert result.model.method == "learned" and not result.model.moves_boxes
    np.testing.assert_array_equal(result.rescored.xywh, exact.xywh)
    assert any(note.startswith("The boxes stay where they are") for note in result.notes)


def _snapped(truth, found):
    rows, objects = pairs_in_images(found, truth)
    near = paired_iou(found.xywh[rows], truth.xywh[objects]) > 0.4
    xywh = found.xywh.copy()
    xywh[rows[near]] = truth.xywh[objects[near]]
    return xywh


def test_without_the_option_boxes_stay_but_the_analysis_says_what_moving_gives():
    truth, found = pair()
    result = reopt.fit(truth, too_wide(found), analyse=True)
    np.testing.assert_array_equal(result.model.rescore(too_wide(found)).xywh, too_wide(found).xywh)
    assert any(note.startswith("With --move-boxes") for note in result.notes)


def test_plain_fusion_is_the_weighted_mean_of_boxes_and_the_mean_of_scores():
    one = detections_of(
        [(0, 0, [0, 0, 10, 10], 0.9), (0, 1, [50, 0, 10, 10], 0.6), (0, 0, [0, 0, 10, 9], 0.2)]
    )
    other = detections_of([(0, 0, [1, 0, 10, 10], 0.3)])
    sources = Sources.of(one.labels, [one.labels] * 2, [[[0], [1], [2]], [[0], [], [2]]])
    result = Pooling(sources, np.ones(5, bool)).apply(sources.gather([one, other], [0, 3]))
    assert result.xywh.tolist() == [[0.25, 0, 10, 10], [50, 0, 10, 10], [0, 0, 10, 9]]
    # Only the first detector knows class 1, and its own second box stays apart.
    assert result.score.tolist() == pytest.approx([0.6, 0.6, 0.1])


@given(st.integers(0, 1000))
def test_a_detector_fused_with_itself_is_that_detector(seed):
    found = random_scenes(seed)[1]
    found = found[(found.xywh[:, 2:] > 0).all(axis=1)]
    found = replace(
        found,
        score=found.score - np.arange(len(found)) * 1e-4,
        xywh=found.xywh + np.arange(len(found))[:, None] / 100,
    )
    sources = Sources.of(found.labels, [found.labels] * 2, [[[0], [1], [2]]] * 2)
    result = Pooling(sources, np.ones(6, bool)).apply(sources.gather([found, found], [0, 1000]))
    np.testing.assert_allclose(result.xywh, found.xywh, atol=1e-9)
    np.testing.assert_allclose(result.score, found.score, atol=1e-6)


def test_fusion_beats_the_best_detector_alone_and_plain_fusion_on_new_images():
    result, (truth, found) = fused(), two_detectors(600, 5)
    methods = {each.name: each.metrics["AP"] for each in (result.detector, *result.methods)}
    assert methods["bold alone"] == pytest.approx(ap(pair()[0], pair()[1]))
    assert result.detector.metrics["AP"] == max(methods["bold alone"], methods["shy alone"])
    assert result.kept.metrics["AP"] > methods["plain fusion"] + 0.01 > result.detector.metrics["AP"]
    assert all(step.added.low > 0 for step in result.steps[-2:])
    better = result.model.rescore(found)
    assert ap(truth, better) > ap(truth, fitted().model.rescore(found[0])) + 0.03
    leader = np.concatenate([each.xywh for each in found])[better.row]
    assert paired_iou(leader, better.xywh).min() > 0.3
    np.testing.assert_array_equal(better.extra["detector"], better.row >= len(found[0]))


def test_a_frame_is_fused_alone_as_in_a_batch_and_an_image_may_be_missing_from_one_file():
    model, (bold, shy) = fused().model, two_detectors(600, 5)[1]
    batch, frame = model.rescore([bold, shy]), model.rescore([bold.take_images([9]), shy.take_images([9])])
    assert frame.score.tolist() == batch.take_images([9]).score.tolist()
    reordered = model.rescore([bold.take_images(slice(1, None)), shy.take_images(slice(None, None, -1))])
    assert reordered.take_images([8]).score.tolist() == frame.score.tolist()
    assert reordered.images.ids[-1] == bold.images.ids[0] and len(reordered.take_images([-1]))


def test_another_order_is_put_right_by_name_or_else_noticed(caplog):
    model, (bold, shy) = replace(fused().model), two_detectors(600, 5)[1]
    right = model.rescore([bold, shy]).score.tolist()
    assert model.rescore([shy, bold]).score.tolist() == right
    nameless = [replace(shy, origin="a.json"), replace(bold, origin="b.json")]
    assert model.rescore({"shy": nameless[0], "bold": nameless[1]}).score.tolist() == right
    with pytest.raises(InputError, match=r"another order than the fit's \(bold, shy\).*b.json, then a.json"):
        model.rescore(nameless)
    with pytest.raises(InputError, match="another order"):
        model.explain(nameless, bold.images.ids[0])
    with pytest.raises(InputError, match=r"shy\.json: has no box on any image"):
        model.rescore([bold, shy[:0]])
    with pytest.raises(InputError, match=r"shy\.json: has no box on the truth's images"):
        reopt.fit(two_detectors(600, 5)[0], [bold, shy[:0]])
    with pytest.raises(SettingError, match="output of 2 detectors"):
        model.rescore(bold)
    with caplog.at_level(logging.WARNING):
        for image in range(100):
            model.rescore([each.take_images([image]) for each in nameless])
    assert "another order" in caplog.text


def test_a_useless_detector_with_other_ids_and_fewer_classes_is_named():
    truth, found = pair()
    other = pair(seed=3)[1]
    other = other[other.label < 6]
    noise = replace(
        other,
        labels=Labels.of(other.labels.names[5::-1], 50),
        label=5 - other.label,
        origin="noise",
        source=None,
    )
    result = reopt.fit(truth, [noise, found])
    assert result.detector.name == "detections0 alone"
    assert result.model.labels == found.labels
    assert any(note.startswith("noise adds nothing") for note in result.notes)


def test_too_few_images_give_the_best_detector_as_it_is():
    truth, found = two_detectors(12)
    result = reopt.fit(truth, found)
    best = found[result.detector.name == "shy alone"]
    assert result.model.method == "none"
    assert result.model.rescore(found).score.tolist() == best.score.tolist()


def test_a_detector_without_scores_gets_scores_that_can_be_thresholded():
    (truth, found), (other, new) = pair(), fresh()
    model = reopt.fit(truth, replace(found, score=np.ones(len(found)))).model
    better = model.rescore(replace(new, score=np.ones(len(new))))
    hit = reopt.evaluate(other, better).matches.hit & 1
    for low, high in ((0, 0.3), (0.3, 0.7), (0.7, 1)):
        between = (low <= better.score) & (better.score < high)
        assert hit[between].mean() == pytest.approx(better.score[between].mean(), abs=0.06)
    with pytest.raises(InputError, match="scores that differ"):
        model.rescore(new)
