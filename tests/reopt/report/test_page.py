"""The report in a real browser, on synthetic scenes."""

import base64
import io
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import reopt
from reopt import Images, Similarity, metrics
from reopt.fitting.result import FitResult, Outcome, Step, Sweep
from reopt.model.reasons import Explanation
from tests.commands import run
from tests.scenes import detections_of, random_scenes, truth_of

MARKUP = "<img src=x onerror=alert(1)>"
LABELS = [MARKUP, "</script><i>", "'\"&amp;", "$x_", "dog", "Café"]
BOX, AWAY = [10, 10, 60, 60], [100, 20, 50, 50]
SECTIONS = ["Methods", "Classes", "Gain", "Knowledge", "Scores", "Images", "To repeat"]


def fit_result(labels, images):
    """What a fit would return if it moved most hits up, with markup wherever a user's text can go."""
    truth, detections = random_scenes(0, images, len(labels))
    shared = {"labels": reopt.Labels.of(labels), "origin": f"folder/{MARKUP}.json"}
    shared["images"] = replace(truth.images, file_names=[MARKUP] * images)
    truth, detections = replace(truth, **shared), replace(detections, **shared)
    random, draws = np.random.default_rng(0), metrics.draw_images(truth.images, 100)
    before = metrics.match(truth, detections)
    nudged = detections.score + 0.3 * before.hit_share + random.normal(0, 0.15, len(detections))
    after = metrics.match(truth, held_out := replace(detections, score=nudged.clip(0, 1)))

    def outcome(name, matches, **details):
        change = metrics.changes(metrics.resampled(before, draws), metrics.resampled(matches, draws))
        return Outcome(name, metrics.summarise(matches), change, **details)

    def explain(image):
        rows = range(*held_out.offsets[image : image + 2])
        return [
            Explanation(row, labels[held_out.label[row]], BOX, 0, 0, (f"up: {MARKUP} (row 7)",))
            for row in rows
        ]

    kept, control = outcome("kept", after), outcome(MARKUP, before, control=True, settings=MARKUP)
    return FitResult(
        model=SimpleNamespace(method="learned"),
        verdict=f"Use it. {MARKUP}",
        notes=[MARKUP],
        metric="AP",
        recall_name="AR100",
        detector=outcome("detector", before),
        methods=[control],
        kept=kept,
        before=metrics.at_threshold(before, 0.5),
        after=metrics.at_threshold(after, 0.5),
        truth=truth,
        detections=detections,
        held_out=held_out,
        rescored=held_out,
        matrices=[Similarity(labels, random.random((len(labels),) * 2), name) for name in (MARKUP, "b", "c")],
        explain=explain,
        settings={"protocol": "coco", "seed": 0},
        steps=[Step(control, MARKUP, control.change["AP"])],
        knowledge=kept.change["AP"],
        sweeps=[Sweep(MARKUP, [0.5, 1, 1.5], [0.1, 0.2, 0.15], [0.3, 0.3, 0.2])],
    )


@pytest.fixture(scope="module")
def result():
    return fit_result(LABELS, 60)


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("é t") / "report.html"
    chain = Similarity(LABELS, np.eye(6, k=1) + np.eye(6, k=-1))
    reopt.write_report(
        result, path, command=f"reopt rescore '{MARKUP}'", inputs={MARKUP: MARKUP}, graph=chain
    )
    return path


def column(page, number):
    return page.locator(f"#class-table tbody tr:visible > :nth-child({number})").all_inner_texts()


def test_every_part_is_there_with_the_results_figures(result, report, visit):
    page = visit(report)
    assert page.locator("nav a").all_inner_texts() == SECTIONS
    ap = result.kept.change["AP"]
    assert metrics.signed(ap.value) == page.inner_text(".card .big.up")
    assert metrics.interval(ap) in page.inner_text("#methods .kept")
    assert page.locator("#images h3").all_inner_texts() == ["Helped most", "Hurt most"]
    assert page.inner_text("#images small") == f"up: {MARKUP}"
    assert np.__version__ in page.inner_text("#repeat")
    expected = metrics.by_class(metrics.match(result.truth, result.held_out))["AP"]
    assert dict(zip(column(page, 1), column(page, 3), strict=True)) == dict(
        zip(LABELS, map(metrics.points, expected), strict=True)
    )


def test_markup_stays_text(report, visit):
    page = visit(report)
    page.fill(".lookup input", "<img")
    page.click("#class-table tbody tr")
    assert page.locator("img, [onerror], i:not(:empty)").count() == 0
    assert page.locator("script").count() == 1
    for place in (
        "title",
        "h1",
        ".notes",
        "#methods",
        "#gain",
        ".tabs",
        ".lookup",
        "#images h4",
        "#images small",
        "#repeat",
    ):
        assert MARKUP in page.text_content(place)
    assert page.text_content("code") == f"reopt rescore '{MARKUP}'"
    assert set(LABELS[1:]) <= set(page.locator("#graph text").all_text_contents())


def test_classes_sort_by_any_column(report, visit):
    page = visit(report)

    def numbers(number):
        return [float(text.replace("−", "-")) for text in column(page, number)]

    gains = numbers(4)
    assert gains == sorted(gains, reverse=True) and len(set(gains)) > 1
    page.click("#class-table th[aria-sort] button")
    assert numbers(4) == sorted(gains)
    page.get_by_role("button", name="Objects").click()
    assert numbers(2) == sorted(numbers(2), reverse=True)
    page.get_by_role("button", name="Class", exact=True).click()
    assert column(page, 1).index("Café") == column(page, 1).index("dog") - 1


def test_choosing_a_class_shows_its_two_curves(report, visit):
    page = visit(report)
    shown = """side => [...document.querySelectorAll(`#curves-${side} path`)]
        .flatMap((curve, place) => getComputedStyle(curve).display === "none" ? [] : [place])"""
    assert page.evaluate(shown, "after") == [0]
    page.get_by_role("button", name="dog").click()
    assert page.inner_text("#curve-title") == "dog"
    assert page.evaluate(shown, "before") == page.evaluate(shown, "after") == [1 + LABELS.index("dog")]


def test_matrices_switch_and_a_label_lights_its_links(report, visit):
    page = visit(report)
    page.get_by_role("button", name="b", exact=True).click()
    assert page.locator(".panel:visible > h3").all_text_contents() == ["b"]
    page.locator("#graph text").get_by_text("Café").hover()
    assert set(page.locator("#graph .traced text").all_text_contents()) == {"Café", "dog"}
    assert page.locator("#links .traced").count() == 1


@pytest.mark.parametrize("width", [340, 768, 1280])
def test_the_page_never_scrolls_sideways(report, visit, width):
    assert visit(report, width).evaluate("document.documentElement.scrollWidth") <= width


def test_a_model_that_changes_nothing_offers_no_command(result, tmp_path, visit):
    bare = replace(
        result, model=SimpleNamespace(method="none"), steps=[], sweeps=[], matrices=[], knowledge=None
    )
    reopt.write_report(bare, tmp_path / "report.html", command="reopt rescore")
    page = visit(tmp_path / "report.html")
    assert page.locator("nav a").all_inner_texts() == ["Methods", "Classes", "To repeat"]
    assert "changes no score" in page.inner_text("#classes") and not page.locator(".command").count()


def test_1203_labels_stay_small_and_searchable(tmp_path, visit):
    labels = [f"label number {number}" for number in range(1203)]
    everything = Similarity(labels, 1 - np.eye(1203))
    reopt.write_report(fit_result(labels, 3000), path := tmp_path / "report.html", graph=everything)
    assert path.stat().st_size < 10_000_000
    page = visit(path)
    page.fill("#class-filter", "number 1202")
    page.fill(".lookup input", "number 1202")
    assert column(page, 1) == ["label number 1202"]
    assert page.inner_text(".lookup th").startswith("label number 1202 + ")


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
    assert (page.locator(".frame").count(), page.locator(".frame image").count()) == (4, 0)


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
        "alone": "reach 100.00 AP",
        "no objects": "AP is undefined",
    }
    assert verdicts.get(case, "cannot be told from") in text
    assert not {"nan", "None", "inf"} & set(text.split())


def test_the_command_writes_a_report_that_says_how_to_repeat_it(tmp_path, visit):
    row = {"image_id": 1, "category_id": 1, "bbox": BOX}
    truth = {"images": [{"id": 1}], "categories": [{"id": 1, "name": MARKUP}], "annotations": [row]}
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    (tmp_path / "found.json").write_text(json.dumps([row | {"score": 0.5}]))
    words = ["evaluate", "truth.json", "found.json", "--report", "r.html"]
    run("reopt", *words, cwd=tmp_path)
    page = visit(tmp_path / "r.html")
    assert column(page, 1) == [MARKUP]
    assert " ".join(words) in page.inner_text("#repeat")
