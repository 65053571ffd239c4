"""`reopt detect --detector owlvit`, with the real model. Run with `pytest -m heavy`."""

import json
import shlex

import numpy as np
import pytest
from PIL import Image

import reopt
from tests.commands import call

pytestmark = pytest.mark.heavy
NAMES = ["cat", "coffee cup", "a name of far more words than the model can read " * 3]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    pytest.importorskip("transformers")
    data, folder = pytest.importorskip("skimage.data"), tmp_path_factory.mktemp("photos")
    for name in ("chelsea", "coffee"):
        Image.fromarray(getattr(data, name)()).save(folder / f"{name}.png")
    return folder


def test_its_boxes_and_scores_are_those_of_transformers(photos):
    import torch
    import transformers

    name, picture = "google/owlvit-base-patch32", Image.open(photos / "coffee.png")
    processor = transformers.AutoProcessor.from_pretrained(name)
    texts = [[f"a photo of a {each}" for each in NAMES]]
    inputs = processor(text=texts, images=picture, truncation=True, return_tensors="pt")
    with torch.no_grad():
        output = transformers.OwlViTForObjectDetection.from_pretrained(name)(**inputs)
    (theirs,) = processor.image_processor.post_process_object_detection(output, -1, [picture.size[::-1]])

    ours = reopt.detect_pictures(photos / "coffee.png", "owlvit", labels=reopt.Labels.of(NAMES))
    distance = np.abs(ours.xyxy[:, None] - theirs["boxes"].numpy()).max(axis=2)
    assert (len(ours), ours.names[0]) == (100, "coffee cup")
    assert distance.min(axis=1).max() < 0.02
    scores = output.logits[0].sigmoid().numpy()[distance.argmin(axis=1), ours.label]
    assert ours.score == pytest.approx(scores, abs=1e-4)


def test_a_map_gives_words_which_the_suggested_command_translates(photos, tmp_path):
    (tmp_path / "map.csv").write_text("from,to,to_id\ncat,animal,7\ndog,animal,7\ncup,tableware,9\n")
    line = ["detect", photos, "--detector", "owlvit", "-o", "found.json"]
    assert "--labels" in call("reopt", *line, cwd=tmp_path, ok=False).stderr
    done = call("reopt", *line, "--labels", "map.csv", cwd=tmp_path)
    call(*shlex.split(done.stderr.partition("your labels: ")[2].partition("\n")[0]), cwd=tmp_path)
    for file, best in (("found.json", ["cat", "cup"]), ("translated.json", ["animal", "tableware"])):
        found = reopt.read_detections(tmp_path / file)
        assert [found.names[first] for first in found.offsets[:-1]] == best
    assert json.loads((tmp_path / "translated.json").read_text())[0]["category_id"] == 7


def test_a_detector_with_fixed_classes_refuses_a_map(photos):
    with pytest.raises(reopt.SettingError, match="fixed classes"):
        reopt.detect_pictures(photos, "fasterrcnn", labels=reopt.Translation((("cat", "animal"),)))
