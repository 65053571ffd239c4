"""Imports replace only themselves, and the graph decides what an export sees."""

import numpy as np
import pytest

import kgstore
import reopt
from kgstore import (
    ForeignDataError,
    MissingLabelsError,
    NoConceptsError,
    NotFoundError,
    Walk,
    projections,
    schema,
)
from tests.kgstore.oracles import assert_close, walk_similarity
from tests.kgstore.samples import HOUSE, LABELS, dump_file, edges_of, facts_file, truth_file, value

BLOCK = Walk(engine="block")
OWN = [("car", "parked at", "house", 2.0)]
SCENES = [["cat", "cat", "sofa"], ["cat", "dog"], ["cup"], ["cup", "Dining Table"]]


def assert_serves(store, facts, labels=LABELS):
    assert_close(
        store.export_s("conceptnet", labels, walk=BLOCK).values, walk_similarity(edges_of(facts), labels)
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


@pytest.mark.parametrize("others", [0, 50], ids=["alone", "among other data"])
def test_what_is_typed_in_cypher_changes_the_next_export(house, others):
    house.query(
        """
        MATCH (:Concept {name: 'cat'})-[r:IsA]->() SET r.weight = 0.125;
        MATCH (:Concept {name: 'dog'})-[r:IsA]->() SET r.weight = -1;
        MATCH (car:Concept {name: 'car'}), (cup:Concept {name: 'cup'})
        CREATE (car)-[:Near]->(:Concept {name: 'Dining Table'}),
               (cup)-[:On {weight: 2}]->(:Concept {name: 'Tea Tray'}),
               (car)-[:Antonym]->(cup), (car)-[:Near]->(car),
               (car)-[:Near]->(:Garage)-[:Near {weight: 'x'}]->(cup);
        UNWIND range(1, $others) AS at CREATE (:Person)-[:KNOWS]->(:Person)
        """,
        {"others": others},
        write=True,
    )
    typed = [("cat", "", "pet", 0.125), ("car", "", "dining_table", 1), ("cup", "", "tea_tray", 2)]
    assert_serves(house, HOUSE[:5] + HOUSE[7:] + typed, [*LABELS, "tea_tray"])


def test_a_weight_that_is_no_number_is_named(house):
    house.query("MATCH (:Concept {name: 'car'})-[r]->() SET r.weight = 'heavy'", write=True)
    with pytest.raises(ForeignDataError, match="'car' to 'road'"):
        house.export_s("conceptnet", LABELS)


def test_an_edited_count_changes_the_next_export(store, tmp_path):
    store.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "home")
    store.query(
        "MATCH (:Label {name: 'cat'})-[r:CO_OCCURS]-(:Label {name: 'dog'}) SET r.count = 3", write=True
    )
    assert store.export_s("frequency", ["cat", "dog"]).values[1, 0] == pytest.approx(np.log(3 * 8 / (3 * 1)))


def test_an_export_reads_again_if_an_import_lands_meanwhile(house, tmp_path, monkeypatch):
    from kgstore.knowledge import export

    read_facts, waiting = export.read_facts, [facts_file(tmp_path / "own.csv", OWN)]

    def overtaken(*arguments):
        found = read_facts(*arguments)
        if waiting:
            house.import_edges(waiting.pop(), "own")
        return found

    monkeypatch.setattr(export, "read_facts", overtaken)
    assert_serves(house, HOUSE + OWN)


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
    facts = [(names[at], relations[at % 6], names[at + 1], 1.0 + at) for at in range(len(names) - 1)]
    store.import_edges(facts_file(tmp_path / "own.csv", facts), "it's `mine`/1")
    store.import_dataset(truth_file(tmp_path / "truth.json", [names]), "'}) DELETE")
    assert sorted(
        store.query("MATCH (a:Concept)-[r]->(b) RETURN a.name, type(r), b.name, r.weight").rows
    ) == sorted(facts)
    assert store.export_s("frequency").labels == tuple(names)
    assert_serves(store, facts, names)
    assert store.why(names[8], names[9]).rows[0][0] == f"{names[8]} -{relations[2]}-> {names[9]}"


@pytest.mark.parametrize("node", [":Label {text: 'fragile'}", ":Dataset {name: 'sales'}", ":Concept {id: 7}"])
def test_someone_elses_use_of_our_node_labels_is_refused(store, tmp_path, node):
    store.query(f"CREATE ({node})", write=True)
    for attempt in (
        lambda: store.import_edges(facts_file(tmp_path / "own.csv", OWN), "own"),
        lambda: store.export_s("conceptnet", LABELS),
    ):
        with pytest.raises(ForeignDataError, match=f"already uses {node.split()[0]}"):
            attempt()
    assert value(store, "RETURN COUNT { (n WHERE NOT n:Kgstore) }") == 1


def test_a_database_that_had_concepts_before_kgstore_came_is_refused(store, tmp_path):
    store.query("MATCH (mark:Kgstore) DELETE mark CREATE (:Concept {name: 'justice'})", write=True)
    with kgstore.connect(store.database.uri, auth=("neo4j", store.server.password)) as own:
        with pytest.raises(ForeignDataError, match=":Concept"):
            own.import_edges(facts_file(tmp_path / "own.csv", OWN), "own")
        assert value(own, "RETURN COUNT { () }") == 1
        own.query("MATCH (n:Concept) REMOVE n:Concept SET n:Idea", write=True)
        assert own.import_edges(tmp_path / "own.csv", "own").edges == 1


def test_a_newer_format_is_refused_by_name(store):
    store.query("MATCH (mark:Kgstore) SET mark.format = 99", write=True)
    try:
        with pytest.raises(ForeignDataError, match="format 99"):
            store.status()
    finally:
        store.database.driver.execute_query("MATCH (mark:Kgstore) SET mark.format = $n", n=schema.FORMAT)


def test_a_graph_of_format_1_opens(store):
    store.query(
        """
        CREATE (:KgstoreImport {id: 'own/-2', number: -2, name: 'own', kind: 'edges', state: 'served',
                                source: 'own.csv', date: '2027-01-02T00:00:00+00:00', nodes: 2, edges: 1}),
               (:KgstoreImport {id: 'own/-1', number: -1, name: 'own', kind: 'edges', state: 'loading',
                                source: 'own.csv', date: '2027-01-02T00:00:00+00:00', nodes: 2, edges: 1}),
               (a:Concept {name: 'a', imported_by: 'own/-2'})-[:IsA {weight: 2.0, imported_by: 'own/-2'}]->
               (:Concept {name: 'b', imported_by: 'own/-2'}),
               (a)-[:IsA {weight: 5.0, imported_by: 'own/-1'}]->(:Concept {name: 'c', imported_by: 'own/-1'})
        """,
        write=True,
    )
    assert_serves(store, [("a", "", "b", 2)], ["a", "b"])
    assert [row["end"] for row in store.neighbors("a")] == ["b"]
    with pytest.raises(MissingLabelsError):
        store.export_s("conceptnet", ["c"])


@pytest.mark.parametrize(
    "edit", ["SET r.weight = 9", "REMOVE r.weight", "SET r.weight = [1]", "DELETE r", "SET end.name = 'lane'"]
)
def test_the_same_facts_are_written_again_only_if_the_graph_was_edited(house, tmp_path, edit):
    path, (first,) = dump_file(tmp_path / "shuffled.csv", HOUSE[::-1]), house.status()["imports"]
    assert house.import_conceptnet(path).id == first["id"]
    house.query(f"MATCH (:Concept {{name: 'car'}})-[r]->(end) {edit}", write=True)
    assert house.import_conceptnet(path).id != first["id"]
    assert house.neighbors("car").rows == [("car", "AtLocation", "road", 1, 1)]
