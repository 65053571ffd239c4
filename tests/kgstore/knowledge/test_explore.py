"""Neighbours, paths, and the built-in queries."""

import re

import pytest

import reopt
from kgstore import NotFoundError
from kgstore_cypher import explorations, statement
from tests.kgstore.samples import BLOCK, facts_file, truth_file, value

HOME = [["cat", "cup"]] * 5 + [["dog", "sofa", "unicorn"], ["Dining Table"], ["car"], ["car"]]


@pytest.fixture
def furnished(house, tmp_path):
    house.import_dataset(truth_file(tmp_path / "truth.json", HOME), "home")
    house.export_s("conceptnet", ["dog", "cat"], walk=BLOCK, save="home")
    return house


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


ON_WORDNET = ["broader", "narrower", "parts", "senses", "wordnet-licence"]
FIRST_ROWS = {
    "found-in": {"thing": "cup", "weight": 3, "is_label": True},
    "kinds": {"kind": "pet", "level": 1},
    "known-not-seen": {"one": "cat", "other": "sofa"},
    "neighbourhood": {"weight": 3},
    "relations": {"relation": "AtLocation", "facts": 7},
    "saved-s": {"label": "cat", "concept": "cat"},
    "seen-not-known": {"one": "cat", "other": "cup", "pairs": 5},
    "seen-with": {"label": "cup", "pmi": 1.163},
    "shared": {"shared": "pet", "with_a": ["IsA"]},
    "strongest-pairs": {"one": "cat", "other": "cup", "pmi": 1.163},
    "weak-labels": {"label": "unicorn", "concept": None, "facts": 0},
    "where-found": {"place": "kitchen", "weight": 3},
}


def test_each_query_for_people_answers_its_own_example(furnished):
    assert sorted([*FIRST_ROWS, *ON_WORDNET]) == explorations()
    for name, expected in FIRST_ROWS.items():
        text = statement(f"explore/{name}")
        example = re.search(r":param (.*)", text)
        first = next(iter(furnished.query(text, value(furnished, f"RETURN {example[1]}") if example else {})))
        assert {key: first[key] for key in expected} == expected, name


def test_no_query_for_people_sees_an_unfinished_import(furnished, tmp_path):
    def answers():
        example = {"term": "cat", "label": "cat", "a": "cat", "b": "dog", "name": "home", "sense": "cat.n.01"}
        return {
            (name, term): furnished.query(statement(f"explore/{name}"), example | {"term": term}).cells()
            for name in explorations()
            for term in ("cat", "kitchen")
        }

    before = answers()
    more = [("cat", "AtLocation", "kitchen", 9), ("cat", "IsA", "cup", 9), ("car", "IsA", "dog", 9)]
    furnished.import_edges(facts_file(tmp_path / "own.csv", [*more, ("dog", "IsA", "pet", 9)]), "cut")
    furnished.import_dataset(tmp_path / "truth.json", "cut too")
    changed = {name for (name, term), rows in answers().items() if rows != before[name, term]}
    assert changed == set(FIRST_ROWS) - {"saved-s"}
    furnished.query(
        "MATCH (run:KgstoreImport WHERE run.name STARTS WITH 'cut') SET run.state = 'loading'", write=True
    )
    assert answers() == before
