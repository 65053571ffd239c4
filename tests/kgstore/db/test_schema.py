"""Which databases kgstore may use, and graphs that earlier releases stored."""

from pathlib import Path

import numpy as np
import pytest

import kgstore
from kgstore import ForeignDataError
from kgstore.db import schema
from tests.kgstore.samples import LABELS, OWN, assert_serves, facts_file, value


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


def test_a_graph_of_format_1_opens_whole(store, tmp_path):
    store.query(Path(__file__).with_name("format-1.cypher").read_text(), write=True)
    imports = {run["name"]: str(kgstore.Import(**run)) for run in store.status()["imports"]}
    assert imports == {
        "conceptnet": "2 facts between 3 concepts",
        "home": "2 images, 2 labels, 2 pairs",
        "own": "3 facts between 4 concepts",
    }
    walked = [
        ("cat", "", "pet", 4),
        ("dog", "", "pet", 2),
        ("cat", "", "couch", 3),
        ("dog", "", "dog_bed", 1),
    ]
    assert_serves(store, walked, ["cat", "dog", "couch", "dog_bed"])
    assert [row["concept"] for row in store.labels(["sofa", "moon", "pool"])] == ["couch", None, None]
    assert [row["end"] for row in store.neighbors("cat")] == ["pet", "couch"]
    np.testing.assert_allclose(store.export_s("frequency").values, np.log([[1, 15 / 6], [15 / 6, 15 / 9]]))

    store.import_edges(facts_file(tmp_path / "own.csv", [("dog", "IsA", "couch", 1)]), "own")
    assert_serves(store, [*walked[:2], walked[3], ("dog", "", "couch", 1)], ["cat", "dog", "couch"])
    assert value(store, "RETURN COUNT { (n:Concept WHERE n.name IN ['moon', 'pool']) }") == 0
