"""Neo4j Browser, in a real Chromium that can reach no other host."""

import shutil
from urllib.parse import urlsplit

import pytest

from kgstore_cypher import statement
from tests.kgstore.samples import truth_file


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_person_can_log_in_and_run_queries_and_nothing_is_asked_of_another_host(house, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    house.import_dataset(truth_file(tmp_path / "truth.json", [["cat", "unicorn"]]), "home")
    address, bolt, asked = house.status()["browser"], urlsplit(house.database.uri).netloc, []

    def only_ours(route):
        """A request that the page's policy forbids never gets this far."""
        asked.append(route.request.url)
        route.continue_() if route.request.url.startswith(f"{address}/") else route.abort()

    with sync_playwright() as playwright:
        no_other_host = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=no_other_host)
        context = browser.new_context()
        context.route("**", only_ours)
        page = context.new_page()
        page.on("websocket", lambda connection: asked.append(connection.url))
        page.set_default_timeout(120_000)
        page.goto(address)
        expect(page.get_by_test_id("boltaddress")).to_have_value(bolt, timeout=120_000)
        page.get_by_test_id("username").fill("neo4j")
        page.get_by_test_id("password").fill(house.server.password)
        page.get_by_test_id("connect").click()
        page.get_by_text("You are connected").first.wait_for()
        for query, shown in (
            (statement("explore/weak-labels"), "unicorn"),
            ("MATCH path = (:Concept {name: 'car'})--() RETURN path", "AtLocation"),
        ):
            page.get_by_test_id("activeEditor").click()
            page.keyboard.insert_text(query)
            page.get_by_test_id("editor-Run").click()
            expect(page.get_by_test_id("frame").first).to_contain_text(shown, timeout=120_000)

    assert {urlsplit(url).netloc for url in asked} == {urlsplit(address).netloc, bolt}
