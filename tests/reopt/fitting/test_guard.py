import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reopt
from benchmarks.accuracy import related
from reopt import InputError, Similarity
from reopt.data.truth import Coverage
from reopt.fitting.folds import Folds
from reopt.methods.update import cut
from tests.scenes import random_scenes
from tests.synthetic import ap, fitted, frequency, pair


def assert_changes_nothing(result, detections):
    assert result.model.method == "none"
    assert result.verdict.startswith("The model changes nothing")
    assert result.kept.change["AP"].value == 0
    for rescored in (result.rescored, result.model.rescore(detections)):
        np.testing.assert_array_equal(rescored.score, detections.score)


@pytest.mark.parametrize("shuffled", ["images", "label", "xywh"])
def test_shuffled_truth_changes_nothing(shuffled):
    (truth, found), random = pair(600, seed=5), np.random.default_rng(0)
    if shuffled == "images":
        wrong = replace(truth.take_images(random.permutation(600)), images=truth.images)
    else:
        wrong = replace(truth, **{shuffled: random.permutation(getattr(truth, shuffled))})
    result = reopt.fit(wrong, found, frequency())
    assert_changes_nothing(result, found)
    assert "does not fit these detections" in result.verdict


def test_one_class_is_not_taken_for_shuffled_labels():
    truth, found = (replace(each, label=0 * each.label) for each in pair())
    assert reopt.fit(truth, found).model.method == "learned"


@pytest.mark.parametrize("method", ["paper", "learned"])
def test_scores_that_cannot_be_bettered_stay_unless_the_guard_is_off(method):
    truth, found = pair()
    score = np.random.default_rng(0).uniform(0.01, 1, len(truth))
    found = replace(
        found,
        offsets=truth.offsets,
        xywh=truth.xywh,
        label=truth.label,
        score=score,
        row=np.arange(len(truth)),
    )
    assert_changes_nothing(reopt.fit(truth, found, frequency(), method=method), found)
    unguarded = reopt.fit(truth, found, frequency(), method=method, guard=False)
    assert unguarded.model.method == method
    assert unguarded.verdict.startswith("Without the guard")


def test_thin_evidence_asks_for_more_images():
    truth, found = pair(12)
    result = reopt.fit(truth, found)
    assert_changes_nothing(result, found)
    assert "12 labelled images (12 independent scenes) are too few" in result.verdict
    assert result.notes[0].startswith("With more labelled images")


def test_copies_of_an_image_count_once_and_share_a_fold():
    copies = related.copied(*pair(20), 12)
    result = reopt.fit(copies.truth, copies.detections)
    assert_changes_nothing(result, copies.detections)
    assert "240 labelled images (20 independent scenes) are too few" in result.verdict
    honest, flattered = (
        reopt.fit(copies.truth, copies.detections, guard=False, groups=groups).kept.change["AP"].value
        for groups in (None, "none")
    )
    assert honest < flattered - 0.01


@given(st.lists(st.integers(1, 30), min_size=5, max_size=60), st.integers(0, 99))
def test_folds_keep_groups_whole_and_are_about_equal(sizes, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    for deal, fold in enumerate(Folds.dealt(groups, seed).of_image.T):
        assert len(set(zip(groups, fold, strict=True))) == len(sizes)
        loads = np.bincount(fold - 5 * deal, minlength=5)
        assert len(loads) == 5 and loads.min() > 0 and np.ptp(loads) <= max(sizes)


def test_unlabelled_small_objects_are_not_learned_as_false():
    truth, found = pair()
    result = reopt.fit(truth[truth.area > np.quantile(truth.area, 0.3)], found)
    assert_changes_nothing(result, found)
    assert re.search(r"seems to have gaps.*Look at the \w+.* in image synthetic-\d+", result.verdict)


def test_gaps_that_the_truth_declares_teach_nothing():
    """Small objects are unlabelled, and their classes are listed as incomplete there, as in LVIS."""
    (truth, found), (other, new) = pair(), pair(600, seed=5)
    small, ids = truth.area < np.quantile(truth.area, 0.3), truth.images.ids
    incomplete = {key: set() for key in ids}
    for image, label in zip(truth.image[small], truth.label[small], strict=True):
        incomplete[ids[image]].add(truth.labels.ids[label])
    partial = replace(
        truth[~small], coverage=Coverage(dict.fromkeys(ids, frozenset(truth.labels.ids)), incomplete)
    )
    results = [reopt.fit(partial, found), reopt.fit(partial, found, guard=False, protocol="coco")]
    by_lists, as_false = (ap(other, each.model.rescore(new)) for each in results)
    assert results[0].settings["protocol"] == "lvis"
    assert by_lists > as_false + 0.02


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(2, 12), st.integers(1, 3), st.booleans())
def test_tiny_and_odd_sets_never_crash(seed, images, labels, guard):
    truth, found = random_scenes(seed, images, labels)
    if truth.crowd.all():
        return
    s = Similarity(truth.labels.names, np.ones((labels, labels)))
    result = reopt.fit(truth, found, s, method="learned", second_labels=True, move_boxes=True, guard=guard)
    scores = result.model.rescore(found).score
    assert ((scores >= 0) & (scores <= 1)).all()
    assert not guard or result.model.method == "none"


def test_no_detections():
    truth, found = pair()
    nothing = found.take_rows(np.zeros(len(found), bool))
    assert_changes_nothing(reopt.fit(truth, nothing, frequency(), analyse=True), nothing)
    assert len(fitted().model.rescore(nothing)) == 0


def test_a_file_cut_much_higher_is_refused_but_never_a_single_frame():
    high = cut(pair(600, seed=5)[1], min_score=0.25)
    with pytest.raises(InputError, match=r"fit --min-score 0\.25"):
        fitted().model.rescore(high)
    frame = high.take_images(np.array([0]))
    assert (fitted().model.rescore(frame).score != frame.score).all()
    assert len(fitted(min_score=0.25).model.rescore(high)) == len(high)
    assert "against the detector cut in the same way" in fitted(min_score=0.25).verdict
    assert any("Uncut, the detector's AP" in note for note in fitted(min_score=0.25).notes)
    assert len(fitted().model.rescore(cut(pair()[1], min_score=0.02))) > 0


def test_rows_weaker_than_any_that_were_fitted_stay_and_sway_nothing():
    truth, found = pair()
    result = reopt.fit(truth, cut(found, min_score=0.25))
    assert any("lower threshold" in note for note in result.notes)
    better, weak = result.model.rescore(found), found.score < 0.2
    np.testing.assert_array_equal(better.score[weak], found.score[weak])
    np.testing.assert_array_equal(better.score[~weak], result.model.rescore(found.take_rows(~weak)).score)


def test_a_model_fitted_with_sizes_needs_them():
    found = pair()[1]
    bare = replace(found, images=reopt.Images.of(found.images.ids))
    with pytest.raises(InputError, match="`images`"):
        fitted().model.rescore(bare)
    np.testing.assert_array_equal(*(fitted(sizes=False).model.rescore(each).score for each in (bare, found)))


@pytest.mark.parametrize("ignore_unknown", [False, True])
def test_ids_from_another_start_are_refused_even_when_unknown_ones_may_be_ignored(ignore_unknown):
    found = pair()[1]
    from_zero = reopt.Labels(tuple(map(str, range(12))), tuple(range(12)), named=False)
    with pytest.raises(InputError, match="wrong classes"):
        fitted().model.rescore(replace(found, labels=from_zero, source=None), ignore_unknown)


def test_gaps_in_truth_or_detections_are_named():
    truth, found = pair()
    assert not any("take them out" in note for note in fitted().notes)
    half_labelled = reopt.fit(truth.take_rows(truth.image < 320), found)
    assert any(note.startswith("100 images have no objects") for note in half_labelled.notes)
    half_seen = reopt.fit(truth, found.take_rows(found.image < 310))
    assert any(note.startswith("110 images with objects have no detection") for note in half_seen.notes)
