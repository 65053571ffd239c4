import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reopt.metrics import at_threshold, match
from reopt.metrics.curves import best_threshold
from reopt.metrics.errors import confusion_of, errors_of
from tests.scenes import detections_of, random_scenes, truth_of

BOX, AWAY = [0, 0, 100, 100], [500, 500, 100, 100]


def test_each_object_is_found_or_taken_for_the_best_other_class_or_not_found():
    truth = truth_of([(0, 0, BOX), (1, 0, BOX), (2, 0, BOX), (3, 0, BOX, "crowd")], 4)
    rows = [(0, 0, BOX, 0.6), (0, 1, BOX, 0.9)]
    rows += [(1, 0, BOX, 0.4), (1, 1, BOX, 0.6), (1, 2, BOX, 0.7)]
    rows += [(2, 1, BOX, 0.1), (2, 0, AWAY, 0.9), (3, 0, BOX, 0.9)]
    confusion = confusion_of(errors_of(match(truth, detections_of(rows, 4))), 0.5)
    assert confusion.among(np.arange(3)).tolist() == [[1, 0, 1], [0, 0, 0], [0, 0, 0]]
    assert confusion.among(np.array([2, 0])).tolist() == [[0, 0], [1, 1]]
    assert (confusion.not_found.tolist(), confusion.extra.tolist()) == ([1, 0, 0], [1, 2, 0])


@given(
    seed=st.integers(0, 2**32), protocol=st.sampled_from(["coco", "voc07", "paper"]), cap=st.integers(2, 20)
)
def test_the_diagonal_is_the_recall(seed, protocol, cap):
    errors = errors_of(match(*random_scenes(seed, images=20), protocol, cap))
    confusion, point = confusion_of(errors, 0.4), at_threshold(errors.matches, 0.4)
    assert confusion.found.sum() == round(point.recall * errors.matches.objects.sum())
    assert confusion.not_found.min() >= 0 and (np.diff(confusion.count) <= 0).all()


@given(seed=st.integers(0, 2**32))
def test_no_threshold_has_a_better_f1(seed):
    matches = match(*random_scenes(seed, images=20))

    def f1(threshold):
        point = at_threshold(matches, threshold)
        return 2 * point.precision * point.recall / (point.precision + point.recall) if point.recall else 0

    assert f1(best_threshold(matches)) >= max(map(f1, np.unique(matches.detections.score))) - 1e-12
