import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reopt import InputError, SettingError, Similarity, Update
from reopt.methods.update import cut
from tests.reopt.methods.update import reference
from tests.scenes import detections_of

seeds = st.integers(0, 2**32)
epsilons = st.sampled_from([0.01, 0.1, 0.5, 0.9, 1.0, 1.3, 1.9])
LEFT, RIGHT, FAR = [0, 0, 10, 10], [10, 0, 10, 10], [90, 0, 10, 10]


def random_case(seed, boxes, labels, dense=False, images=1):
    """Centres on a grid and an S of few values, so that neighbours tie. S is asymmetric, with zero rows."""
    random = np.random.default_rng(seed)
    rows = [
        (image, random.integers(labels), [*random.integers(5, size=2) * 10, 20, 20], random.random())
        for image in range(images)
        for _ in range(random.integers(1, boxes + 1))
    ]
    detections = detections_of(rows, images, labels)
    if dense:
        p = random.dirichlet(np.full(labels + 1, 0.3), len(rows))[:, :labels].astype(np.float32)
        detections = replace(
            detections, probabilities=p, label=p.argmax(axis=1), score=p.max(axis=1).astype(float)
        )
    values = random.integers(4, size=(labels, labels)) * (random.random((labels, 1)) < 0.85)
    return detections, Similarity(detections.labels.names, values)


def check(update, detections, solve):
    p, xywh, members = reference.boxes_of(detections)
    q = solve(p, xywh)
    box = np.empty(len(detections), int)
    for number, rows in enumerate(members):
        box[rows] = number
    result, matrix = update.apply(detections), update.matrix(detections)
    np.testing.assert_allclose(matrix, q[box], atol=1e-6, rtol=0)
    np.testing.assert_allclose(result.score, q[box, result.label], atol=1e-6, rtol=0)
    # Float32 may settle a tie otherwise, so compare the values of the labels chosen.
    best = reference.best_labels(q, detections.label, members)
    for rows in members:
        np.testing.assert_allclose(
            np.sort(result.score[rows]), np.sort(q[box, best][rows]), atol=1e-6, rtol=0
        )
        assert len(set(result.label[rows])) == len(rows)
    assert (result.xywh == detections.xywh).all() and (result.row == detections.row).all()
    kept = replace(update, relabel=False).apply(detections)
    assert (kept.label == detections.label).all()
    np.testing.assert_allclose(kept.score, q[box, detections.label], atol=1e-6, rtol=0)


@given(
    seeds,
    epsilons,
    st.integers(1, 50),
    st.integers(1, 12),
    st.integers(1, 12),
    st.integers(1, 30),
    st.booleans(),
)
def test_equals_a_dense_iteration(seed, epsilon, labels, box_neighbors, label_neighbors, iterations, dense):
    detections, s = random_case(seed, 70, labels, dense)
    shares = reference.label_graph(s.values, label_neighbors)
    check(
        Update(s, epsilon, box_neighbors, label_neighbors, iterations),
        detections,
        lambda p, xywh: reference.iterated(p, xywh, shares, epsilon, box_neighbors, iterations),
    )


@given(seeds, epsilons, st.integers(1, 18), st.sampled_from([2, 3, 25]), st.booleans())
def test_exact_equals_a_direct_solve(seed, epsilon, labels, boxes, dense):
    detections, s = random_case(seed, boxes, labels, dense)
    check(Update(s, epsilon, exact=True), detections, lambda p, _: reference.solved(p, s.values, epsilon))


@pytest.mark.parametrize("epsilon", [0.1, 0.5, 1.9])
def test_many_steps_over_all_pairs_reach_the_fixed_point(epsilon):
    detections, s = random_case(3, 40, 9)
    update = Update(s, epsilon, 10**20, 10**20, 10**20)
    check(update, detections, lambda p, _: reference.solved(p, s.values, epsilon))


@pytest.mark.parametrize(("boxes", "labels"), [(300, 1203), (3000, 20)])
def test_large_images(boxes, labels):
    random = np.random.default_rng(0)
    rows = [(0, random.integers(labels), random.random(4) * 500, random.random()) for _ in range(boxes)]
    detections = detections_of(rows, 1, labels)
    s = Similarity(detections.labels.names, random.random((labels, labels)))
    shares = reference.label_graph(s.values, 5)
    check(Update(s, 0.25), detections, lambda p, xywh: reference.iterated(p, xywh, shares, 0.25))


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("dense", [False, True])
def test_an_image_gets_the_same_bits_alone_as_in_a_batch(exact, dense):
    detections, s = random_case(1, 40, 33, dense, images=600)
    batch = Update(s, 0.4, exact=exact).apply(detections)
    for image in np.arange(0, 600, 37)[:, None]:
        alone = Update(s, 0.4, exact=exact).apply(detections.take_images(image))
        assert alone.score.tobytes() == batch.take_images(image).score.tobytes()
        assert (alone.label == batch.take_images(image).label).all()


def test_surviving_labels_keep_their_rows_and_new_ones_fill_the_rest_best_first():
    rows = [(0, 0, LEFT, 0.01), (0, 1, LEFT, 0.9), (0, 3, RIGHT, 0.6), (0, 2, LEFT, 0.02), (0, 4, RIGHT, 0.8)]
    detections = detections_of(rows, labels=5)
    result = Update(Similarity.identity(detections.labels.names), 0.5, iterations=1).apply(detections)
    assert result.label.tolist() == [4, 1, 1, 3, 4]
    assert result.score == pytest.approx([0.4, 0.45, 0.45, 0.3, 0.4])


@given(seeds, st.sampled_from([0.25, 1.5]))
def test_boxes_with_many_labels_get_their_best_ones_on_the_right_rows(seed, epsilon):
    random = np.random.default_rng(seed)
    rows = [
        (0, label, box, random.random()) for box in (LEFT, RIGHT, FAR) for label in random.permutation(20)[:7]
    ]
    detections = detections_of([rows[at] for at in random.permutation(len(rows))], labels=20)
    update = Update(Similarity(detections.labels.names, random.random((20, 20))), epsilon)
    p, xywh, members = reference.boxes_of(detections)
    q = reference.iterated(p, xywh, reference.label_graph(update.s.values, 5), epsilon)
    assert (update.apply(detections).label == reference.best_labels(q, detections.label, members)).all()


def test_a_repeat_of_box_and_label_is_another_box():
    s = Similarity.identity(["a", "b"])
    one_box = detections_of([(0, 0, LEFT, 0.8), (0, 1, LEFT, 0.4)], labels=s.labels)
    two_boxes = detections_of([(0, 0, LEFT, 0.8), (0, 0, LEFT, 0.4)], labels=s.labels)
    assert Update(s, 0.5, iterations=1).apply(one_box).score.tolist() == [0.8, 0.4]
    assert Update(s, 0.5, iterations=1).apply(two_boxes).score == pytest.approx([0.6, 0.6])


@pytest.mark.parametrize("exact", [False, True])
def test_epsilon_one_changes_no_digit(exact):
    detections, s = random_case(5, 30, 6, images=20)
    detections = replace(detections, score=detections.score * (np.arange(len(detections)) % 7 > 0))
    result = Update(s, 1, exact=exact).apply(detections)
    assert (result.score == detections.score).all() and (result.label == detections.label).all()


def test_the_pessimizer_maps_a_lone_box_like_any_other():
    result = Update(Similarity.identity(["a"]), 1.5).apply(detections_of([(0, 0, LEFT, 0.5)], labels=["a"]))
    assert result.score == pytest.approx([(0.5 + 1) / 3])


def test_s_is_cut_to_the_detectors_labels_by_name():
    detections, s = random_case(7, 30, 6)
    wider = np.pad(s.values, (0, 1), constant_values=9)[::-1, ::-1]
    shuffled = Similarity(("other", *(name.upper() for name in s.labels[::-1])), wider)
    assert (Update(shuffled, 0.5).apply(detections).score == Update(s, 0.5).apply(detections).score).all()
    with pytest.raises(InputError, match="lacks 1 of the labels"):
        Update(s.select(s.labels[1:]), 0.5).apply(detections)


def test_cuts_before_and_after():
    rows = [(0, 0, LEFT, 0.3), (0, 0, RIGHT, 0.9), (0, 0, FAR, 0.3), (1, 0, LEFT, 0.1)]
    detections, s = detections_of(rows, 3, ["a"]), Similarity.identity(["a"])
    assert cut(detections, 2).row.tolist() == [0, 1, 3]
    assert cut(detections, min_score=0.3).offsets.tolist() == [0, 3, 3, 3]
    assert Update(s, 0.5, top=1).apply(detections).score.tolist() == [0.9, 0.1]
    assert Update(s, 0.5, min_score=0.5).apply(detections).score.tolist() == [0.9]
    assert Update(s, 0.5, iterations=1, keep=1).apply(detections).score == pytest.approx([0.6, 0.1])
    assert Update(s, 0.5, iterations=1, threshold=0.4).apply(detections).row.tolist() == [0, 1, 2]


@pytest.mark.parametrize("exact", [False, True])
def test_no_rows(exact):
    assert (
        len(Update(Similarity.identity(["a"]), 0.5, exact=exact, top=3).apply(detections_of([], 2, ["a"])))
        == 0
    )


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("epsilon", 0),
        ("epsilon", 2),
        ("epsilon", np.nan),
        ("box_neighbors", 0),
        ("top", 1.5),
        ("threshold", 50),
    ],
)
def test_refuses_settings_out_of_range(setting, value):
    with pytest.raises(SettingError, match=setting):
        Update(Similarity.identity(["a"]), **{"epsilon": 0.5, setting: value})


@pytest.mark.parametrize("call", [Update.apply, Update.matrix])
def test_percentages_are_refused_and_never_clipped(call):
    with pytest.raises(InputError, match="the score is 87"):
        call(Update(Similarity.identity(["a"]), 0.5), detections_of([(0, 0, LEFT, 87)], labels=["a"]))


@given(seeds, st.booleans(), st.sampled_from([0, 1e-320, 1e9]), st.sampled_from([1, 10**30]))
def test_extreme_boxes_and_empty_images_still_give_probabilities(seed, exact, scale, neighbors):
    detections, s = random_case(seed, 9, 3, images=3)
    detections = replace(detections, xywh=(detections.xywh - 20) / 20 * scale)[detections.image != 1]
    result = Update(s, 1.9, neighbors, neighbors, exact=exact).apply(detections)
    assert len(result) == len(detections) and ((result.score >= 0) & (result.score <= 1)).all()


def test_the_fingerprint_survives_pickling_and_follows_every_setting():
    detections, s = random_case(0, 9, 4)
    update = Update(s, 0.5)
    copy = pickle.loads(pickle.dumps(update))
    assert (copy.apply(detections).score == update.apply(detections).score).all()
    assert copy.fingerprint == update.fingerprint
    others = [
        {"epsilon": 0.6},
        {"top": 5},
        {"keep": 5},
        {"relabel": False},
        {"s": Similarity.identity(s.labels)},
    ]
    assert len({replace(update, **other).fingerprint for other in [{}, *others]}) == 6
