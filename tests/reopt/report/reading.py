"""Reading a report that is open in the browser."""

MARKUP = "<img src=x onerror=alert(1)>"

_FLAWS = """() => {
    const shown = (wanted) => [...document.querySelectorAll(wanted)].filter((each) => each.checkVisibility());
    const area = (each) => each.getBoundingClientRect();
    const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1
        && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    const flags = shown(".frame .flag");
    return [
        ...(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []),
        ...shown("#sizes table, #methods .scroll, #gain .scroll, #errors .scroll, #threshold .scroll")
            .filter((each) => each.scrollWidth > each.clientWidth)
            .map((each) => `too wide: ${each.innerText}`),
        ...shown("td, th, p, small, .flag, .pair text")
            .filter((each) => each.textContent.trim() && area(each).height < 11)
            .map((each) => `too small: ${each.textContent}`),
        ...flags.filter((a) => flags.some((b) => a !== b && meet(area(a), area(b))))
            .map((each) => `covered: ${each.textContent}`),
    ];
}"""


def sections(page):
    return page.locator("nav a").all_inner_texts()


def column(page, number):
    return page.locator(f"#class-table tbody tr:visible > :nth-child({number})").all_inner_texts()


def flaws(page):
    """What would look poor: sideways scrolling, tiny text, and tags that hide each other."""
    return page.evaluate(_FLAWS)
