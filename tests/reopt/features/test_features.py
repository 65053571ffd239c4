from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.mask import iou

from reopt.features.affinity import affinity, stacked
from reopt.features.block import Context
from reopt.features.feature_set import MOVING_BLOCKS, SCORING_BLOCKS, FeatureSet
from reopt.features.profile import LabelProfile
from reopt.features.queries import Queries
from tests.scenes import detections_of, random_scenes

S = np.array([[9, 5, 0], [5, 9, 1], [0, 1, 9]])


def feature_set(detections):
    context = Context(LabelProfile.of(Queries.own(detections), sizes=True), stacked([affinity(S)], 3))
    return FeatureSet.of(SCORING_BLOCKS + MOVING_BLOCKS, context, {"matrices", "sizes"})


def features(detections):
    detections = replace(
        detections, images=replace(detections.images, sizes=np.full((len(detections.images), 2), 100))
    )
    chosen = feature_set(detections)
    return dict(zip(chosen.names, chosen.compute(Queries.own(detections)).T, strict=True))


@given(st.integers(0, 10**6))
def test_overlap_and_rank_equal_pycocotools_iou(seed):
    found = random_scenes(seed, images=12)[1]
    found = found.take_rows((found.xywh[:, 2:] > 0).all(axis=1))
    overlaps, place = iou(found.xywh, found.xywh, [0] * len(found)), np.arange(len(found))
    together = (found.image[:, None] == found.image) & (place[:, None] != place)
    score = found.score[:, None]
    better, same = (
        (found.score > score) | ((found.score == score) & (place < place[:, None])),
        found.label[:, None] == found.label,
    )
    columns = features(found)
    kinds = {
        "stronger, same label": better & same,
        "weaker, same label": ~better & same,
        "stronger, other label": better & ~same,
    }
    for kind, chosen in kinds.items():
        np.testing.assert_allclose(
            columns[f"overlap: {kind}, IoU"], (overlaps * chosen * together).max(axis=1), atol=1e-6
        )
        mass = (overlaps * chosen * together) @ found.score
        np.testing.assert_allclose(columns[f"overlap: {kind}, mass"], np.log(mass + 0.01), atol=1e-5)
    np.testing.assert_allclose(np.expm1(columns["image: rank"]), (better & together).sum(axis=1), atol=1e-4)
    np.testing.assert_allclose(np.expm1(columns["image: mass"]), together @ found.score, atol=1e-4)


@given(
    st.lists(
        st.tuples(*[st.sampled_from([0, -5, 1e-30, 3, 40, 1e9])] * 4, st.sampled_from([0, 0.3, 1])),
        min_size=1,
    )
)
def test_features_are_finite_for_any_box_and_score(rows):
    found = detections_of([(0, at % 2, row[:4], row[4]) for at, row in enumerate(rows)])
    assert all(np.isfinite(column).all() for column in features(found).values())


def test_support_counts_company_and_not_rivals():
    here, there = [0, 0, 10, 10], [50, 50, 10, 10]
    columns = features(
        detections_of([(0, 0, here, 0.5), (0, 1, there, 1.0), (0, 1, there, 0.9), (0, 2, here, 0.4)])
    )
    friend, stranger = affinity(S)[0, 1:].tolist()
    assert friend > 0 > stranger
    assert columns["S1: mean"][0] == pytest.approx(friend / 1.3)
    assert columns["S1: same place"][0] == pytest.approx(0.4 * stranger / 0.5)


def test_affinity_ignores_the_scale_of_s():
    np.testing.assert_array_equal(affinity(S), affinity(1e-9 * S**3))
    assert not affinity(np.eye(3)).any()


def test_neighbours_vote_outwards_for_each_side():
    columns = features(detections_of([(0, 0, [20, 20, 40, 40], 0.9), (0, 0, [16, 20, 44, 38], 0.8)]))
    votes = [columns[f"votes: weaker, {side}"][0] for side in ("left", "top", "right", "bottom")]
    weight = np.exp(columns["votes: weaker, weight"][0]) - 0.01
    assert votes == pytest.approx(np.array([0.1, 0, 0, -0.05]) * weight / (weight + 0.05))


def test_features_are_chosen_by_name_and_their_needs_follow():
    found = detections_of([(0, 0, [0, 0, 10, 30], 0.5), (0, 1, [50, 50, 10, 10], 1.0)])
    context = feature_set(replace(found, images=replace(found.images, sizes=[[99, 99]]))).context
    chosen = FeatureSet(("image: rows", "size: height"), context)
    np.testing.assert_allclose(np.exp(chosen.compute(Queries.own(found))), [[2, 30], [2, 10]], rtol=1e-6)
    assert (chosen.needs, FeatureSet(("place: top", "S1: best"), context).needs) == (
        set(),
        {"sizes", "matrices"},
    )
    with pytest.raises(ValueError, match="unknown feature, 'colour'"):
        FeatureSet(("colour",), context)
