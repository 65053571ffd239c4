from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reopt import Images, UserError
from reopt.metrics import Change, ap_ar, changes, draw_images, match, resampled, summarise
from reopt.metrics.movement import movement
from reopt.metrics.pairing import partners
from reopt.metrics.verify import reference_metrics
from tests.scenes import detections_of, random_scenes


def untied(detections, seed):
    return replace(detections, score=np.random.default_rng(seed).random(len(detections)))


@pytest.mark.parametrize("protocol", ["coco", "voc07"])
@given(seed=st.integers(0, 2**32), column=st.sampled_from([0, 1, 255, 256, 260]))
def test_a_replicate_equals_the_reference_on_copies_of_the_images_drawn(protocol, seed, column):
    truth, detections = random_scenes(seed)
    matches = match(truth, untied(detections, seed), protocol)
    draws = draw_images(truth.images, 260, seed)
    drawn = np.repeat(np.arange(len(truth.images)), draws[:, column])
    renamed = Images.of(list(range(len(drawn))))
    copies = (replace(boxes.take_images(drawn), images=renamed) for boxes in (truth, matches.detections))
    replicate = {name: values[column] for name, values in resampled(matches, draws).items()}
    assert replicate == pytest.approx(reference_metrics(*copies, matches.protocol), abs=1e-12, nan_ok=True)


def test_weights_of_0_and_1_give_a_subset():
    truth, detections = random_scenes(1, images=40)
    among = np.arange(40) % 3 == 0
    subset = match(*(boxes.take_images(np.flatnonzero(among)) for boxes in (truth, detections)))
    whole = match(truth, detections)
    assert summarise(whole, among) == pytest.approx(summarise(subset), abs=1e-12, nan_ok=True)
    on_whole = resampled(whole, draw_images(truth.images, 50, among=among))["AP"]
    assert on_whole == pytest.approx(resampled(subset, draw_images(subset.truth.images, 50))["AP"])
    with pytest.raises(ValueError, match="whole number"):
        ap_ar(whole, among / 2)


def test_draws_are_seeded_and_three_fewer_than_the_images():
    images = Images.of(list(range(30)))
    draws = draw_images(images, 20, seed=4)
    assert (draws[:, 1:].sum(axis=0) == 27).all() and (draws[:, 0] == 1).all() and draws.max() > 1
    assert (draws == draw_images(images, 20, seed=4)).all() and (
        draws != draw_images(images, 20, seed=5)
    ).any()


def test_intervals_cover_a_true_change_of_zero_about_19_times_in_20():
    covered = 0
    for seed in range(100):
        truth, detections = random_scenes(seed, images=60, labels=1)
        draws = draw_images(truth.images, 250, seed)
        pair = (
            resampled(match(truth, untied(detections, [seed, side]), areas=False), draws) for side in (0, 1)
        )
        change = changes(*pair)["AP"]
        covered += change.low <= 0 <= change.high
    assert 88 <= covered <= 99


def test_a_group_is_drawn_whole():
    groups = np.arange(60) % 12
    draws = draw_images(Images.of(list(range(60))), 50, groups=groups)
    assert (draws == draws[groups]).all() and len(np.unique(draws, axis=0)) == 12


@pytest.mark.parametrize("sizes", [[40] * 5, [20] * 8, [10] * 30, [60] * 4 + [1] * 80])
def test_intervals_from_few_scenes_still_hold_the_mean_19_times_in_20(sizes):
    groups, covered = np.repeat(np.arange(len(sizes)), sizes), 0
    draws = draw_images(Images.of(list(range(len(groups)))), groups=groups)
    for effects in np.random.default_rng(0).normal(0, 0.01, (1000, len(sizes))):
        change = Change.between(np.zeros(1001), effects[groups] @ draws / draws.sum(axis=0))
        covered += change.low <= 0 <= change.high
    assert covered >= 900


@pytest.mark.parametrize("groups", [np.arange(40) % 4, np.maximum(np.arange(40), 30)])
def test_too_few_scenes_or_one_that_outweighs_the_rest_leave_any_change_possible(groups):
    truth, detections = random_scenes(0, images=40)
    draws = draw_images(truth.images, 20, groups=groups)
    before, after = (resampled(match(truth, untied(detections, seed)), draws) for seed in (0, 1))
    change = changes(before, after)["AP"]
    assert change.value != 0 and (change.low, change.high) == (-1, 1)


def test_a_change_is_paired_and_leaves_undefined_replicates_out():
    before = np.array([0.5, 0.125, 0.75, np.nan])
    assert Change.between(before, before + 0.25) == Change(0.25, 0.25, 0.25)


@pytest.mark.parametrize(
    ("value", "low", "high"), [(0.2, 0.105, 0.295), (0.5, 0.105, 0.595), (0, -0.095, 0.295)]
)
def test_biased_replicates_leave_a_whole_margin_on_both_sides_of_the_value(value, low, high):
    change = Change.between(np.zeros(102), np.append(value, np.linspace(0.1, 0.3, 101)))
    assert (change.low, change.high) == pytest.approx((low, high))


@pytest.mark.parametrize(
    "weights", [np.ones((7, 3)), np.ones(8), np.full((8, 2), 256), np.full((8, 2), np.nan)]
)
def test_weights_that_do_not_fit_are_refused(weights):
    with pytest.raises(ValueError, match="each of the 8 images"):
        resampled(match(*random_scenes(0)), weights)


@pytest.mark.parametrize(
    "field", ["hit_masks", "miss_masks", "rank", "counts", "order", "truth", "detections"]
)
def test_matches_whose_parts_do_not_fit_are_refused(field):
    with pytest.raises(UserError):
        replace(match(*random_scenes(0)), **{field: getattr(match(*random_scenes(1, images=3)), field)})


def test_rows_pair_up_by_box_whatever_their_order_and_label():
    a, b, c = [0, 0, 9, 9], [5, 5, 9, 9], [7, 7, 9, 9]
    before = detections_of(
        [(0, 0, a, 0.5), (0, 1, a, 0.4), (0, 0, b, 0.3), (0, 0, b, 0.2), (1, 0, c, 0.1)], 2
    )
    after = detections_of([(0, 0, b, 0.4), (0, 1, a, 0.7), (0, 2, a, 0.4), (0, 0, c, 0.9), (0, 0, b, 0.3)], 2)
    assert partners(before, after).tolist() == [2, 1, 0, -1, 3]
    moved = movement(before, after)
    assert (moved.rows, moved.mean, moved.maximum, moved.minimum) == pytest.approx((4, 0.1, 0.3, -0.1))
    assert moved.deviation == pytest.approx(0.02**0.5)
    assert movement(before, detections_of([], 2)) is None


def test_movement_counts_each_images_best_100():
    before = detections_of([(0, 0, [row, 0, 9, 9], 0.5) for row in range(150)])
    moved = movement(before, replace(before, score=np.where(np.arange(150) < 50, 0.0, 0.75)))
    assert (moved.rows, moved.minimum) == (100, 0.25)
