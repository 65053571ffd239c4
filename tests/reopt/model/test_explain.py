import re

import numpy as np
import pytest

import reopt
from reopt import InputError
from tests.synthetic import fitted, fused, moved, pair, too_wide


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
    assert (
        duplicate.reasons[0]
        == f"down: overlaps a stronger car (row 0, score 0.95); without that it would score {without:.2f}"
    )
    assert duplicate.causes[0].other.xywh == (100, 100, 150, 80)


def test_knowledge_names_the_company_that_counted():
    lounge = [("sofa", [0, 300, 220, 410], 0.97), ("tv", [400, 50, 500, 120], 0.97)]
    cat = fitted().model.explain(frame(("cat", [300, 300, 365, 350], 0.5), *lounge))[0]
    dog = fitted().model.explain(frame(("dog", [300, 300, 380, 360], 0.5), *lounge))[0]
    assert cat.after > dog.after
    assert dog.after < dog.before
    assert {(cause.direction, cause.other.label) for cause in dog.causes[:2]} == {
        ("down", "sofa"),
        ("down", "tv"),
    }


@pytest.mark.parametrize("options", [{"second_labels": True}, {"method": "paper", "guard": False}])
def test_explanations_carry_the_real_scores_and_a_reason_for_each_large_move(options):
    result, found = fitted(**options), pair()[1]
    better = result.model.rescore(found)
    large_moves = []
    for image in range(10):
        rows = result.model.explain(found, found.images.ids[image])
        assert rows == result.explain(image)
        assert [row.after for row in rows] == better.take_images([image]).score.tolist()
        for row in rows:
            way = "new" if row.before is None else "up" if row.after > row.before else "down"
            if way == "new" or abs(row.after - row.before) > 0.1:
                large_moves.append(any(reason.startswith(way) for reason in row.reasons))
            elif abs(row.after - row.before) < 0.02:
                assert not [reason for reason in row.reasons if not reason.startswith("new")]
    assert np.mean(large_moves) > 0.75


def test_a_move_is_explained_side_by_side():
    found = too_wide(frame(("sofa", [100, 100, 320, 210], 0.9)))
    (row,) = moved().model.explain(found)
    assert row.moved_from == tuple(found.xywh[0]) and row.xywh == tuple(moved().model.rescore(found).xywh[0])
    assert re.match(r"moved: .*its right side( goes)? 1\d px in", row.reasons[-1])


def test_fusion_says_which_detectors_found_a_box():
    alone, nothing = frame(("sofa", [100, 100, 320, 210], 0.7)), frame(("cup", [0, 0, 28, 32], 0.1))
    row = fused().model.explain([alone, nothing])[0]
    assert row.after < 0.65
    assert row.reasons[0].startswith("down: is found only by bold (0.70)")


def test_an_image_is_found_by_id_or_name():
    model, found = fitted().model, pair()[1]
    assert model.explain(found, "7") == model.explain(found, 7) == model.explain(found, "synthetic-7.jpg")
    with pytest.raises(InputError, match="no detections on an image '9999'"):
        model.explain(found, 9999)
