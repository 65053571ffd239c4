import pytest
from PIL import Image

import reopt
from tests.reopt.io.samples import (
    NAMES,
    Sample,
    coco_dataset,
    givens,
    rewritten,
    save,
    save_pictures,
    yolo_files,
    yolo_results,
    yolo_truth,
)


def yolo(tmp_path, *lines):
    save(tmp_path / "predict" / "labels" / "a.txt", "\n".join(lines) + "\n")
    Image.new("1", (200, 100)).save(tmp_path / "predict" / "a.png")
    return tmp_path / "predict" / "labels"


BOX = "0.5 0.5 0.2 0.4"


KEYPOINTS = "0.45 0.4 0.9 0.55 0.6 0.8 0 0 0.1"


SHAPES = [
    BOX,
    f"{BOX} {KEYPOINTS}",
    f"{BOX} 0.45 0.4 0.55 0.6",
    "0.4 0.3 0.6 0.5 0.5 0.7",
    "0.6 0.7 0.4 0.7 0.4 0.3 0.6 0.3",
]


@pytest.mark.parametrize("track", ["", " 12"])
@pytest.mark.parametrize("shape", SHAPES)
def test_yolo_boxes_keypoints_outlines_and_tracks(shape, track, tmp_path):
    folder = yolo(tmp_path, f"0 {shape} 0.75{track}")
    found = reopt.read_detections(folder)
    assert (found.xywh[0], found.score) == (pytest.approx([80, 30, 40, 40]), 0.75)
    assert (rewritten(folder, tmp_path / "out") / "a.txt").read_text() == f"1 {shape} 0.25{track}\n"


@pytest.mark.parametrize("line", [*SHAPES, f"{BOX} 12"])
def test_yolo_without_confidence_names_save_conf(line, tmp_path):
    with pytest.raises(reopt.InputError, match=r"a\.txt, line 1: .*save_conf"):
        reopt.read_detections(yolo(tmp_path, f"0 {line}"))


@pytest.mark.parametrize("shape", SHAPES)
def test_yolo_truth_of_each_shape(shape, tmp_path):
    assert reopt.read_truth(yolo(tmp_path, f"0 {shape}")).xywh[0] == pytest.approx([0.4, 0.3, 0.2, 0.4])


def test_yolo_needs_sizes_to_be_rescored_or_evaluated(tmp_path):
    folder = yolo_results(Sample(), tmp_path)
    with pytest.raises(reopt.InputError, match="`images`"):
        reopt.read_detections(folder)
    with pytest.raises(reopt.InputError, match="`images`"):
        reopt.read_pair(yolo_files(Sample(), Sample().objects, tmp_path / "wanted"), folder)


def test_yolo_indices_are_never_taken_for_ids_from_one(tmp_path):
    dataset = coco_dataset(Sample(objects=[]))
    dataset["categories"] = [{"id": key + 1, "name": name} for key, name in enumerate(NAMES)][::-1]
    truth, folder = (
        save(tmp_path / "t.json", dataset),
        yolo_results(Sample(detections=Sample().detections[1:]), tmp_path),
    )
    with pytest.raises(reopt.InputError, match=r"indices from 0.*`labels`"):
        reopt.read_pair(truth, folder)
    assert reopt.read_pair(truth, folder, labels=truth)[1].names == ["car"]


@pytest.mark.parametrize("given", ["data.yaml", ".", "labels/val"])
def test_a_yolo_dataset_is_its_val_split_with_train_as_background(given, tmp_path):
    yaml = yolo_truth(Sample(), tmp_path)
    assert not reopt.has_background(yaml)
    save(yaml, yaml.read_text() + "train: [train.txt]\n")
    save(yaml.parent / "train.txt", "./images/train/a.jpg\n./images/train/empty.jpg\n")
    save(yaml.parent / "labels" / "train" / "a.txt", f"4 {BOX}\n")
    truth = reopt.read_truth(yaml.parent / given)
    assert (truth.names, len(truth.images)) == (["person", "car"], 3)
    assert (truth.images.folder / truth.images.file_names[2]).is_file()
    background = reopt.read_background(yaml)
    assert reopt.has_background(yaml)
    assert (background.names, len(background.images)) == (["bus"], 2)


def test_a_roboflow_export(tmp_path):
    yolo_files(Sample(), Sample().objects, tmp_path / "valid" / "labels")
    save_pictures(Sample(), tmp_path / "valid" / "images")
    yaml = save(
        tmp_path / "data.yaml",
        "train: ../train/images\nval: ../valid/images\nnc: 3\nnames: [no, '1', null]\n",
    )
    assert reopt.read_truth(yaml).names == ["no", "null"]
    assert not reopt.has_background(yaml)


def test_a_label_file_without_a_picture_is_passed_over_and_named(tmp_path, caplog):
    yaml = yolo_truth(Sample(), tmp_path)
    (yaml.parent / "images" / "val" / Sample().file_name(1)).unlink()
    assert reopt.read_truth(yaml).names == ["person"]
    assert "without a picture, such as 'ulm_000001_000019.txt'" in caplog.text


def test_a_folder_of_output_replaces_an_earlier_one_and_nothing_else(tmp_path):
    found = reopt.read_detections(yolo_results(Sample(), tmp_path), **givens(Sample(), tmp_path))
    for _ in range(2):
        reopt.write_detections(found, tmp_path / "out")
    notes = save(tmp_path / "out" / "notes.md", "mine")
    with pytest.raises(reopt.InputError, match=r"notes\.md"):
        reopt.write_detections(found, tmp_path / "out")
    assert notes.read_text() == "mine"
    with pytest.raises(reopt.InputError, match="not detections"):
        reopt.write_detections(found, yolo_files(Sample(), Sample().objects, tmp_path / "labelled"))
