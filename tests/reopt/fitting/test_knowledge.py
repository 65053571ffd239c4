import logging
from dataclasses import replace

import numpy as np
import pytest

import kgstore
import reopt
from reopt import Images
from reopt.fitting.knowledge import Knowledge, same_images
from tests.synthetic import pair


def renamed(truth):
    ids = [10_000 + key for key in truth.images.ids]
    return replace(truth, images=Images(ids, [f"other-{key}.png" for key in ids], truth.images.sizes))


def frequency(truth):
    return kgstore.frequency(kgstore.Counts.of(truth))


def hybrid(truth, gamma=None, restart=0.15):
    return kgstore.hybrid(
        None, kgstore.Counts.of(truth), gamma=gamma, walk=kgstore.Walk(restart, engine="block")
    )


@pytest.fixture(scope="module")
def coco(data):
    return reopt.read_truth(data / "coco/val2017-truth.json.gz")


def test_the_same_images_are_found_by_name_or_by_their_boxes():
    truth = pair()[0]
    some = truth.take_images([5, 2])
    assert same_images(replace(some, xywh=some.xywh + 1), truth).tolist() == [5, 2]
    assert same_images(renamed(some), truth).tolist() == [5, 2]
    assert (same_images(renamed(pair(500, seed=99)[0]), truth) == -1).all()


def test_background_images_that_are_in_the_truth_stay_out_of_what_scores_them(caplog):
    caplog.set_level(logging.INFO)
    truth = pair()[0].take_images(slice(200))
    knowledge = Knowledge(
        truth,
        truth.labels,
        [lambda datasets: frequency(*datasets)],
        [renamed(truth.take_images(slice(100, 200)))],
    )
    np.testing.assert_array_equal(
        knowledge(np.arange(200) < 150)[0].values, frequency(truth.take_images(slice(100, 150))).values
    )
    assert "100 images" in caplog.text


@pytest.mark.parametrize("images", [120, 2000])
@pytest.mark.parametrize(
    "make",
    [
        frequency,
        hybrid,
        lambda truth: hybrid(truth, 3, 0.4),
        lambda truth: hybrid(truth).select(truth.labels.names[:60]),
    ],
)
def test_a_matrix_from_the_truth_is_counted_again_for_each_fold(coco, images, make):
    truth = coco.take_images(slice(images))
    given, training = make(truth), np.arange(images) % 5 > 0
    labels = truth.labels.take(range(len(given.labels)))
    other = truth[training[truth.image] | (np.arange(len(truth)) % 2 == 0)]
    (whole,), (fold,) = (
        Knowledge(truth, labels, [given])(mask) for mask in (np.ones(images, bool), training)
    )
    np.testing.assert_allclose(whole.values, given.values, rtol=5e-3, atol=1e-9)
    assert not np.allclose(fold.values, given.values, rtol=0.05)
    if make is frequency:
        np.testing.assert_array_equal(
            fold.values, Knowledge(other, labels, [make(other)])(training)[0].values
        )


@pytest.mark.parametrize("make", [frequency, hybrid])
def test_a_matrix_from_part_of_the_truth_is_left_out_and_one_from_elsewhere_is_not(coco, make):
    truth = coco.take_images(slice(400))
    assert not len(Knowledge(truth, truth.labels, [make(truth.take_images(slice(250)))]))
    for images in (slice(400, 600), slice(400, 5000)):
        given = make(coco.take_images(images))
        assert Knowledge(truth, truth.labels, [given])(np.arange(400) < 300) == (given,)
