"""Importing with Neo4j's offline importer."""

import neo4j
import psutil

from kgstore.imports import offline
from tests.kgstore.samples import HOUSE, assert_serves, dump_file, value, wait_for

IN_USE = {
    "a node": ("CREATE (:Note)", "MATCH (n:Note) DELETE n"),
    "an index": ("CREATE INDEX notes FOR (n:Note) ON n.text", "DROP INDEX notes"),
    "a projection": (
        "RETURN gds.graph.project('theirs', 1, 2).nodeCount",
        "CALL gds.graph.drop('theirs') YIELD graphName RETURN 1",
    ),
}


def test_the_offline_importer_takes_only_an_empty_store_that_nobody_is_using(store, tmp_path, monkeypatch):
    monkeypatch.setattr(offline, "MIN_FACTS", 0)
    facts = [*HOUSE, ('"a,\\', "it's \"`", ' né;x\\"', 1e-7), ("null", "0", "nan", 3.0)]
    path, server = dump_file(tmp_path / "house.csv", facts), store.server.process()

    def goes_over_bolt():
        number = store.import_conceptnet(path).number
        store.drop("conceptnet")
        return number > 0 and store.server.process() == server

    for case, (make, remove) in IN_USE.items():
        store.query(make, write=True)
        assert goes_over_bolt(), case
        store.query(remove, write=True)
    with neo4j.GraphDatabase.driver(store.database.uri, auth=("neo4j", store.server.password)) as someone:
        someone.verify_connectivity()
        assert goes_over_bolt()

    write_tables = offline._write_tables
    with monkeypatch.context() as patch:
        patch.setattr(
            offline,
            "_write_tables",
            lambda *given: (store.query("CREATE (:Note)", write=True), write_tables(*given)),
        )
        assert goes_over_bolt(), "something was written while the database was being built"
    store.query(IN_USE["a node"][1], write=True)

    assert store.import_conceptnet(path).number == 0
    stored = store.query("MATCH (a:Concept)-[r]->(b:Concept) RETURN a.name, type(r), b.name, r.weight")
    assert sorted(stored.rows) == sorted(facts)
    assert value(store, "SHOW CONSTRAINTS YIELD name RETURN count(*)") == 2
    assert not list(store.server.folder.glob("import*"))


def test_an_offline_import_that_is_killed_leaves_an_empty_store_and_can_be_repeated(
    fresh, begin, tmp_path, monkeypatch
):
    path = dump_file(tmp_path / "dump.csv", HOUSE * (offline.MIN_FACTS // len(HOUSE) + 1))
    client = begin(fresh.server.home, "import", "conceptnet", path)
    wait_for(lambda: list(fresh.server.folder.glob("import*/data")))
    (importer,) = psutil.Process(client.pid).children()
    importer.kill()
    client.kill()
    client.wait()
    assert fresh.is_new
    monkeypatch.setattr(offline, "MIN_FACTS", 0)
    assert fresh.import_conceptnet(dump_file(path, HOUSE)).number == 0
    assert not fresh.is_new
    assert_serves(fresh, HOUSE)
    assert not list(fresh.server.folder.glob("import*"))
