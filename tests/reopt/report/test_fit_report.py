"""The report of a fit in a real browser."""

import json
from dataclasses import replace

import numpy as np
import pytest

import reopt
from reopt import Similarity, metrics
from reopt.data.geometry import to_corners
from reopt.report.contents import of_fit
from tests.commands import call
from tests.reopt.report.reading import MARKUP, column, flaws, sections
from tests.synthetic import BROAD, broad, broad_map, frequency, fused, pair, too_wide

ODD_NAMES = (MARKUP, "</script><i>", "'\"&amp;", "$x_", "Café")


@pytest.fixture(scope="module")
def result():
    """On synthetic scenes, with markup wherever a user's text can go. The second matrix is directed."""
    truth, found = pair()
    names = (*ODD_NAMES, *truth.labels.names[len(ODD_NAMES) :])
    shared = {"labels": replace(truth.labels, names=names), "origin": f"folder/{MARKUP}.json"}
    shared["images"] = replace(truth.images, file_names=[f"{MARKUP}{key}" for key in truth.images.ids])
    values = frequency().select(truth.labels.names).values
    matrices = [Similarity(names, values, MARKUP), Similarity(names, np.triu(values + 1), "directed")]
    given = replace(truth, **shared), replace(too_wide(found), source=None, **shared)
    return reopt.fit(*given, matrices, method="learned", move_boxes=True, precision=0.9, analyse=True)


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    path, names = tmp_path_factory.mktemp("é t") / "report.html", result.truth.labels.names
    chain = Similarity(names, np.eye(len(names), k=1) + np.eye(len(names), k=-1))
    reopt.write_report(
        result, path, command=f"reopt rescore '{MARKUP}'", inputs={MARKUP: MARKUP}, graph=chain
    )
    return path


def test_every_part_is_there_with_the_results_figures(result, report, visit):
    page, ap = visit(report), result.kept.change["AP"]
    assert sections(page) == [
        *("Methods", "Gain", "Errors", "Confusions", "Labels", "Threshold", "Classes"),
        *("Scores", "Boxes", "Images", "Knowledge", "To repeat"),
    ]
    assert metrics.signed(ap.value) == page.inner_text(".card .big.up")
    assert metrics.interval(ap) in page.inner_text("#methods .kept")
    assert metrics.interval(result.kept.change["AP_large"]) in page.inner_text("#sizes")
    assert f"{result.scenes} independent scenes" in page.inner_text(".eyebrow")
    assert metrics.points(result.shipped.precision.value) in page.inner_text("header .cards")
    assert page.locator("#gain .kept").count() == 1 and "moved boxes kept" in page.inner_text(
        "#gain .kept th"
    )
    assert np.__version__ in page.inner_text("#repeat")
    before, after = (reopt.diagnose(result.truth, rows) for rows in (result.detections, result.held_out))
    shown = page.locator("#errors tbody td:not(.bars)").all_inner_texts()
    assert shown == [metrics.points(side.lost[kind]) for kind in after.lost for side in (before, after)]
    expected = metrics.by_class(after.matches)["AP"]
    assert dict(zip(column(page, 1), column(page, 3), strict=True)) == dict(
        zip(result.truth.labels.names, map(metrics.points, expected), strict=True)
    )
    assert page.locator(".sides tr", has_text="Right").locator("b").first.inner_text().startswith("−")


def test_markup_stays_text(report, visit):
    page = visit(report)
    page.fill(".lookup input", "<img")
    page.get_by_role("button", name=MARKUP).first.click()
    assert page.locator("img, [onerror]").count() == 0 and page.locator("script").count() == 1
    for place in (
        "title",
        "#gain",
        ".tabs",
        ".lookup",
        ".matrix",
        "#labels",
        "#curve-title",
        "#images h4",
        "#repeat",
    ):
        assert MARKUP in page.text_content(place)
    assert page.text_content(".command code") == f"reopt rescore '{MARKUP}'"
    assert set(ODD_NAMES[1:]) <= set(page.locator("#graph text").all_text_contents())


def test_each_box_that_a_reason_speaks_of_is_drawn_in_the_frame(result):
    examples = [each for group in of_fit(result, None)["examples"].values() for each in group]
    others = [
        (each.frame, mark) for each in examples for case in each.cases for _, mark in case.reasons if mark
    ]
    assert others
    for frame, mark in others:
        (drawn,) = [each for each in frame.marks if each.tag == mark.tag]
        corners = to_corners(np.array([drawn.xywh]))[0]
        assert drawn.xywh[2] / drawn.xywh[3] == pytest.approx(mark.xywh[2] / mark.xywh[3], rel=0.05)
        assert corners[0] < 400 and corners[1] < 300 and corners[2:].min() > 0
        assert mark.tag in [tag.text for tag in frame.tags]


def test_the_keyboard_reads_the_heat_map_and_traces_the_graph(result, report, visit):
    page, s = visit(report), result.matrices[1]
    page.get_by_role("button", name="directed").press("Enter")
    for key in ("Tab", "ArrowDown", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    row, column = (
        s.labels.index(page.locator(".heat:visible text").nth(2 * at).text_content()) for at in (1, 2)
    )
    assert (
        page.inner_text("output:visible")
        == f"{s.labels[row]} → {s.labels[column]}: {s.values[row, column]:.3g}"
    )
    page.select_option("#graph select", label="$x_")
    assert set(page.locator("#graph .traced text").all_text_contents()) == set(ODD_NAMES[2:])


def test_a_label_is_looked_up_in_every_matrix_and_along_its_row(result, report, visit):
    page, last = visit(report), result.truth.labels.names[-1]
    page.fill(".lookup input", last)
    assert page.inner_text(".lookup:visible th").startswith(f"{last} + ")
    page.get_by_role("button", name="directed").click()
    assert page.input_value(".lookup:visible input") == last
    assert page.inner_text(".lookup:visible th") == f"Nothing goes with {last}"


def test_touch_reads_the_heat_map_traces_the_graph_and_chooses_a_class(result, report, visit):
    page = visit(report, 390, touch=True)
    page.locator(".heat:visible image").first.tap(position={"x": 5, "y": 5})
    first = page.locator(".heat:visible text").first.text_content()
    assert page.inner_text("output:visible").startswith(f"{first} + {first}: ")
    page.locator("#graph text").get_by_text("$x_").tap()
    assert page.locator("#links .traced").count() == 2
    (button := page.get_by_role("button", name="Café")).tap()
    assert page.inner_text("#curve-title") == "Café" and button.bounding_box()["height"] >= 36
    least = result.model.working_point.thresholds[ODD_NAMES.index("Café")]
    assert f"from {least:.3g} up" in page.inner_text("#remarks")


@pytest.mark.parametrize("width", [390, 768, 1280])
def test_nothing_is_cut_off_covered_or_tiny(report, visit, width):
    assert flaws(visit(report, width, touch=width < 1000)) == []


def test_without_a_model_the_diagnosis_leads_and_there_is_no_command(tmp_path, visit):
    result = reopt.fit(*pair(8))
    reopt.write_report(result, tmp_path / "report.html", command="reopt rescore")
    page = visit(tmp_path / "report.html")
    assert sections(page)[0] == "Errors" and not {"Scores", "Images"} & set(sections(page))
    assert page.locator("header .advice li").count() == 3 and not page.locator(".command").count()


def test_a_fusion_shows_plain_fusion_and_what_each_detector_adds(tmp_path, visit):
    reopt.write_report(result := fused(), tmp_path / "report.html")
    page = visit(tmp_path / "report.html", 390)
    outcomes = {each.name: metrics.points(each.metrics["AP"]) for each in (result.detector, *result.methods)}
    assert outcomes["plain fusion"] in page.inner_text("#detectors .lead") and flaws(page) == []
    for name in ("bold", "shy"):
        added = next(step.added for step in result.steps if step.outcome.name == f"with {name}")
        row = page.locator("#detectors tr", has_text=name).inner_text()
        assert outcomes[f"{name} alone"] in row and metrics.signed(added.value) in row


def test_a_map_is_drawn_with_the_trust_in_each_word(tmp_path, visit):
    truth, found = pair()
    stray = next(name for name in found.labels.names if not any(name in each for each in BROAD.values()))
    result = reopt.fit(broad(truth), found, translate=broad_map(**{stray: "animal"}))
    reopt.write_report(result, tmp_path / "report.html")
    page = visit(tmp_path / "report.html", 390)
    words = page.locator(".fan", has_text="animal").locator("> ul li").all_inner_texts()
    trust = {word.rsplit(maxsplit=1)[0]: int(word.split()[-1].rstrip("%")) for word in words}
    assert set(trust) == {"cat", "dog", stray} and trust[stray] < 10 and min(trust["cat"], trust["dog"]) > 40
    page.fill("#map input", "BUS")
    assert page.locator(".fan:visible h3").all_inner_texts() == ["vehicle"] and flaws(page) == []
    page.fill("#map input", "zebra")
    assert "No word or label here has “zebra”" in page.inner_text("#map")


def test_1203_labels_stay_small_and_searchable(result, tmp_path, visit):
    labels = [f"label number {number}" for number in range(1203)]
    large = Similarity(labels, np.random.default_rng(0).random((1203, 1203)))
    everything = Similarity(labels, 1 - np.eye(1203))
    reopt.write_report(replace(result, matrices=[large]), path := tmp_path / "report.html", graph=everything)
    page = visit(path)
    page.fill(".lookup input", "number 1202")
    assert path.stat().st_size < 3_000_000
    assert page.inner_text(".lookup th") == f"label number 1202 → {labels[large.values[-1, :-1].argmax()]}"


def test_a_real_run_with_pictures(data, tmp_path, visit):
    truth, pictures = data / "coco/pictures-truth.json.gz", data / "coco/pictures"
    reopt.write_similarity(Similarity.identity(reopt.read_truth(truth).labels.names), tmp_path / "S.csv")
    options = ["--images", pictures, "--ignore-unknown", "--top", 20, "--s", "S.csv", "--method", "learned"]
    done = call("reopt", "run", truth, data / "coco/owlvit.json.gz", *options, "-o", "out", cwd=tmp_path)
    figures = json.loads((tmp_path / "out/metrics.json").read_text("utf-8"))
    assert done.stdout.splitlines()[0] == figures["verdict"] and figures["method"] == "learned"
    for width in (1280, 390):
        page = visit(tmp_path / "out/report.html", width, touch=width == 390)
        assert flaws(page) == []
        assert page.inner_text(".card .big") == metrics.signed(figures["change"]["AP"]["value"])
        assert "NEW_DETECTIONS" in page.inner_text(".command") and "owlvit" not in page.inner_text(".command")
        assert (page.locator("#labels image").count(), page.locator("#images image").count()) == (9, 6)
        assert "it would score" in page.inner_text(".reasons")
        assert page.locator(".matrix").bounding_box()["width"] <= width
