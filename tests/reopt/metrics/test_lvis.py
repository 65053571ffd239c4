import gzip
import json
import logging
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from reopt.data.truth import Coverage
from reopt.metrics import match, summarise
from reopt.metrics.verify import reference_metrics
from tests.scenes import detections_of, random_scenes, truth_of

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:lvis")
BOX, AWAY = [0, 0, 100, 100], [500, 500, 100, 100]


def by_the_lvis_package(path, results, cap=300):
    with patch.object(logging, "basicConfig"):  # Its import sets up logging for the whole process.
        import lvis
    truth = lvis.LVIS(str(path))
    run = lvis.LVISEval(truth, lvis.LVISResults(truth, results, cap), "bbox")
    with patch.object(np, "float", float, create=True):  # It was written for NumPy 1.
        run.run()
    names = ["AP", "AP50", "AP75", "AP_small", "AP_medium", "AP_large", "APr", "APc", "APf"]
    names += [f"AR{cap}", "AR_small", "AR_medium", "AR_large"]
    values = [np.nan if value == -1 else value for value in run.results.values()]
    return dict(zip(names, values, strict=True))


def records(boxes, **columns):
    columns |= {"image_id": np.take(boxes.images.ids, boxes.image), "category_id": boxes.label}
    columns |= {"bbox": boxes.xywh, "id": np.arange(len(boxes)) + 1}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


@given(seed=st.integers(0, 2**32), cap=st.sampled_from([300, 300, 1, 5, 12]))
def test_equals_the_lvis_package_with_ties_and_boxes_without_area(tmp_path_factory, seed, cap):
    truth, detections = random_scenes(seed, labels=4, guesses=24)
    random = np.random.default_rng(seed)
    absent, incomplete = (
        {key: np.flatnonzero(random.random(4) < 0.35).tolist() for key in truth.images.ids} for _ in range(2)
    )
    frequency = dict(enumerate(random.choice(list("rcf"), 4).tolist()))
    area = truth.area * (random.random(len(truth)) > 0.1)
    truth = replace(truth, area=area, coverage=Coverage(absent, incomplete, frequency))
    content = {
        "images": [
            {"id": key, "neg_category_ids": absent[key], "not_exhaustive_category_ids": incomplete[key]}
            for key in truth.images.ids
        ],
        "categories": [{"id": key, "frequency": band} for key, band in frequency.items()],
        "annotations": records(truth, area=area, iscrowd=truth.crowd, ignore=truth.difficult),
    }
    path = tmp_path_factory.getbasetemp() / "lvis.json"
    path.write_text(json.dumps(content))
    expected = by_the_lvis_package(path, records(detections, score=detections.score), cap)
    matches = match(truth, detections, max_dets=cap)
    assert summarise(matches) == pytest.approx(expected, abs=1e-12, nan_ok=True)
    verified = reference_metrics(truth, detections, matches.protocol)
    assert verified == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_real_truth_is_scored_as_the_lvis_package_does_by_default(data, tmp_path):
    content = gzip.decompress((data / "formats/lvis-v0.5-100-images.json.gz").read_bytes())
    (tmp_path / "truth.json").write_bytes(content)
    objects, random = json.loads(content)["annotations"], np.random.default_rng(0)
    results = [
        {
            "image_id": each["image_id"],
            "category_id": (each if random.random() < 0.4 else random.choice(objects))["category_id"],
            "bbox": (each["bbox"] + random.normal(0, 0.08, 4) * np.tile(each["bbox"][2:], 2)).tolist(),
            "score": round(random.random(), 2),
        }
        for each in objects * 8
    ]
    (tmp_path / "found.json").write_text(json.dumps(results))
    truth, detections = reopt.read_pair(tmp_path / "truth.json", tmp_path / "found.json")
    assert np.diff(detections.offsets).max() > 300
    ours, theirs = reopt.evaluate(truth, detections, verify=True), by_the_lvis_package(truth.origin, results)
    assert ours.protocol == "lvis" and list(ours.metrics) == list(theirs)
    assert np.array(list(ours.metrics.values()), float) == pytest.approx(
        list(theirs.values()), abs=1e-9, nan_ok=True
    )
    assert ours.metrics["AP"] > reopt.evaluate(truth, detections, protocol="coco").metrics["AP"] + 0.05


@pytest.mark.parametrize("max_dets", [None, 10**30])
def test_a_row_is_false_only_where_its_class_was_fully_labelled(max_dets):
    complete, incomplete, absent, unchecked = range(4)
    truth = truth_of([(0, complete, BOX), (0, incomplete, BOX)], labels=4)
    truth = replace(truth, coverage=Coverage({0: {absent}}, {0: {incomplete}}))
    rows = [
        (0, label, box, 0.5) for label in (complete, incomplete, absent, unchecked) for box in (BOX, AWAY)
    ]
    matches = match(truth, detections_of(rows, labels=4), max_dets=max_dets)
    assert matches.hit_share.tolist() == [1, 0, 1, 0, 0, 0, 0, 0]
    assert matches.counted_share.tolist() == [1, 1, 1, 0, 1, 1, 0, 0]
