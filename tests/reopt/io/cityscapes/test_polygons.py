import logging

import numpy as np
from PIL import Image

import reopt
from tests.reopt.io.samples import (
    Sample,
    cityscapes_truth,
    save,
)


def test_cityscapes_polygons_and_then_visible_pixels(tmp_path, caplog):
    folder = cityscapes_truth(Sample(sizes=[(200, 100)]), tmp_path)
    file = next(folder.rglob("*.json"))
    square = [[10, 10], [29, 10], [29, 29], [10, 29]]
    objects = [
        {"label": "car", "polygon": square},
        {"label": "cargroup", "polygon": [[190, -5], [250, 9], [190, 9]]},
        {"label": "person", "polygon": square, "deleted": 1},
        {"label": "caravan", "polygon": square},
        {"label": "polegroup", "polygon": square},
    ]
    save(file, {"imgWidth": 200, "imgHeight": 100, "objects": objects})
    caplog.set_level(logging.INFO)
    truth = reopt.read_truth(folder)
    assert (truth.names, truth.crowd.tolist()) == (["car", "car"], [False, True])
    assert truth.xywh.tolist() == [[10, 10, 20, 20], [190, 0, 10, 10]]
    assert "polygons' extents" in caplog.text

    pixels = np.full((100, 200), 7, np.uint16)
    pixels[10:30, 10:30], pixels[10:30, 20:40], pixels[:10, 190:], pixels[50, :3] = 26000, 29000, 26, 24001
    Image.fromarray(pixels).save(str(file).replace("polygons.json", "instanceIds.png"))
    truth = reopt.read_truth(folder)
    assert truth.xywh.tolist() == [[190, 0, 10, 10], [0, 50, 3, 1], [10, 10, 10, 20]]
    assert (truth.names, truth.crowd.tolist(), truth.area.tolist()) == (
        ["car", "person", "car"],
        [True, False, False],
        [100, 3, 200],
    )
    assert "visible pixels" in caplog.text
