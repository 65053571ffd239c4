"""The formats through the real commands."""

import json
import sys

import numpy as np
import pytest

import reopt
from tests.commands import run
from tests.reopt.io.samples import NAMES, RESULTS, TRUTHS, givens, listed, save_pictures, scenes

SCENES = scenes(images=60)


@pytest.mark.parametrize(
    ("truth", "results"), [("voc", "voc"), ("yolo", "yolo"), ("csv", "npz"), ("parquet", "ultralytics")]
)
def test_fit_rescore_and_evaluate_give_what_coco_files_give(truth, results, tmp_path):
    given = givens(SCENES, tmp_path)
    labels, images = ("--labels", given["labels"]), ("--images", given["images"])
    wanted, found = TRUTHS[truth](SCENES, tmp_path), RESULTS[results](SCENES, tmp_path)
    s = reopt.Similarity(NAMES, np.random.default_rng(0).random((8, 8)))
    reopt.write_similarity(s, tmp_path / "S.csv")
    method = ("--method", "paper", "--no-guard", "--s", tmp_path / "S.csv")
    run("reopt", "fit", wanted, found, *labels, *images, *method, "-o", tmp_path / "model.json")
    output = tmp_path / f"better{found.suffix}"
    # The model remembers the detector's labels.
    run("reopt", "rescore", found, *images, "--model", tmp_path / "model.json", "-o", output)
    shown = run("reopt", "evaluate", wanted, output, *labels, *images, "--baseline", found, "--json")

    coco, before = reopt.read_pair(TRUTHS["coco"](SCENES, tmp_path), RESULTS["coco"](SCENES, tmp_path))
    if results in ("ultralytics", "npz"):  # This model's ids start at 1, or it needs probabilities.
        before = reopt.read_against(coco, found)
    after = reopt.load_model(tmp_path / "model.json").rescore(before)
    assert listed(after) != listed(before)
    assert json.loads(shown.stdout)["metrics"] == pytest.approx(reopt.evaluate(coco, after).metrics, abs=1e-6)


def test_run_on_cityscapes_gives_the_detectors_own_format_back(store, tmp_path):
    truth, found = TRUTHS["cityscapes"](SCENES, tmp_path), RESULTS["yolo"](SCENES, tmp_path)
    background = TRUTHS["cityscapes"](scenes(seed=1), tmp_path / "train")
    output = tmp_path / "out"
    done = run(
        "reopt", "run", truth, found, "--background", background, "-o", output, KGSTORE_HOME=store.server.home
    )
    assert "polygons' extents" in done.stderr
    assert reopt.read_similarity(output / "s" / "hybrid.csv").labels == tuple(NAMES)
    before, after = (reopt.read_pair(truth, path)[1] for path in (found, output / "rescored"))
    assert np.array_equal(before.xywh, after.xywh)


def test_detect_without_its_extra_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "reopt.detect.detectors", None)
    with pytest.raises(reopt.UserError, match=r'pip install "\.\[detect\]"'):
        reopt.detect_pictures(save_pictures(SCENES, tmp_path), "detr")


@pytest.mark.parametrize("truth", TRUTHS)
def test_any_truth_that_gave_the_fit_its_sizes_serves_as_images(truth, tmp_path):
    given = givens(SCENES, tmp_path)
    path = TRUTHS[truth](SCENES, tmp_path)
    known = reopt.read_truth(path, given["labels"]).images
    if known.has_sizes:
        assert sorted(reopt.read_images(path).sizes.tolist()) == sorted(known.sizes.tolist())
    else:
        with pytest.raises(reopt.InputError, match="no pictures or sizes"):
            reopt.read_images(path)
