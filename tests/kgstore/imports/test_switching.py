"""Imports replace only themselves."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reopt
from kgstore import (
    NoConceptsError,
    NotFoundError,
    ServerError,
)
from kgstore.db import projections
from kgstore.imports import facts, switching
from kgstore_cypher import statement
from tests.kgstore.samples import (
    HOUSE,
    OWN,
    SCENES,
    assert_serves,
    dump_file,
    facts_file,
    truth_file,
    value,
    wait_for,
)


def test_the_graph_is_as_people_type_it(house, tmp_path):
    house.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "home")
    assert (
        value(
            house,
            "MATCH (:Concept {name: 'cup'})-[r:AtLocation]->(:Concept {name: 'kitchen'}) RETURN r.weight",
        )
        == 3
    )
    cats = "MATCH (d:Dataset {name: 'home'})-[:HAS_LABEL]->(l:Label {name: 'cat'})"
    assert house.query(f"{cats} RETURN d.images, d.instances, l.instances").rows == [(4, 8, 3)]
    pairs = house.query("MATCH (a:Label)-[r:CO_OCCURS]->(b:Label) RETURN a.name, b.name, r.count").rows
    assert sorted(pairs) == [
        ("cat", "cat", 1),
        ("cat", "dog", 1),
        ("cat", "sofa", 2),
        ("cup", "Dining Table", 1),
    ]
    meanings = dict(house.query("MATCH (l:Label)-[:MEANS]->(c:Concept) RETURN l.name, c.name").rows)
    assert meanings == {
        "cat": "cat",
        "dog": "dog",
        "cup": "cup",
        "sofa": "couch",
        "Dining Table": "dining_table",
    }


def test_importing_again_keeps_all_else(house, tmp_path):
    house.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "home")
    house.import_edges(facts_file(tmp_path / "own.csv", OWN), "own")
    house.query(
        "MATCH (road:Concept {name: 'road'}), (dog:Concept {name: 'dog'}), (cup:Concept {name: 'cup'}) "
        "CREATE (dog)-[:Chews]->(cup), (:Person {name: 'Ada'})-[:LIKES {weight: 99}]->(road)",
        write=True,
    )
    house.query("CALL gds.graph.project('kgstore-mine', 'Person', '*')")
    frequency = house.export_s("frequency").values

    house.import_conceptnet(dump_file(tmp_path / "again.csv", HOUSE[:7]))

    assert_serves(house, [*HOUSE[:7], *OWN, ("dog", "", "cup", 1)])
    assert np.array_equal(house.export_s("frequency").values, frequency)
    assert value(house, "MATCH (:Person)-[:LIKES]->(liked) RETURN liked.name") == "road"
    assert value(house, "RETURN COUNT { (:Concept {name: 'animal'}) }") == 0
    assert [row["concept"] for row in house.labels(["road"])] == [None], "a term without a fact is no concept"
    assert projections.names(house.database) == ["kgstore-mine"]
    house.query("CALL gds.graph.drop('kgstore-mine') YIELD graphName RETURN 1")


def test_dropping_every_import_leaves_nothing(house, tmp_path):
    house.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "home")
    house.import_edges(facts_file(tmp_path / "own.csv", OWN), "own")
    house.drop("conceptnet")
    assert_serves(house, OWN, ["car", "house"])
    with pytest.raises(NotFoundError, match="It has: home, own"):
        house.drop("conceptnet")
    house.drop("own")
    with pytest.raises(NoConceptsError):
        house.export_s("conceptnet")
    house.drop("home")
    assert value(house, "RETURN COUNT { (n WHERE NOT n:Kgstore) }") == 0


def test_a_dataset_is_replaced_but_a_link_to_its_label_stays(store, tmp_path):
    store.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "home")
    store.query("MATCH (cat:Label {name: 'cat'}) CREATE (:Note)-[:ABOUT]->(cat)", write=True)
    store.import_dataset(truth_file(tmp_path / "truth.json", [["bus", "car"]]), "home")
    assert store.export_s("frequency").labels == ("bus", "car")
    assert value(store, "MATCH (:Note)-[:ABOUT]->(old:KgstoreRetired) RETURN old.name") == "cat"


def test_a_bad_file_leaves_the_earlier_import_in_use(house, tmp_path):
    path = dump_file(tmp_path / "cut.csv.gz", HOUSE[:3])
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(reopt.InputError):
        house.import_conceptnet(path)
    assert_serves(house, HOUSE)


def test_a_name_keeps_its_kind(store, tmp_path):
    own = facts_file(tmp_path / "own.csv", OWN)
    store.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "home")
    for name, message in (("home", "drop"), ("ConceptNet", "kept for"), (" ", "printable")):
        with pytest.raises(reopt.SettingError, match=message):
            store.import_edges(own, name)
    assert [run["name"] for run in store.status()["imports"]] == ["home"]


def test_awkward_names_stay_text(store, tmp_path):
    names = [
        "nan",
        "null",
        "1",
        "café",
        "a,b",
        "o'clock",
        "=1+1",
        "<b>",
        '"})_delete_n//',
        "`x`",
        "$run",
        "\\u0060",
    ]
    relations = ["a`]->() DETACH DELETE end //", "it's", "\\u0060", "{{is_fact}}", "A:B", "``"]
    awkward = [(names[at], relations[at % 6], names[at + 1], 1.0 + at) for at in range(len(names) - 1)]
    store.import_edges(facts_file(tmp_path / "own.csv", awkward), "it's `mine`/1")
    store.import_dataset(truth_file(tmp_path / "truth.json", [names]), "'}) DELETE")
    assert sorted(
        store.query("MATCH (a:Concept)-[r]->(b) RETURN a.name, type(r), b.name, r.weight").rows
    ) == sorted(awkward)
    assert store.export_s("frequency").labels == tuple(names)
    assert_serves(store, awkward, names)
    assert store.why(names[8], names[9]).rows[0][0] == f"{names[8]} -{relations[2]}-> {names[9]}"


@pytest.mark.parametrize(
    "edit", ["SET r.weight = 9", "REMOVE r.weight", "SET r.weight = [1]", "DELETE r", "SET end.name = 'lane'"]
)
def test_the_same_facts_are_written_again_only_if_the_graph_was_edited(house, tmp_path, edit):
    path, (first,) = dump_file(tmp_path / "shuffled.csv", HOUSE[::-1]), house.status()["imports"]
    assert house.import_conceptnet(path).id == first["id"]
    house.query(f"MATCH (:Concept {{name: 'car'}})-[r]->(end) {edit}", write=True)
    assert house.import_conceptnet(path).id != first["id"]
    assert house.neighbors("car").rows == [("car", "AtLocation", "road", 1, 1)]


@settings(max_examples=25)
@given(
    st.lists(
        st.sampled_from(["`", "\\", "u0060", "u005C", "<relation>", "]", "é😀", " ", "$a"]),
        min_size=1,
        max_size=6,
    )
)
def test_any_relation_is_written_as_it_is_spelled(session_store, pieces):
    relation = "".join(pieces)
    written = statement("imports/facts", relation).partition("CREATE (start)-[:")[2].partition(" {weight")[0]
    made = f"CREATE (a)-[r:{written}]->(a) WITH a, type(r) AS relation DETACH DELETE a RETURN relation"
    assert session_store.database.run([made], {}, write=True)[0].records[0][0] == relation


def test_an_import_waits_for_the_one_before_it(house, begin, tmp_path):
    with switching.only_writer(house.database):
        client = begin(
            house.server.home, "import", "edges", facts_file(tmp_path / "own.csv", OWN), "--name", "own"
        )
        blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN count(*)"
        wait_for(lambda: value(house, blocked) or client.poll() is not None)
        assert_serves(house, HOUSE)
    assert "Waiting for another import" in client.communicate(timeout=180)[1]
    assert_serves(house, HOUSE + OWN)


def test_a_run_that_was_cleared_away_meanwhile_writes_no_fact(house, tmp_path, monkeypatch):
    def overtaken(database, found, run):
        house.query("MATCH (run:KgstoreImport {id: $id}) DELETE run", {"id": run.id}, write=True)
        write(database, found, run)

    write = facts.write
    monkeypatch.setattr(facts, "write", overtaken)
    with pytest.raises(ServerError, match="Run it again"):
        house.import_edges(facts_file(tmp_path / "own.csv", OWN), "own")
    assert_serves(house, HOUSE)
