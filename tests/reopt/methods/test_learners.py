import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from reopt.methods.learners import network
from reopt.methods.learners.calibration import fit_line, fit_offsets
from reopt.methods.learners.forest import flatten
from reopt.methods.scale import Scale


def test_flattened_trees_predict_as_lightgbm_does():
    random = np.random.default_rng(0)
    features = random.normal(size=(3000, 6)).round(1).astype(np.float32)
    target = expit(features[:, 0] * features[:, 1] + (features[:, 2] > 0))
    settings = {
        "objective": "cross_entropy",
        "max_depth": 4,
        "num_leaves": 9,
        "verbose": -1,
        "num_threads": 1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(features, target), 30)
    found = flatten(booster.dump_model()).correction(features)
    np.testing.assert_allclose(found, booster.predict(features, raw_score=True), atol=1e-12)


def plain_log_odds(layers, inputs, base):
    hidden = inputs
    for layer in layers[:2]:
        hidden = np.maximum(hidden @ layer[:-1] + layer[-1], 0)
    return hidden @ layers[2][:-1] + layers[2][-1] + inputs @ layers[3] + base


@pytest.fixture
def small_network():
    random = np.random.default_rng(1)
    layers = [random.normal(0, 0.2, shape) for shape in network.layer_shapes(4, 3)]
    return layers, random.normal(size=(20, 4)), random.normal(size=(20, 1)), random


def test_the_gradient_equals_finite_differences(small_network):
    layers, inputs, base, random = small_network
    targets, weights = random.random((2, 20, 3))

    def loss():
        odds = plain_log_odds(layers, inputs, base)
        return (weights * (np.logaddexp(0, odds) - targets * odds)).sum()

    slopes = [np.zeros_like(layer) for layer in layers]
    network.backpropagate(layers, slopes, inputs, lambda out: (expit(out + base) - targets) * weights)
    for layer, slope in zip(layers, slopes, strict=True):
        direction, before = 1e-7 * random.normal(size=layer.shape), loss()
        layer += direction
        assert loss() - before == pytest.approx((slope * direction).sum(), rel=1e-3)


def test_the_compiled_network_equals_plain_numpy(small_network):
    layers, inputs, _, _ = small_network
    found = network.Network(np.full(4, 3.0), np.full(4, 2.0), *layers).outputs(
        (2 * inputs + 3).astype(np.float32)
    )
    np.testing.assert_allclose(found, plain_log_odds(layers, inputs, 0), atol=1e-5)


def test_offsets_are_found_where_there_are_rows_and_shrink_where_there_are_few():
    group = np.repeat([0, 1], [10_000, 2])
    offsets = fit_offsets(
        np.zeros(len(group)), np.full(len(group), expit(2)), np.ones(len(group)), group, 3, 3.0
    )
    assert offsets == pytest.approx([2, 0.22, 0], abs=0.01)


def test_calibration_recovers_a_known_line():
    odds = np.linspace(-6, 6, 20_000)
    target = expit(-1 + 1.5 * odds - 0.8 * np.maximum(odds, 0))
    assert fit_line(odds, target, np.ones(len(odds))) == pytest.approx((-1, 1.5, -0.8), abs=0.02)


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 8]), st.sampled_from([0.2, 1, 5]))
def test_the_scale_keeps_order_and_the_count_at_any_threshold(seed, decimals, skew):
    random = np.random.default_rng(seed)
    scores, raw = (random.random(2000) ** skew).round(decimals), np.sort(random.beta(0.5, 3, 2000))
    mapped = Scale.matching(raw, scores)(raw)
    assert (np.diff(mapped) > 0).all()
    assert mapped[0] >= 0
    assert mapped[-1] <= 1
    for threshold in (0.1, 0.3, 0.5, 0.9):
        assert np.mean(mapped >= threshold) == pytest.approx(np.mean(scores >= threshold), abs=0.026)
