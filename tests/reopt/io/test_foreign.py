"""Formats that are not read are refused by name."""

import pytest

import reopt
from tests.reopt.io.samples import save

LABELME = {"version": "5.4.1", "flags": {}, "shapes": [{"label": "cup"}], "imagePath": "a.jpg"}
CVAT = '<?xml version="1.0" encoding="utf-8"?>\n<annotations><version>1.1</version></annotations>'


@pytest.mark.parametrize(
    ("read", "name", "content", "message"),
    [
        (reopt.read_truth, "annotations.xml", CVAT, "CVAT's own XML.*COCO 1.0"),
        (reopt.read_truth, "a.json", LABELME, "LabelMe.*labelme2coco"),
        (reopt.read_detections, "r.json", [{"frame_id": 1, "objects": []}], "darknet.*detector valid"),
    ],
)
@pytest.mark.parametrize("as_folder", [False, True])
def test_boxes(read, name, content, message, as_folder, tmp_path):
    path = save(tmp_path / name, content)
    with pytest.raises(reopt.InputError, match=message):
        read(tmp_path if as_folder else path)


def test_a_label_map(tmp_path):
    with pytest.raises(reopt.InputError, match=r"TensorFlow label map.*`id, name`"):
        reopt.read_labels(save(tmp_path / "map.pbtxt", "item {\n  id: 1\n  name: 'cup'\n}\n\nitem {\n}\n"))
