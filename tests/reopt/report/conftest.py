import shutil

import pytest

# Without these, Chromium calls home at every start.
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
QUIET += " --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield (launched := playwright.chromium.launch(executable_path=chromium, args=QUIET.split()))
        launched.close()


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page asks for anything else, logs anything or opens a dialog."""
    contexts, complaints = [], []

    def open_page(path, width=1280, touch=False):
        screen = {"width": width, "height": 800}
        contexts.append(browser.new_context(offline=True, viewport=screen, has_touch=touch))
        page, own = contexts[-1].new_page(), (path.as_uri(), "data:")
        page.on("request", lambda request: request.url.startswith(own) or complaints.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(str(what)))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
