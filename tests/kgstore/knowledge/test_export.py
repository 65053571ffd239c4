"""The graph, as it is now, decides what an export sees."""

import pytest

from kgstore import ForeignDataError
from kgstore.knowledge import questions
from tests.kgstore.samples import HOUSE, LABELS, OWN, assert_serves, facts_file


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


@pytest.mark.parametrize("weight", ["heavy", float("nan"), float("inf")])
def test_a_weight_that_is_no_number_is_named(house, weight):
    house.query(
        "MATCH (:Concept {name: 'car'})-[r]->() SET r.weight = $weight", {"weight": weight}, write=True
    )
    with pytest.raises(ForeignDataError, match="'car' to 'road'"):
        house.export_s("conceptnet", LABELS)


def test_an_export_reads_again_if_an_import_lands_meanwhile(house, tmp_path, monkeypatch):
    read_edges, waiting = questions.read_edges, [facts_file(tmp_path / "own.csv", OWN)]

    def overtaken(*arguments):
        found = read_edges(*arguments)
        if waiting:
            house.import_edges(waiting.pop(), "own")
        return found

    monkeypatch.setattr(questions, "read_edges", overtaken)
    assert_serves(house, HOUSE + OWN)


def test_a_negative_fact_is_stored_but_never_raises_s(house, tmp_path):
    own = [
        ("car", "NotAtLocation", "kitchen", 5),
        ("cat", "never in", "pool", 1),
        ("car", "Antonym", "cat", 1),
    ]
    assert house.import_edges(facts_file(tmp_path / "own.csv", own), "own").edges == 3
    house.query(
        "MATCH (a:Concept {name: 'car'}), (b:Concept {name: 'dog'}) "
        "CREATE (a)-[:IS_NOT_NEAR]->(b), (a)-[:DISTINCT_FROM]->(b)",
        write=True,
    )
    stored = "MATCH (a)-[r WHERE r.imported_by =~ 'own.*']->(b) RETURN a.name, type(r), b.name, r.weight"
    assert sorted(house.query(stored).rows) == sorted(own)
    assert_serves(house, HOUSE)
    assert house.export_s("conceptnet", ["car", "dog"]).values[0, 1] == 0
    assert house.why("car", "dog").rows == []
