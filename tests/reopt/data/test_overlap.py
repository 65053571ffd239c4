import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask

from reopt.data.overlap import paired_iou, pairs_in_images
from tests.scenes import random_scenes


@given(st.integers(0, 1000))
def test_iou_is_that_of_pycocotools(seed):
    truth, detections = random_scenes(seed)
    rows, objects = pairs_in_images(detections, truth)
    assert (detections.image[rows] == truth.image[objects]).all()
    assert len(rows) == np.diff(detections.offsets) @ np.diff(truth.offsets)
    expected = [
        mask.iou([detections.xywh[row].tolist()], [truth.xywh[item].tolist()], [0])[0, 0]
        for row, item in zip(rows, objects, strict=True)
    ]
    assert paired_iou(detections.xywh[rows], truth.xywh[objects]).tolist() == expected
