"""Labels, neighbours, paths, queries and Browser."""

import json
import re
import shutil

import pytest

import reopt
from kgstore import MissingLabelsError, NotFoundError, QueryError
from kgstore_cypher import explorations, statement
from tests.kgstore.samples import facts_file, truth_file, value

SCENES = [["cat", "cup"]] * 5 + [["dog", "sofa", "unicorn"], ["Dining Table"], ["car"], ["car"]]


@pytest.fixture
def furnished(house, tmp_path):
    house.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "home")
    return house


def test_how_labels_find_their_concepts(store, tmp_path):
    cases = {
        "Dining-Table": ("dining_table", "same name"),
        "glasses": ("glasses", "same name"),
        "diningtable": ("dining_table", "known spelling"),
        "tvmonitor": ("tv", "known spelling"),
        "hair drier": ("hair_dryer", "known spelling"),
        "Bat (Animal)": ("bat", "without its qualifier"),
        "bat_(baseball)": ("baseball_bat", "with its qualifier"),
        "Cabinet/shelf": ("shelf", "one of its alternatives"),
        "Cutting/chopping Board": ("cutting_board", "one of its alternatives"),
        "cutting": ("cutting", "same name"),
        "Street Lights": ("street_light", "singular"),
        "Café": ("cafe", "other punctuation"),
        "tooth brush": ("toothbrush", "as one word"),
        "tv": ("glass", "map"),
    }
    concepts = [concept for concept, _ in cases.values()]
    store.import_edges(
        facts_file(tmp_path / "own.csv", [(name, "IsA", "thing", 1) for name in concepts]), "own"
    )
    assert {
        row["label"]: (row["concept"], row["how"]) for row in store.labels(list(cases), {"TV": "Glass"})
    } == cases


def test_a_label_left_over_gets_suggestions_and_is_never_guessed(house):
    table = house.labels(["kitchn", "iktchen", "coffee cup", "zzz", "cat", "dgo"], {"cat": "animl"})
    assert [row["concept"] for row in table] == [None] * 6
    assert [row["suggestions"] for row in table] == ["kitchen", "kitchen", "cup", "", "animal", "dog"]
    with pytest.raises(MissingLabelsError, match=r"kitchn \(perhaps kitchen\)"):
        house.export_s("conceptnet", ["cat", "kitchn"])
    with pytest.raises(MissingLabelsError, match=r"cat \(mapped to zzz\)"):
        house.export_s("conceptnet", ["cat"], mapping={"cat": "zzz"})
    s = house.export_s("conceptnet", ["Cat", "kitchn", "cats"], allow_missing=True)
    assert s.values[1].tolist() == [0, 0, 0]
    assert s.values[0, 2] == s.values[0, 0] > 0


def test_neighbors_are_the_strongest_of_each_relation(furnished):
    assert furnished.neighbors("Cup").rows == [
        ("cup", "AtLocation", "kitchen", 3, 2),
        ("cup", "AtLocation", "dining_table", 2, 2),
    ]
    assert furnished.neighbors("sofa", limit=1).rows == [("cat", "AtLocation", "couch", 2, 3)]
    with pytest.raises(NotFoundError, match="Perhaps kitchen"):
        furnished.neighbors("kitchn")


def test_why_follows_facts_alone(furnished):
    assert furnished.why("cat", "dog").rows == [
        ("cat <-RelatedTo- dog", 1, 0.5),
        ("cat -IsA-> pet <-IsA- dog", 2, pytest.approx(16 / 3)),
        ("cat -AtLocation-> couch <-AtLocation- dog", 2, 0.5),
    ]
    furnished.query(
        "MATCH (a:Concept {name: 'cat'}), (b:Concept {name: 'car'}) CREATE (a)-[:Antonym]->(b)", write=True
    )
    assert [row["path"] for row in furnished.why("cat", "cup")] == [
        "cat -AtLocation-> couch -AtLocation-> house <-PartOf- kitchen <-AtLocation- cup"
    ]
    assert furnished.why("cat", "car").rows == []
    with pytest.raises(reopt.SettingError, match="Both terms mean couch"):
        furnished.why("sofa", "couch")


FIRST_ROWS = {
    "found-in": {"thing": "cup", "weight": 3, "is_label": True},
    "kinds": {"kind": "pet", "level": 1},
    "known-not-seen": {"one": "cat", "other": "sofa"},
    "neighbourhood": {"weight": 3},
    "relations": {"relation": "AtLocation", "facts": 7},
    "seen-not-known": {"one": "cat", "other": "cup", "pairs": 5},
    "seen-with": {"label": "cup", "pmi": 1.163},
    "shared": {"shared": "pet", "with_a": ["IsA"]},
    "strongest-pairs": {"one": "cat", "other": "cup", "pmi": 1.163},
    "weak-labels": {"label": "unicorn", "concept": None, "facts": 0},
    "where-found": {"place": "kitchen", "weight": 3},
}


def test_each_query_for_people_answers_its_own_example(furnished):
    assert list(FIRST_ROWS) == explorations()
    for name, expected in FIRST_ROWS.items():
        text = statement(f"explore/{name}")
        example = re.search(r":param (.*)", text)
        first = next(iter(furnished.query(text, value(furnished, f"RETURN {example[1]}") if example else {})))
        assert {key: first[key] for key in expected} == expected, name


def test_a_query_only_reads_unless_told(house):
    with pytest.raises(QueryError, match="write=True"):
        house.query("MATCH (n) DETACH DELETE n")
    with pytest.raises(QueryError, match="by zero"):
        house.query("CREATE (:Note {text: ';'}); // one; two\nRETURN 1 / 0;", write=True)
    assert value(house, "RETURN COUNT { (:Note) }") == 0, "a script is whole or not at all"
    with pytest.raises(QueryError, match="`parameters`"):
        house.query("RETURN $term")


def test_results_as_json_csv_pandas_and_py2neo(house):
    table = house.query(
        "MATCH path = (road:Concept {name: 'road'})<-[fact]-() "
        "RETURN road, fact, path, '=1+1' AS text, -2 AS number, "
        "0.0 / 0.0 AS nan, date('2020-02-03') AS day, null AS none"
    )
    (row,) = json.loads(table.to_json())
    assert (row["road"]["name"], row["fact"]["type"], row["path"][0]["start"]["name"]) == (
        "road",
        "AtLocation",
        "car",
    )
    assert list(row.values())[3:] == ["=1+1", -2, None, "2020-02-03", None]
    assert table.cells()[0][2] == '(:Concept {"name": "road"})<-[:AtLocation]-(:Concept {"name": "car"})'
    assert table.to_csv().endswith(",'=1+1,-2,nan,2020-02-03,\n")
    assert table.to_pandas()["number"].tolist() == [-2]
    (fact,) = table.to_py2neo().relationships
    assert (fact.start_node["name"], type(fact).__name__, fact["weight"]) == ("car", "AtLocation", 1)
    assert "&lt;b&gt;" in house.query("RETURN '<b>'")._repr_html_()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_person_can_log_in_to_browser_and_run_a_query(furnished):
    from playwright.sync_api import expect, sync_playwright

    address = furnished.status()["browser"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        expect(page.get_by_test_id("boltaddress")).to_have_value(
            furnished.database.uri.removeprefix("bolt://"), timeout=120_000
        )
        page.get_by_test_id("username").fill("neo4j")
        page.get_by_test_id("password").fill(furnished.server.password)
        page.get_by_test_id("connect").click()
        page.get_by_text("You are connected").first.wait_for()
        page.get_by_test_id("activeEditor").click()
        page.keyboard.insert_text(statement("explore/weak-labels"))
        page.get_by_test_id("editor-Run").click()
        expect(page.get_by_test_id("frame").first.get_by_role("table")).to_contain_text(
            "unicorn", timeout=120_000
        )
