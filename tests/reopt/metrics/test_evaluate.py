import contextlib
import gzip
import io
import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import reopt
from tests.commands import call

COCO_METRICS = ["AP", "AP50", "AP75", "AP_small", "AP_medium", "AP_large"]
COCO_METRICS += ["AR1", "AR10", "AR100", "AR_small", "AR_medium", "AR_large"]
REAL = [
    ("voc07/test-truth", "voc07/ssd300"),
    ("voc07/test-truth", "voc07/yolov2"),
    ("voc07/test-truth", "voc07/unnamed"),
    ("kitti/val-truth", "kitti/frustum"),
    ("coco/detr-truth", "coco/detr"),
]


def real_paths(data, *names):
    return [data / f"{name}.json.gz" for name in names]


@pytest.mark.parametrize(("truth", "detections"), REAL)
def test_real_detections_equal_pycocotools_on_the_files_as_they_are(data, truth, detections):
    paths = real_paths(data, truth, detections)
    coco = COCO()
    coco.dataset, results = (json.loads(gzip.decompress(path.read_bytes())) for path in paths)
    with contextlib.redirect_stdout(io.StringIO()):
        coco.createIndex()
        theirs = COCOeval(coco, coco.loadRes(results), "bbox")
        theirs.evaluate()
        theirs.accumulate()
        theirs.summarize()
    ours = reopt.evaluate(*reopt.read_pair(*paths))
    assert list(ours.metrics) == COCO_METRICS
    assert list(ours.metrics.values()) == pytest.approx(list(theirs.stats), abs=1e-9, rel=0)
    for position, category in enumerate(theirs.params.catIds):
        expected = theirs.eval["precision"][:, :, position, 0, -1].mean()
        assert ours.classes[coco.cats[category]["name"]]["AP"] == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize("max_dets", [None, 5])
def test_real_detections_equal_the_devkits_rule(data, max_dets):
    pair = reopt.read_pair(*real_paths(data, *REAL[0]))
    assert 0.5 < reopt.evaluate(*pair, protocol="voc07", max_dets=max_dets, verify=True).metrics["AP"] < 0.8


@pytest.fixture
def files(tmp_path):
    """One large cat an image, and no dog. `worse` ranks a false positive first in every image."""
    cat, elsewhere = [10, 10, 100, 100], [150, 150, 100, 100]
    truth = {
        "images": [{"id": image, "width": 300, "height": 300} for image in range(12)],
        "categories": [{"id": 1, "name": "[red]cat"}, {"id": 2, "name": "dog"}],
        "annotations": [{"id": 0, "image_id": image, "category_id": 1, "bbox": cat} for image in range(12)],
    }

    def results(cat_score):
        boxes = ((cat, cat_score), (elsewhere, 0.5))
        return [
            {"image_id": i, "category_id": 1, "bbox": box, "score": s} for i in range(12) for box, s in boxes
        ]

    stray = [*results(0.9), {"image_id": 99, "category_id": 1, "bbox": cat, "score": 1}]
    contents = {"truth": truth, "better": results(0.9), "worse": results(0.1), "empty": [], "stray": stray}
    for name, content in contents.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    return tmp_path


def evaluate(files, *arguments, ok=True):
    return call("reopt", "evaluate", "truth.json", *arguments, cwd=files, ok=ok)


def test_json_with_a_baseline(files):
    done = evaluate(
        files, "better.json", "--baseline", "worse.json", "--json", "--verify", "--groups", "none"
    )
    result = json.loads(done.stdout)
    assert list(result) == ["protocol", "metrics", "classes", "change", "scenes"]
    assert list(result["metrics"]) == list(result["change"]) == COCO_METRICS
    assert result["classes"] == {
        "[red]cat": {"AP": pytest.approx(1), "AR": 1},
        "dog": {"AP": None, "AR": None},
    }
    assert result["change"]["AP"] == pytest.approx({"value": 0.5, "low": 0.5, "high": 0.5})
    assert result["metrics"]["AP_small"] is None
    assert result["change"]["AP_small"] == {"value": None, "low": None, "high": None}
    assert "within 1e-09 of pycocotools" in done.stderr


def test_tables(files):
    lines = [
        line.split()
        for line in evaluate(
            files, "better.json", "--baseline", "worse.json", "--groups", "none"
        ).stdout.splitlines()
    ]
    assert ["[red]cat", "12", "100.00", "100.00", "+50.00", "+0.00"] in lines
    assert ["dog", "0", "-", "-", "-", "-"] in lines
    assert ["AP", "50.00", "100.00", "+50.00", "+50.00", "to", "+50.00"] in lines
    assert "mean +0.4000, maximum +0.8000, minimum +0.0000, standard deviation 0.4000" in " ".join(lines[-1])


def test_the_protocol_and_the_cap_name_the_metrics(files):
    pair = reopt.read_pair(files / "truth.json", files / "worse.json")
    assert reopt.evaluate(*pair, protocol="voc07").metrics == pytest.approx({"AP": 0.5, "AR": 1})
    assert reopt.evaluate(*pair, protocol="voc07", max_dets=1).metrics == {"AP": 0, "AR": 0}
    assert list(reopt.evaluate(*pair, max_dets=300).metrics) == [
        name.replace("100", "300") for name in COCO_METRICS
    ]
    assert "change" not in reopt.evaluate(*pair).to_dict()


def test_empty_results_score_zero(files):
    done = evaluate(files, "empty.json", "--json", "--verify")
    assert json.loads(done.stdout)["metrics"]["AP"] == 0
    assert "reopt run truth.json empty.json" in done.stderr


def test_unknown_images_are_refused_or_left_aside(files):
    assert "--ignore-unknown" in evaluate(files, "stray.json", ok=False).stderr
    done = evaluate(files, "stray.json", "--ignore-unknown", "--json")
    assert json.loads(done.stdout)["metrics"]["AP"] == pytest.approx(1)
    assert "Left aside 1 " in done.stderr


def test_copies_of_one_image_give_no_interval_unless_the_user_groups_them_otherwise(files):
    printed = " ".join(evaluate(files, "better.json", "--baseline", "worse.json").stdout.split())
    assert (
        "+50.00 -100.00 to +100.00" in printed and "1 independent scene" in printed and "too few" in printed
    )
    (files / "g.csv").write_text("image,group\n" + "".join(f"{image},{image // 2}\n" for image in range(12)))
    done = evaluate(files, "better.json", "--baseline", "worse.json", "--groups", "g.csv", "--json")
    assert json.loads(done.stdout)["scenes"] == 6


def test_hit_shares_follow_the_file_whatever_its_order(files):
    rows = json.loads((files / "stray.json").read_text())
    rows = [rows[at] for at in (5, 24, 0, 1, 22, 24)]
    (files / "mixed.json").write_text(json.dumps(rows))
    truth = reopt.read_truth(files / "truth.json")
    result = reopt.evaluate(truth, reopt.read_against(truth, files / "mixed.json"), ignore_unknown=True)
    np.testing.assert_equal(result.hit_share_in_file_order, [0, np.nan, 1, 0, 1, np.nan])


def test_the_report_never_replaces_an_input(files):
    before = (files / "worse.json").read_bytes()
    evaluate(files, "better.json", "--baseline", "worse.json", "--report", "worse.json", ok=False)
    assert (files / "worse.json").read_bytes() == before


def test_results_show_as_tables(files):
    truth, better = reopt.read_pair(files / "truth.json", files / "better.json")
    result = reopt.evaluate(
        truth, better, baseline=reopt.read_against(truth, files / "worse.json"), groups="none"
    )
    assert result.to_pandas().loc["AP"].tolist() == pytest.approx([1, 0.5, 0.5, 0.5, 0.5])
    assert result.to_pandas(classes=True).loc["[red]cat"].tolist() == pytest.approx([12, 1, 1, 0.5, 0])
    assert "<table" in result._repr_html_() and "AR100" in repr(result)
