"""Datasets as Ultralytics, darknet, CVAT, Roboflow and Label Studio lay them out."""

import pytest
from PIL import Image

import reopt
from tests.reopt.io.samples import save

LINE = "1 0.5 0.5 0.2 0.4"
NAMES = "cup\nfork\n"
YAML = "names: [cup, fork]\n"


def lay_out(folder, files):
    """A name that ends in .jpg is a picture, and a label file with no text holds one fork."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.lower().endswith(".jpg"):
            Image.new("1", (200, 100)).save(folder / name, "JPEG")
        else:
            save(folder / name, text.replace("HERE", str(folder)) or LINE)


def pair(pictures, labels, stem="a b.1"):
    return {f"{pictures}/{stem}.jpg": "", f"{labels}/{stem}.txt": "", f"{pictures}/empty.JPG": ""}


def listed(folder):
    return f"{folder}/a b.1.jpg\r\n{folder}/empty.JPG\r\n"


DARKNET = (
    "classes = 2\nvalid = data/valid.txt\ntrain = data/train.txt\nnames = data/obj.names\nbackup = backup/\n"
)
LAYOUTS = {
    "ultralytics": ("d.yaml", {"d.yaml": f"{YAML}val: images/val", **pair("images/val", "labels/val")}),
    "beside": ("d.yaml", {"d.yaml": f"{YAML}val: val", **pair("val", "val")}),
    "below images": (
        "images/d.yaml",
        {"images/d.yaml": f"{YAML}val: val", **pair("images/val", "images/val")},
    ),
    "suffix in the stem": (
        "d.yaml",
        {"d.yaml": f"{YAML}val: images", **pair("images", "labels", "empty.jpg")},
    ),
    "absolute list": (
        "d.yaml",
        {"d.yaml": f"{YAML}val: v.txt", "v.txt": listed("HERE/images"), **pair("images", "labels")},
    ),
    "list from elsewhere": (
        ".",
        {"d.yaml": f"{YAML}val: v.txt", "v.txt": listed("C:\\work\\set\\images"), **pair("images", "labels")},
    ),
    "cvat, one split": (
        "data.yaml",
        {
            "data.yaml": f"{YAML}path: .\ntrain: t.txt",
            "t.txt": listed("data/images/t"),
            **pair("images/t", "labels/t"),
        },
    ),
    "darknet": (
        "data/obj.data",
        {
            "data/obj.data": DARKNET,
            "data/obj.names": NAMES,
            "data/valid.txt": listed("data/obj"),
            **pair("data/obj", "data/obj"),
        },
    ),
    "darknet on VOC": (
        ".",
        {
            "v.data": DARKNET,
            "obj.names": NAMES,
            "valid.txt": listed("VOC/JPEGImages"),
            **pair("VOC/JPEGImages", "VOC/labels"),
        },
    ),
    "roboflow darknet": (
        "valid",
        {"valid/_darknet.labels": NAMES, "valid/README.txt": "Hello", **pair("valid", "valid")},
    ),
    "label studio": (".", {"classes.txt": NAMES, **pair("images", "labels")}),
    "label studio's labels": ("labels", {"classes.txt": NAMES, **pair("images", "labels")}),
    "cvat's folder": ("obj_train_data", {"obj.names": NAMES, **pair("obj_train_data", "obj_train_data")}),
    "other folders": (".", {"classes.txt": NAMES, **pair("photos", "boxes")}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pictures_labels_and_names_are_found(layout, tmp_path):
    given, files = LAYOUTS[layout]
    lay_out(tmp_path, files)
    truth = reopt.read_truth(tmp_path / given)
    assert (truth.names, truth.xywh.round(6).tolist(), len(truth.images)) == (["fork"], [[80, 30, 40, 40]], 2)
    assert truth.images.file_names[truth.image[0]].rpartition("/")[2] in ("a b.1.jpg", "empty.jpg.jpg")
    assert all((truth.images.folder / name).is_file() for name in truth.images.file_names)


@pytest.mark.parametrize("prefix", ["", "/elsewhere/images/", "images/"])
def test_an_image_is_its_path_within_its_split(prefix, tmp_path):
    files = {"d.yaml": f"{YAML}val: images"} | {f"images/{clip}/img1/1.jpg": "" for clip in "abc"}
    lay_out(tmp_path, files | {"labels/b/img1/1.txt": ""})
    rows = f"file_name,label,x,y,w,h,score\n{prefix}b/img1/1.jpg,fork,80,30,40,40,0.5\n"
    truth, found = reopt.read_pair(tmp_path / "d.yaml", save(tmp_path / "d.csv", rows))
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(1)
    reopt.write_detections(found, tmp_path / "out", "yolo")
    assert reopt.read_against(truth, tmp_path / "out").images.ids == found.images.ids


def test_a_list_without_its_pictures_takes_sizes_from_images(tmp_path):
    lay_out(
        tmp_path,
        {
            "d.yaml": f"{YAML}val: v.txt",
            "v.txt": "./images/a.jpg",
            "labels/a.txt": "",
            "p/a.txt": f"{LINE} 0.5",
        },
    )
    with pytest.raises(reopt.InputError, match=r"size of 'a\.jpg' is not known. Give `images`"):
        reopt.read_pair(tmp_path / "d.yaml", tmp_path / "p")
    lay_out(tmp_path, {"elsewhere/a.jpg": ""})
    pair = reopt.read_pair(tmp_path / "d.yaml", tmp_path / "p", images=tmp_path / "elsewhere")
    assert reopt.evaluate(*pair).metrics["AP"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("yaml", "line", "box"),
    [
        ("kpt_shape: [2, 2]", "1 0.05 0.5 0.2 0.4 0.9 0.9 0.8 0.8", [-10, 30, 40, 40]),
        ("kpt_shape: [1, 3]", f"{LINE} 0.5 0.5 2", [80, 30, 40, 40]),
        ("", "1.000000e+00 5.0e-01 5.0e-01 2.0e-01 4.0e-01", [80, 30, 40, 40]),
    ],
)
def test_what_a_dataset_declares_decides_its_lines(yaml, line, box, tmp_path):
    lay_out(tmp_path, {"d.yaml": f"nc: 2\nval: images\n{yaml}", "images/a.jpg": "", "labels/a.txt": line})
    for given in ("d.yaml", "labels"):
        truth = reopt.read_truth(tmp_path / given)
        assert (truth.names, len(truth.labels), truth.xywh[0]) == (["1"], 2, pytest.approx(box))


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("nc: 3\nnames: [a, b]", "has 3 classes, and names 2"),
        ("nc: 1", "lists 1 class, and 1 is not among them"),
        ("nc: 2\nkpt_shape: [17, 3]", "`kpt_shape` asks for 55"),
    ],
)
def test_lines_that_contradict_the_dataset_are_refused(yaml, message, tmp_path):
    lay_out(
        tmp_path, {"d.yaml": f"val: images\n{yaml}", "images/a.jpg": "", "labels/a.txt": f"{LINE} 0.5 0.5 2"}
    )
    with pytest.raises(reopt.InputError, match=message):
        reopt.read_truth(tmp_path / "d.yaml")


def test_ultralytics_json_against_a_dataset_without_names(tmp_path):
    lay_out(tmp_path, {"d.yaml": "nc: 2\nval: images", "images/a.jpg": "", "labels/a.txt": ""})
    record = {"image_id": "a", "file_name": "a.jpg", "category_id": 2, "bbox": [80, 30, 40, 40], "score": 0.5}
    pair = reopt.read_pair(tmp_path / "d.yaml", save(tmp_path / "p.json", [record]))
    assert reopt.evaluate(*pair).metrics["AP"] == pytest.approx(1)


@pytest.mark.parametrize(
    "shape",
    ["0.5 0.5 0.2 0.4", "0.5 0.5 0.2 0.4 0.45 0.4 0.9 0.5 0.6 0.8 0.9 0.9 0.1", "0.4 0.3 0.6 0.5 0.5 0.7"],
)
def test_a_tracker_gives_some_frames_no_ids(shape, tmp_path):
    lay_out(tmp_path, {"a.jpg": "", "b.jpg": "", "a.txt": f"0 {shape} 0.75", "b.txt": f"0 {shape} 0.5 1"})
    found = reopt.read_detections(tmp_path)
    assert (found.score.tolist(), found.xywh.round(6).tolist()) == ([0.75, 0.5], [[80, 30, 40, 40]] * 2)


@pytest.mark.parametrize("lines", [["1", "1"], ["", "3"], ["1", "2"]])
def test_a_tracker_without_confidences_names_save_conf(lines, tmp_path):
    lay_out(tmp_path, {"a.jpg": "", "a.txt": "\n".join(f"{LINE} {end}" for end in lines)})
    with pytest.raises(reopt.InputError, match="save_conf"):
        reopt.read_detections(tmp_path)


@pytest.mark.parametrize("suffix", ["heic", "HEIF", "dng"])
def test_every_picture_that_ultralytics_takes_is_in_the_set(suffix, tmp_path):
    lay_out(tmp_path, {"d.yaml": f"{YAML}train: images", f"images/a.{suffix}": "x", "labels/a.txt": ""})
    assert reopt.read_background(tmp_path / "d.yaml").images.file_names == [f"a.{suffix}"]
