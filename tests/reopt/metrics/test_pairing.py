from dataclasses import replace

import numpy as np
import pytest

import reopt
from reopt.data.detections import concatenated
from reopt.metrics.pairing import partners
from tests.scenes import detections_of
from tests.synthetic import fresh, moved, too_wide

A, B, FAR = [0, 0, 100, 100], [4, 0, 100, 100], [300, 0, 50, 50]


def test_near_duplicates_that_moved_past_each_other_keep_their_partners():
    before = detections_of([(0, 0, A, 0.9), (0, 0, B, 0.2)])
    after = detections_of(
        [(0, 0, [3, 0, 100, 100], 0.8), (0, 0, [1, 0, 100, 100], 0.1), (0, 1, [3, 0, 100, 100], 0.1)]
    )
    assert partners(before, after).tolist() == [0, 1, -1]


def test_moved_rows_in_another_order_pair_by_overlap_within_their_label():
    before = detections_of([(0, 0, A, 0.9), (0, 1, A, 0.5), (0, 0, FAR, 0.2)])
    after = detections_of([(0, 0, [302, 0, 50, 50], 0.3), (0, 0, B, 0.8), (0, 2, B, 0.1)])
    assert partners(before, after).tolist() == [2, 0, -1]


def test_rows_of_one_fit_pair_by_record_however_far_they_moved():
    before = detections_of([(0, 0, A, 0.9), (0, 0, B, 0.5)])
    after = replace(before[[1, 0]], xywh=[A, FAR])
    second_label = replace(after[0], label=[1])
    assert partners(before, concatenated([second_label, after]), same_records=True).tolist() == [-1, 1, 0]


@pytest.mark.parametrize("least", [0, 0.3])
def test_the_statistics_of_a_model_that_moves_boxes_are_of_the_same_records(least):
    truth, found = fresh()
    found = too_wide(found)
    after = moved().model.rescore(found)
    change = (after.score - found.score)[after.score >= least]
    assert (after.xywh != found.xywh).any(axis=1).mean() > 0.9
    # A file has no memory of the records that its rows came from.
    written = replace(after[after.score >= least], row=np.arange(len(change)))
    movement = reopt.evaluate(truth, written, baseline=found, resamples=1, groups="none").movement
    assert movement.rows == pytest.approx(len(change), rel=0.01 * bool(least))
    assert movement.deviation == pytest.approx(change.std(), rel=0.05 if least else 1e-9)
