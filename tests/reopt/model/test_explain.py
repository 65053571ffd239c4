import numpy as np
import pytest

import reopt
from reopt import InputError
from tests.synthetic import fitted, pair


def frame(*rows):
    names = fitted().model.labels.names
    arrays = {
        "boxes": np.array([box for _, box, _ in rows], float),
        "labels": np.array([names.index(name) for name, _, _ in rows]),
        "scores": np.array([score for *_, score in rows]),
    }
    return reopt.from_transformers(arrays, reopt.Labels.of(names), size=(640, 480))


def test_a_duplicate_is_blamed_on_the_box_that_it_repeats():
    found = frame(
        ("car", [100, 100, 250, 180], 0.95),
        ("car", [108, 104, 262, 186], 0.85),
        ("bus", [300, 200, 510, 330], 0.9),
    )
    model = fitted().model
    duplicate = model.explain(found)[1]
    without = model.rescore(found.take_rows(np.array([1, 2]))).score[0]
    assert duplicate.after < duplicate.before
    assert duplicate.reasons[0].startswith(f"down ({without:.2f} otherwise): the same object is also found")
    assert "stronger car (row 0, score 0.95)" in duplicate.reasons[0]


def test_knowledge_names_the_company_that_counted():
    lounge = [("sofa", [0, 300, 220, 410], 0.97), ("tv", [400, 50, 500, 120], 0.97)]
    cat = fitted().model.explain(frame(("cat", [300, 300, 365, 350], 0.5), *lounge))[0]
    dog = fitted().model.explain(frame(("dog", [300, 300, 380, 360], 0.5), *lounge))[0]
    assert cat.after > dog.after
    assert any(reason.startswith("up") and ("sofa" in reason or "tv" in reason) for reason in cat.reasons)


@pytest.mark.parametrize("options", [{"second_labels": True}, {"method": "paper", "guard": False}])
def test_explanations_carry_the_real_scores_and_a_reason_for_each_large_move(options):
    result, found = fitted(**options), pair()[1]
    better = result.model.rescore(found)
    for image in range(10):
        rows = result.model.explain(found, found.images.ids[image])
        assert [row.after for row in rows] == better.take_images(np.array([image])).score.tolist()
        assert [row.after for row in result.explain(image)] == result.held_out.take_images(
            np.array([image])
        ).score.tolist()
        for row in rows:
            if row.before is None or abs(row.after - row.before) > 0.05:
                way = "new" if row.before is None else "up" if row.after > row.before else "down"
                assert any(reason.startswith(way) for reason in row.reasons)


def test_an_image_is_found_by_id_or_name():
    model, found = fitted().model, pair()[1]
    assert model.explain(found, "7") == model.explain(found, 7) == model.explain(found, "synthetic-7.jpg")
    with pytest.raises(InputError, match="no detections on an image '9999'"):
        model.explain(found, 9999)
