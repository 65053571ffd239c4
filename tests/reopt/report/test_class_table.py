"""The table of classes in a real browser."""

from dataclasses import replace

import numpy as np
import pytest

import reopt
from tests.reopt.report.reading import column
from tests.scenes import random_scenes

IN_SIGHT = """() => {
    const focused = document.activeElement, { left, top, bottom } = focused.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => document.elementFromPoint(left + 2, y) === focused);
}"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    truth, found = random_scenes(0, 300, 30)
    shuffled = replace(found, score=np.random.default_rng(0).permutation(found.score))
    path = tmp_path_factory.mktemp("classes") / "report.html"
    reopt.write_report(reopt.evaluate(truth, found, baseline=shuffled, resamples=10, groups="none"), path)
    return path


def test_classes_sort_by_any_column_from_the_top(report, visit):
    page = visit(report)

    def numbers(number):
        return [float(text.replace("−", "-")) for text in column(page, number)]

    gains, box = numbers(4), page.locator("#classes .scroll")
    assert gains == sorted(gains, reverse=True) and len(set(gains)) > 1
    assert box.evaluate("box => (box.scrollTop = 50, box.scrollTop)") == 50
    page.locator("#class-table th[aria-sort] button").dispatch_event("click")
    assert numbers(4) == sorted(gains) and box.evaluate("box => box.scrollTop") == 0
    page.get_by_role("button", name="AR100").click()
    assert numbers(6) == sorted(numbers(6), reverse=True)
    page.fill("#class-filter", "zebra")
    assert "No class with objects has “zebra”" in page.inner_text("#classes") and column(page, 1) == []


def test_the_keyboard_chooses_a_class_and_its_focus_stays_in_sight(report, visit):
    page = visit(report)
    names = column(page, 1)
    page.locator("#class-table thead button").last.focus()
    page.keyboard.press("Tab")
    for key in ("End", *["ArrowUp"] * (len(names) - 2)):
        page.keyboard.press(key)
        assert page.evaluate(IN_SIGHT)
    page.keyboard.press("Enter")
    position = int(names[1].removeprefix("class "))
    shown = """side => [...document.querySelectorAll(`#curves-${side} path`)]
        .flatMap((curve, place) => getComputedStyle(curve).display === "none" ? [] : [place])"""
    assert page.evaluate(shown, "before") == page.evaluate(shown, "after") == [1 + position]
    page.keyboard.press("Tab")
    assert not page.evaluate("document.activeElement.closest('#class-table')")
