"""The reports of evaluations and diagnoses in a real browser."""

import base64
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import reopt
from reopt import Images
from tests.commands import call
from tests.reopt.report.reading import MARKUP, column, sections
from tests.scenes import detections_of, random_scenes, truth_of
from tests.synthetic import pair, too_wide

BOX, AWAY = [10, 10, 60, 60], [100, 20, 50, 50]


def comparison(folder, file_names):
    """Image 0 is helped, as its false positive sinks. Image 1 is hurt."""
    images = Images([0, 1], file_names, np.full((2, 2), 200.0), folder)

    def scored(*scores):
        rows = zip((0, 0, 1, 1), (0, 0, 0, 0), (BOX, AWAY, BOX, AWAY), scores, strict=True)
        return replace(detections_of(list(rows), 2), images=images)

    truth = replace(truth_of([(0, 0, BOX), (1, 0, BOX)], 2), images=images)
    return reopt.evaluate(truth, scored(0.9, 0.2, 0.3, 0.8), baseline=scored(0.2, 0.9, 0.8, 0.3))


def test_pictures_come_only_from_inside_their_folder(tmp_path, visit):
    (tmp_path / "pictures").mkdir()
    for name in ("pictures/inside.png", "outside.png"):
        Image.new("RGBA", (2000, 2000), "red").save(tmp_path / name)
    reopt.write_report(
        comparison(tmp_path / "pictures", ["inside.png", "../outside.png"]), tmp_path / "r.html"
    )
    helped, hurt = visit(tmp_path / "r.html").locator(".example").all()
    assert "inside.png" in helped.inner_text() and "false: 0.90 → 0.20" in helped.inner_text()
    assert "true: 0.80 → 0.30" in hurt.inner_text() and not hurt.locator("image").count()
    picture = Image.open(
        io.BytesIO(base64.b64decode(helped.locator("image").get_attribute("href").split(",")[1]))
    )
    assert picture.width < 1000 and picture.getpixel((5, 5))[0] > 240


def test_a_missing_or_damaged_picture_leaves_a_blank_frame(tmp_path, visit):
    (tmp_path / "damaged.jpg").write_text("not a picture")
    reopt.write_report(comparison(tmp_path, ["damaged.jpg", "missing.jpg"]), tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    assert (page.locator(".frame").count(), page.locator(".frame image").count()) == (2, 0)


@pytest.mark.parametrize("protocol", ["coco", "voc07"])
@pytest.mark.parametrize("case", ["alone", "same", "other boxes", "no rows", "no objects"])
def test_evaluations_with_little_to_show(tmp_path, visit, protocol, case):
    truth = truth_of([] if case == "no objects" else [(0, 0, BOX)])
    detections = detections_of([] if case == "no rows" else [(0, 0, BOX, 7)])
    baseline = {"alone": None, "same": detections}.get(case, detections_of([(0, 0, AWAY, -3)]))
    result = reopt.evaluate(truth, detections, baseline=baseline, protocol=protocol)
    reopt.write_report(result, tmp_path / "r.html")
    text = visit(tmp_path / "r.html").inner_text("body")
    verdicts = {
        "alone": "AP is 100.00",
        "no objects": "AP is undefined",
    }
    assert verdicts.get(case, "Too few independent scenes") in text
    assert not {"nan", "None", "inf", "nan%"} & set(text.split())
    reopt.write_report(reopt.diagnose(truth, detections, protocol=protocol), tmp_path / "d.html")
    assert not {"nan", "None", "inf", "nan%"} & set(visit(tmp_path / "d.html").inner_text("body").split())


def test_the_command_writes_a_report_that_says_how_to_repeat_it(tmp_path, visit):
    row = {"image_id": 1, "category_id": 1, "bbox": BOX}
    truth = {"images": [{"id": 1}], "categories": [{"id": 1, "name": MARKUP}], "annotations": [row]}
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    (tmp_path / "found.json").write_text(json.dumps([row | {"score": 0.5}]))
    words = ["evaluate", "truth.json", "found.json", "--report", "r.html"]
    call("reopt", *words, cwd=tmp_path)
    page = visit(tmp_path / "r.html")
    assert column(page, 1) == [MARKUP]
    assert " ".join(words) in page.inner_text("#repeat")


def test_a_picture_is_cut_to_the_boxes_and_they_lie_on_their_pixels(tmp_path, visit):
    picture = Image.new("RGB", (2000, 1000), "white")
    picture.paste("black", (1500, 200, 1600, 300))
    picture.save(tmp_path / "wide.png")
    images = Images(
        [0], ["wide.png"], np.array([[1000.0, 500]]), tmp_path
    )  # It was labelled at half its size.
    truth = replace(truth_of([(0, 0, [750, 100, 50, 50])]), images=images)
    found = replace(detections_of([(0, 0, [750, 100, 50, 50], 0.9), (0, 0, AWAY, 0.5)]), images=images)
    reopt.write_report(
        reopt.evaluate(truth, found, baseline=replace(found, score=[0.2, 0.5])), tmp_path / "r.html"
    )
    page = visit(tmp_path / "r.html")
    page.locator(".frame").scroll_into_view_if_needed()
    box, screen = (
        page.locator(".mark.hit rect").last.bounding_box(),
        Image.open(io.BytesIO(page.screenshot())),
    )
    middle = box["y"] + box["height"] / 2
    shades = [screen.getpixel((box["x"] + x, middle))[0] for x in (-9, 9, box["width"] - 9, box["width"] + 9)]
    assert box["width"] > 80 and [shade > 128 for shade in shades] == [True, False, False, True]


def test_several_files_are_in_one_table_and_the_best_is_shown_with_its_moves(tmp_path, visit):
    truth, found = pair(150)
    files = {"wider": too_wide(too_wide(found)), MARKUP: found}
    result = reopt.compare(truth, files, baseline=too_wide(found), threshold=0.4, resamples=50)
    reopt.write_report(result, tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    assert page.locator("#methods table").first.locator("tbody th").all_inner_texts() == ["Baseline", *files]
    assert page.inner_text("#methods .kept th") == MARKUP and "Precision at score 0.4" in page.inner_text(
        "header"
    )
    # The baseline is 1.08 times as wide, all of it on the right.
    assert page.locator(".sides .change b").all_inner_texts() == ["+0.0%", "+0.0%", "−7.4%", "+0.0%"]


def test_a_change_that_shows_as_zero_has_no_colour():
    assert [reopt.Change(value, 2 * value, value / 2).direction for value in (-0.00004, -0.00006)] == [
        "level",
        "down",
    ]


def test_the_matrix_of_1203_classes_stays_small_and_has_the_worst_pair(tmp_path, visit):
    truth, found = random_scenes(0, 3000, 1203)
    result = reopt.diagnose(truth, replace(found, label=np.where(found.label == 7, 1202, found.label)))
    reopt.write_report(result, path := tmp_path / "report.html")
    page = visit(path, 390)
    label, other, _ = result.confusions[0]
    assert path.stat().st_size < 3_000_000 and "Confusions" in sections(page)
    assert label in page.locator(".matrix tbody th").all_inner_texts()
    assert other in (columns := page.locator(".matrix thead span").all_inner_texts()) and len(columns) <= 18
    page.fill("#class-filter", label)
    page.get_by_role("button", name=label, exact=True).click()
    assert f"taken for {other} (" in page.inner_text("#remarks")
