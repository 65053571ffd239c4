import numpy as np
import pytest

import reopt
from tests.reopt.io.samples import rewritten


def test_the_largest_probability_is_the_new_score_and_others_yield_only_to_it(tmp_path):
    probabilities = np.array([[0.5, 0.125], [0.5, 0.125]], np.float16)
    arrays = {"image_id": [1, 1], "bbox": [[1, 2, 30, 40]] * 2, "category_id": [4, 5], "mine": [7, 8]}
    np.savez(tmp_path / "d.npz", probabilities=probabilities, **arrays)
    labels = reopt.Labels(("cat", "cow", "dog"), (4, 5, 9))
    with np.load(rewritten(tmp_path / "d.npz", tmp_path / "out.npz", labels=labels)) as after:
        assert after["probabilities"] == pytest.approx(np.array([[0.25, 0.125, 0.25], [0.5, 0.125, 0]]))
        assert (after["category_id"].tolist(), after["mine"].tolist()) == ([4, 5, 9], [7, 8])
    assert reopt.read_detections(tmp_path / "out.npz", labels).names == ["dog", "cat"]
