"""S that is kept in the graph: it spares the walk, and is never served stale."""

import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgstore
from kgstore import NotFoundError, QueryError, StaleError, Walk
from kgstore.db import database
from kgstore.db.runs import View
from kgstore.knowledge import questions
from kgstore.knowledge.edges import hash_of
from reopt import SettingError
from tests.kgstore.oracles import assert_close, walk_similarity
from tests.kgstore.samples import BLOCK, HOUSE, LABELS, OWN, SCENES, edges_of, facts_file, truth_file, value


@pytest.fixture
def computed(monkeypatch):
    """A list that gains an entry for each S that is computed."""
    calls = []
    for kind in (questions.OfFacts, questions.OfCounts):
        monkeypatch.setattr(kind, "answer", lambda *given, real=kind.answer: calls.append(1) or real(*given))
    return calls


@pytest.fixture
def kept(house):
    house.export_s("conceptnet", LABELS, walk=BLOCK, save="home")
    return house


def test_a_saved_s_answers_any_labels_that_it_covers(kept, computed, tmp_path, caplog):
    caplog.set_level(logging.INFO, "kgstore")
    kept.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "unrelated")
    kept.import_edges(facts_file(tmp_path / "own.csv", [("cat", "never in", "pool", 1)]), "unwalked")
    s = kept.saved_s("home")
    assert (s.labels, s.name) == (tuple(LABELS), "conceptnet")
    assert_close(s.values, walk_similarity(edges_of(HOUSE), LABELS))
    labels = ["Cups", "unicorn", "tom", "cat"]
    part = kept.export_s("conceptnet", labels, mapping={"tom": "cat"}, allow_missing=True)
    expected = walk_similarity(edges_of(HOUSE), ["cup", "dog", "cat", "cat"])
    expected[1] = expected[:, 1] = 0
    assert_close(part.values, expected)
    assert (part.labels, computed) == (tuple(labels), [])
    assert "Read from the saved S 'home'" in caplog.text


@pytest.mark.parametrize(
    ("labels", "walk"),
    [
        (["cat", "pet"], {}),
        (LABELS, {"restart": 0.3}),
        (LABELS, {"directed": True}),
        (LABELS, {"weighted": False}),
    ],
)
def test_other_labels_or_settings_are_walked(kept, labels, walk):
    s = kept.export_s("conceptnet", labels, walk=Walk(**walk, engine="block"))
    assert_close(s.values, walk_similarity(edges_of(HOUSE), labels, **walk))


EDITS = {
    "a weight": "MATCH (:Concept {name: 'pet'})-[r]->() SET r.weight = 1.5",
    "two weights swapped": "MATCH (:Concept {name: 'cup'})-[r]->() SET r.weight = 5 - r.weight",
    "a new fact": "MATCH (a:Concept {name: 'road'}), (b:Concept {name: 'house'}) CREATE (a)-[:Near]->(b)",
    "a lost fact": "MATCH (:Concept {name: 'kitchen'})-[r:PartOf]->() DELETE r",
    "a moved fact": """MATCH (a:Concept {name: 'kitchen'})-[r:PartOf]->(), (b:Concept {name: 'road'})
        CREATE (a)-[moved:PartOf]->(b) SET moved = properties(r) DELETE r""",
    "two names swapped": """MATCH (c:Concept {name: 'cat'}) SET c.name = 'x';
        MATCH (c:Concept {name: 'cup'}) SET c.name = 'cat';
        MATCH (c:Concept {name: 'x'}) SET c.name = 'cup'""",
    "a value of S": "MATCH (row:KgstoreRow {position: 0}) SET row.values = [1.0] + row.values[1..]",
    "text in S": "MATCH (row:KgstoreRow {position: 0}) SET row.values = 'none'",
    "a label of S": "MATCH (row:KgstoreRow {position: 0}) SET row.label = 'tiger'",
    "the order of S": "MATCH (row:KgstoreRow) SET row.position = -row.position",
    "a lost row": "MATCH (row:KgstoreRow {position: 4}) DETACH DELETE row",
    "the places of S": "MATCH (saved:KgstoreS) SET saved.places = saved.places[1..] + saved.places[0]",
    "all else of S": "MATCH (saved:KgstoreS) SET saved = {name: 'home', places: 'none'}",
}


@pytest.mark.parametrize("edit", EDITS)
def test_after_an_edit_in_cypher_it_is_never_served(kept, computed, edit):
    kept.query(EDITS[edit], write=True)
    with pytest.raises(StaleError, match="edited" if "S" in edit or "row" in edit else "stale"):
        kept.saved_s("home")
    assert [each["name"] for each in kept.status()["saved"]] == ["home"]
    facts = kept.query("MATCH (a:Concept)-[r]->(b) RETURN a.name, b.name, coalesce(r.weight, 1)").rows
    s = kept.export_s("conceptnet", LABELS, walk=BLOCK, save="home")
    assert_close(s.values, walk_similarity(facts, LABELS))
    # The walks from those two concepts still hold, and only change places.
    assert len(computed) == (edit != "two names swapped")
    np.testing.assert_array_equal(kept.saved_s("home").values, s.values)


def test_it_is_true_again_once_the_facts_are_as_they_were(kept, tmp_path, caplog):
    caplog.set_level(logging.INFO, "kgstore")
    kept.import_edges(facts_file(tmp_path / "own.csv", OWN), "own")
    assert_close(kept.export_s("conceptnet", LABELS).values, walk_similarity(edges_of(HOUSE + OWN), LABELS))
    assert "has changed since the S 'home'" in caplog.text
    kept.drop("own")
    assert_close(kept.saved_s("home").values, walk_similarity(edges_of(HOUSE), LABELS))
    kept.drop("conceptnet")
    with pytest.raises(StaleError, match="no concepts"):
        kept.saved_s("home")
    assert value(kept, "RETURN COUNT { (:Concept) }") == 0


@pytest.mark.parametrize("source", ["frequency", "hybrid"])
def test_s_from_counts(store, computed, tmp_path, source):
    store.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "rooms")
    s = store.export_s(source, walk=BLOCK, save="all")
    store.export_s(source, ["sofa", "cat"], datasets=["rooms"], walk=BLOCK, save="some")
    np.testing.assert_array_equal(store.saved_s("some").values, s.select(["sofa", "cat"]).values)
    assert computed == [1]
    store.import_dataset(truth_file(tmp_path / "more.json", [["cat", "cup"]] * 9), "more")
    with pytest.raises(StaleError, match="counts have changed"):
        store.saved_s("all")
    assert store.saved_s("some").labels == ("sofa", "cat")
    store.query("MATCH (:Label {name: 'sofa'})-[r:CO_OCCURS]-() SET r.count = 0", write=True)
    with pytest.raises(StaleError, match="counts have changed"):
        store.saved_s("some")


def test_a_save_that_fails_leaves_the_earlier_one(kept, monkeypatch):
    def failing(name, relation="", real=database.statement):
        return real(name, relation) + " SET row.x = 1 / (1 - given.position)" * (name == "saved/write")

    monkeypatch.setattr(database, "statement", failing)
    with pytest.raises(QueryError, match="by zero"):
        kept.export_s("conceptnet", ["pet", "cat"], walk=BLOCK, save="home")
    assert kept.saved_s("home").labels == tuple(LABELS)


def test_readers_and_writers_at_once_each_see_a_whole_s(kept):
    choices = [tuple(LABELS), ("cat", "pet"), ("road",)]

    def work(turn):
        if turn % 2:
            return kept.saved_s("home").labels
        return kept.export_s("conceptnet", choices[turn % 3], walk=BLOCK, save="home").labels

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(40))) == set(choices)
    (saved,) = kept.status()["saved"]
    assert value(kept, "RETURN COUNT { (:KgstoreRow) }") == saved["labels"]


def test_drop_takes_only_what_is_named(kept, tmp_path):
    kept.import_edges(facts_file(tmp_path / "own.csv", OWN), "home")
    kept.query("MATCH (row:KgstoreRow {label: 'cat'}) CREATE (:Note)-[:ON]->(row)", write=True)
    with pytest.raises(SettingError, match="'import/home' or 's/home'"):
        kept.drop("home")
    kept.drop("s/home")
    assert [run["name"] for run in kept.status()["imports"]] == ["conceptnet", "home"]
    assert value(kept, "RETURN COUNT { (:KgstoreS|KgstoreRow) }") == 0
    assert value(kept, "MATCH (:Note)-->(row:KgstoreRetired) RETURN row.label") == "cat"
    with pytest.raises(NotFoundError, match="no saved S 'home'"):
        kept.saved_s("home")
    kept.export_s("conceptnet", ["cat"], walk=BLOCK, save="home")
    kept.drop("import/home")
    kept.drop("home")
    assert (len(kept.status()["imports"]), kept.status()["saved"]) == (1, [])


def test_refusals_come_before_the_walk(house, computed, tmp_path):
    with pytest.raises(SettingError, match="`save` must be"):
        house.export_s("conceptnet", LABELS, save="")
    with pytest.raises(SettingError, match="3,001 labels"):
        house.export_s("conceptnet", ["cat"] * 3001, save="large")
    assert computed == []
    with kgstore.connect(home=tmp_path / "new") as new, pytest.raises(NotFoundError):
        new.saved_s("home")
    assert new.is_new


facts = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from([0.5, 1.0, 2.0])), min_size=1
)


@given(facts, facts, st.randoms())
def test_the_hash_tells_facts_apart_but_not_their_order(one, other, random):
    def hashed(rows):
        return hash_of(tuple(map(np.array, zip(*rows, strict=True))))

    assert hashed(one) == hashed(random.sample(one, len(one)))
    assert (hashed(one) == hashed(other)) == (sorted(one) == sorted(other))


def test_other_nodes_that_are_deleted_while_the_facts_are_read_are_no_change(kept, monkeypatch):
    kept.query("MATCH (cat:Concept {name: 'cat'}) CREATE (:Note)-[:ON]->(cat)", write=True)
    real = View.read

    def read(view, name, **parameters):
        found = real(view, name, **parameters)
        if name == "export/relationships" and found[0]["starts"]:
            kept.query("MATCH (note:Note) DETACH DELETE note", write=True)
        return found

    monkeypatch.setattr(View, "read", read)
    assert kept.saved_s("home").labels == tuple(LABELS)
    assert value(kept, "RETURN COUNT { (:Note) }") == 0
