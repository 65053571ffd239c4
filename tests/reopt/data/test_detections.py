import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from reopt import InputError
from tests.scenes import detections_of, random_scenes

ROWS = [
    (0, 0, [0, 0, 9, 9], 0.2),
    (0, 1, [5, 5, 9, 9], 0.9),
    (1, 2, [1, 1, 4, 4], 0.6),
    (2, 0, [2, 2, 3, 3], 0.7),
]


def found(**fields):
    return detections_of(ROWS, images=3, **fields)


def records(detections):
    images = [detections.images.ids[image] for image in detections.image]
    return sorted(zip(images, detections.names, detections.xywh.tolist(), detections.score, strict=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": [0, 1, 2, 1000]}, "row 3: `label` is 1000. It must be a position from 0 to 2"),
        ({"label": [0, -1, 2, 0]}, "row 1: `label` is -1"),
        ({"label": [0, 1.5, 2, 0]}, "row 1: `label` is 1.5. It must be a whole number"),
        ({"label": ["cat"] * 4}, "`label` must be an array of numbers"),
        ({"labels": reopt.Labels.of(["one"])}, "row 1: `label` is 1"),
        ({"score": [0.1, 0.2]}, r"`score` has the shape \(2,\), and must have \(4,\)"),
        ({"score": [0.1, np.nan, 0.1, 0.1]}, "row 1: the score is nan"),
        ({"score": None}, "`score` has the shape"),
        ({"xywh": np.zeros((4, 3))}, "`xywh` has the shape"),
        ({"xywh": np.full((4, 4), np.inf)}, "row 0: the box is"),
        ({"row": [0, 1, 2, -3]}, "row 3: `row` is -3"),
        ({"offsets": [0, 3, 2, 4]}, "`offsets` must start at 0 and never fall"),
        ({"offsets": [1, 2, 3, 4]}, "`offsets` must start at 0"),
        ({"offsets": [0, 2, 3, 9]}, r"must have \(9,\)"),
        ({"images": reopt.Images.of([1, 2])}, "`offsets` has the shape"),
        (
            {"probabilities": np.zeros((4, 2))},
            r"`probabilities` has the shape \(4, 2\), and must have \(4, 3\)",
        ),
        ({"probabilities": np.full((4, 3), np.nan)}, "row 0: the probability is"),
        ({"extra": {"track": [1, 2]}}, r"`extra\['track'\]` has the shape"),
    ],
)
def test_an_invalid_one_cannot_be_made(change, message):
    with pytest.raises(InputError, match=message):
        replace(found(), **change)


def test_columns_may_be_lists_or_of_any_numeric_type():
    changed = replace(found(), label=[2.0, 2, 1, 0], score=np.ones(4, np.float16), xywh=np.ones((4, 4), int))
    assert changed.names == ["class 2", "class 2", "class 1", "class 0"]
    assert (changed.label.dtype, changed.score.dtype, changed.xywh.dtype) == (np.int64, float, float)


def test_it_cannot_be_made_invalid_afterwards():
    label = np.zeros(4, np.int64)
    view = label[:]
    view.flags.writeable = False
    copies = [
        replace(found(), label=label),
        replace(found(), label=view),
        pickle.loads(pickle.dumps(found())),
    ]
    label += 1000
    for detections in copies:
        assert detections.label.max() < 3
        for column in (detections.label, detections.offsets, detections.image, detections.score):
            with pytest.raises(ValueError, match="read-only"):
                column[0] = 1000


@pytest.mark.parametrize(
    ("rows", "scores"),
    [
        (np.array([False, True, True, False]), [0.9, 0.6]),
        ([3, 1, 0], [0.9, 0.2, 0.7]),
        (-1, [0.7]),
        (slice(1, 3), [0.9, 0.6]),
        ([], []),
    ],
)
def test_rows_are_chosen_as_in_numpy_and_stay_on_their_images(rows, scores):
    chosen = found(extra={"tenths": [2, 9, 6, 7]})[rows]
    assert chosen.score.tolist() == scores
    assert (chosen.extra["tenths"] / 10).tolist() == scores
    assert all(record in records(found()) for record in records(chosen))


@pytest.mark.parametrize("rows", [[4], [-5], [True, False], [0.5], [[0]]])
def test_rows_that_do_not_exist_are_refused(rows):
    with pytest.raises(InputError, match="has 4 rows"):
        found()[rows]


def test_images_are_chosen_by_a_list_or_a_mask():
    assert found().take_images([2, 0]).score.tolist() == [0.7, 0.2, 0.9]
    assert found().take_images([False, True, True]).images.ids == [1, 2]


@given(st.integers(0, 1000))
def test_sorting_by_score_changes_no_record_and_no_metric(seed):
    truth, detections = random_scenes(seed)
    ordered = detections[np.argsort(-detections.score, kind="stable")]
    assert records(ordered) == records(detections)
    assert reopt.evaluate(truth, ordered).metrics == reopt.evaluate(truth, detections).metrics
