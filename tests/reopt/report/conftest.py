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
    context, complaints = browser.new_context(offline=True), []

    def open_page(path, width=1280):
        page, own = context.new_page(), (path.as_uri(), "data:")
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda request: request.url.startswith(own) or complaints.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(str(what)))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert complaints == []
