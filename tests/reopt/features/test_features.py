import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.mask import iou

from reopt import Similarity
from reopt.methods.learn.affinity import affinity
from reopt.methods.learn.geometry import Profile
from reopt.methods.learn.proposals import Confusions, propose
from reopt.methods.learn.queries import Queries
from reopt.methods.learn.recipe import Recipe
from tests.scenes import detections_of, random_scenes, truth_of

NAMES = ("class 0", "class 1", "class 2")
S = Similarity(NAMES, np.array([[9, 5, 0], [5, 9, 1], [0, 1, 9]]))


def features(detections):
    recipe = Recipe(Profile.of(detections, sizes=False), (S,), sizes=False, probabilities=False)
    return dict(zip(recipe.names, recipe.describe(detections, Queries.own(detections)).T, strict=True))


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
    kinds = {"better twin": better & same, "worse twin": ~better & same, "better rival": better & ~same}
    for kind, chosen in kinds.items():
        np.testing.assert_allclose(
            columns[f"overlap:{kind} iou"], (overlaps * chosen * together).max(axis=1), atol=1e-6
        )
        mass = (overlaps * chosen * together) @ found.score
        np.testing.assert_allclose(columns[f"overlap:{kind} mass"], np.log(mass + 0.01), atol=1e-5)
    np.testing.assert_allclose(np.expm1(columns["image:rank"]), (better & together).sum(axis=1), atol=1e-4)
    np.testing.assert_allclose(np.expm1(columns["image:mass"]), together @ found.score, atol=1e-4)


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
    friend, stranger = affinity(S)[0, 1:]
    assert friend > 0 > stranger
    assert columns["S0:mean"][0] == pytest.approx(friend / 1.3)
    assert columns["S0:rivals"][0] == pytest.approx(0.4 * stranger / 0.5)


def test_affinity_ignores_the_scale_of_s():
    np.testing.assert_array_equal(affinity(S), affinity(Similarity(NAMES, 1e-9 * S.values**3)))
    assert not affinity(Similarity.identity(NAMES)).any()


def test_proposals_follow_confusions_and_never_repeat_a_label_of_the_box():
    box = [0, 0, 10, 10]
    truth = truth_of([(image, 2, box) for image in range(30)], images=30)
    found = detections_of(
        [(image, label, box, 0.9 - label / 2) for image in range(30) for label in (0, 1)], images=30
    )
    confusions = Confusions.of(truth, found, np.ones(len(found), bool))
    assert (confusions.detected.tolist(), confusions.actual.tolist()) == ([0, 1], [2, 2])
    assert confusions.count.tolist() == [30, 30]
    proposals = propose(found, confusions.rates(np.zeros((3, 3, 0))), confusions.rarity, 0.0)
    assert proposals.source.tolist() == list(range(0, 60, 2))
    assert set(proposals.label.tolist()) == {2}
