"""The adapters on stand-ins. `test_heavy.py` has the packages' real objects."""

import json
import subprocess
import sys
from types import SimpleNamespace as Object

import numpy as np
import pytest

import reopt

XYXY = np.array([[10, 20, 40, 60], [50, 60, 70, 70]], np.float32)
SCORE = np.array([0.75, 0.5], np.float32)
NAMES = ["cat", "dog", "sofa"]
IDS = np.array([2, 0])


def as_dict(xyxy, score, ids):
    return {"boxes": xyxy, "scores": score, "labels": ids}


FRAMES = {
    "torchvision": as_dict,
    "transformers": as_dict,
    "ultralytics": lambda xyxy, score, ids: Object(
        boxes=Object(xyxy=xyxy, conf=score, cls=ids * 1.0), names=dict(enumerate(NAMES))
    ),
    "mmdet": lambda xyxy, score, ids: Object(pred_instances=Object(bboxes=xyxy, scores=score, labels=ids)),
    "supervision": lambda xyxy, score, ids: Object(xyxy=xyxy, confidence=score, class_id=ids, data={}),
}
each_package = pytest.mark.parametrize("package", FRAMES)


def adapt(package, *arrays, **options):
    return getattr(reopt, f"from_{package}")(FRAMES[package](*arrays), NAMES, **options)


@each_package
def test_one_frame(package):
    found = adapt(package, XYXY, SCORE, IDS, size=(200, 100))
    assert (found.xyxy.tolist(), found.score.tolist(), found.names) == (
        XYXY.tolist(),
        [0.75, 0.5],
        ["sofa", "cat"],
    )
    assert found.images.sizes.tolist() == [[200, 100]]


@each_package
def test_a_list_of_frames_is_rescored_as_each_is_alone(package, tmp_path):
    frames = [FRAMES[package](XYXY[rows], SCORE[rows], IDS[rows]) for rows in (slice(2), slice(0), slice(1))]
    convert = getattr(reopt, f"from_{package}")
    update = reopt.Update(reopt.Similarity(NAMES, np.ones((3, 3))), 0.5)
    together = update.rescore(convert(frames, NAMES, image_id=[7, "a", 9]))
    assert together.offsets.tolist() == [0, 2, 2, 3]
    assert together.score.tolist() == [
        score for frame in frames for score in update.rescore(convert(frame, NAMES)).score
    ]
    reopt.write_detections(together, tmp_path / "out.json")
    assert [row["image_id"] for row in json.loads((tmp_path / "out.json").read_text())] == [7, 7, 9]
    assert len(convert([])) == 0


@each_package
@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ((XYXY / 100, SCORE, IDS), "fractions"),
        ((XYXY, np.array([0.5, np.nan]), IDS), "box 2.*finite"),
        ((XYXY, None, IDS), "has no confidence"),
        ((XYXY, SCORE[:1], IDS), "shape"),
        ((XYXY, SCORE, np.array([2, 1.5])), "box 2: the class is 1.5"),
    ],
)
def test_unusable_frames_are_refused(package, arrays, message):
    with pytest.raises(reopt.InputError, match=message):
        adapt(package, *arrays)


@pytest.mark.parametrize("size", [(-640, 480), (640, 0), (np.inf, 1), 640, (640,), (640, 480, 3), "ab"])
def test_an_impossible_size_is_refused(size):
    with pytest.raises(reopt.InputError, match="`size` must be"):
        adapt("torchvision", XYXY, SCORE, IDS, size=size)


@pytest.mark.parametrize("image_id", [1.5, [None], [1, 2]])
def test_an_impossible_image_id_is_refused(image_id):
    with pytest.raises(reopt.InputError, match="`image_id` must"):
        adapt("torchvision", XYXY, SCORE, IDS, image_id=image_id)


@each_package
def test_another_kind_of_object_is_refused(package):
    with pytest.raises(reopt.InputError, match="not what this adapter takes"):
        getattr(reopt, f"from_{package}")(XYXY)


@pytest.mark.parametrize(
    "labels",
    [
        "coco",
        {0: "N/A", 1: "person", 12: "N/A", 18: "dog"},
        ["__background__", "person", *["N/A"] * 16, "dog"],
    ],
)
def test_background_and_gaps_are_no_classes(labels):
    found = reopt.from_torchvision(as_dict(XYXY, SCORE, np.array([18, 1])), labels)
    assert found.names == ["dog", "person"]
    assert not {"N/A", "__background__"} & set(found.labels.names)


def test_supervisions_own_names_are_used():
    frame = Object(xyxy=XYXY, confidence=SCORE, class_id=IDS, data={"class_name": np.array(["sofa", "cat"])})
    assert reopt.from_supervision(frame).names == ["sofa", "cat"]


def test_frames_are_never_joined_to_truth_by_position():
    from reopt.data.joining.join import join

    found = adapt("torchvision", XYXY, SCORE, IDS)
    with pytest.raises(reopt.InputError, match="frame 0"):
        join(found, found.labels, reopt.Images.of([0, 1]))


def test_nothing_heavy_is_imported_for_a_frame_or_a_coco_file(tmp_path):
    (tmp_path / "d.json").write_text(
        '[{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}]'
    )
    code = (
        "import reopt, sys; reopt.from_torchvision([]); "
        "reopt.write_detections(reopt.read_detections('d.json', 'coco'), 'out.json'); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert not {"torch", "pandas", "pyarrow", "scipy", "PIL", *FRAMES} & set(loaded.stdout.split())
