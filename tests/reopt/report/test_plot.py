from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image

import reopt
from reopt import SettingError, Similarity

LABELS = ("<b>", "$\\frac$", "_under", "猫", "bell\x07", "o'clock")
S = Similarity(LABELS, np.add.outer(np.arange(6.0), np.arange(6.0)), "</title>")


def test_svg_is_well_formed_and_labels_stay_text(tmp_path):
    with mpl.rc_context({"text.usetex": True}):
        reopt.plot_similarity(S, tmp_path / "s.svg")
        assert mpl.rcParams["text.usetex"]
    texts = [text.text for text in ElementTree.parse(tmp_path / "s.svg").iterfind(".//{*}text")]
    assert {*LABELS[:4], "bell  + o'clock", "</title>: 6 labels"} <= set(texts)


def test_png_and_pdf(tmp_path):
    for name in ("s.PNG", "s.pdf"):
        reopt.plot_similarity(S, tmp_path / name)
    assert Image.open(tmp_path / "s.PNG").width > 800
    assert (tmp_path / "s.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    "values", [np.ones((1, 1)), np.zeros((3, 3)), np.eye(2), np.ones((4, 4)), np.eye(150)]
)
def test_matrices_with_nothing_to_show(tmp_path, values):
    reopt.plot_similarity(Similarity(tuple(map(str, range(len(values)))), values), tmp_path / "s.png")
    assert Image.open(tmp_path / "s.png").width > 100


def test_another_kind_of_file_is_refused(tmp_path):
    with pytest.raises(SettingError, match=r"\.png, \.svg, \.pdf, \.html"):
        reopt.plot_similarity(S, tmp_path / "s.docx")


def test_pointing_at_a_cell_reads_the_entry_of_the_labels_beside_it(tmp_path, visit):
    reopt.plot_similarity(Similarity(LABELS, np.arange(36.0).reshape(6, 6)), tmp_path / "s.html")
    page = visit(tmp_path / "s.html")

    def centre(label, which):
        box = page.locator("svg text").get_by_text(label, exact=True).nth(which).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    page.mouse.move(centre("o'clock", 1)[0], centre("<b>", 0)[1])
    assert page.inner_text("output") == "<b> → o'clock: 5"
    page.fill(".lookup input", "UNDER")
    assert page.locator(".lookup tr").first.inner_text().split() == ["_under", "→", "o'clock", "17"]
    assert page.locator(".beside tr").first.inner_text().split()[:2] == ["o'clock", "→"]
