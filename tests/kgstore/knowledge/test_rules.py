"""From the user's own facts to rules."""

import logging

import pytest

from kgstore import ForeignDataError, NotFoundError
from kgstore.knowledge import rules
from reopt import InputError, SettingError
from tests.kgstore.samples import facts_file

LABELS = ["person", "Cat", "dog", "helmet", "Dining Table"]


@pytest.fixture
def told(store, tmp_path, caplog):
    """Import facts such as "cat,never in,shop,0.5", and give the rules without their facts."""
    caplog.set_level(logging.INFO, "kgstore")

    def export(*facts, labels=LABELS, mapping=None):
        store.import_edges(facts_file(tmp_path / "own.csv", [fact.split(",") for fact in facts]), "own")
        return sorted(rule[:4] for rule in store.export_rules(labels, mapping).entries)

    return export


def test_never_with_holds_both_ways_and_needs_one_way(told, store):
    assert told("cat,NotAtLocation,dining table,3", "helmet,needs,person,0.5", "dog,near,cat") == [
        ("Cat", "never with", "Dining Table", 1),
        ("Dining Table", "never with", "Cat", 1),
        ("helmet", "needs", "person", 0.5),
    ]
    facts = {rule.fact for rule in store.export_rules(LABELS).entries}
    assert facts == {"cat NotAtLocation dining table", "helmet Needs person"}


def test_a_rule_holds_for_own_kinds_and_never_for_a_label_with_itself(told):
    kinds = ["cat,IsA,pet", "dog,IsA,pet", "pet,IsA,animal", "beast,Synonym,animal"]
    assert told(*kinds, "beast,never with,dog", "helmet,needs,animal") == [
        ("Cat", "never with", "dog", 1),
        ("dog", "never with", "Cat", 1),
        ("helmet", "needs", "Cat", 1),
        ("helmet", "needs", "dog", 1),
    ]


def test_what_is_no_label_is_a_scene_and_so_are_its_kinds(told, caplog):
    facts = [
        "shop,has no,dog",
        "pet shop,IsA,shop",
        "store,Synonym,shop",
        "shop,IsA,building",
        "moon,has no,sea",
    ]
    assert told(*facts) == [("dog", "never with", scene, 1) for scene in ("pet shop", "shop", "store")]
    assert "in a scene of that name: pet shop, shop, store." in caplog.text
    assert "No rule for these labels comes of 'moon has no sea'" in caplog.text


def test_a_place_stays_a_scene_where_a_label_is_a_kind_of_it(told):
    assert told("dog,never in,shop", "kiosk,IsA,shop", labels=["dog", "kiosk"]) == [
        ("dog", "never with", "kiosk", 1),
        ("dog", "never with", "shop", 1),
        ("kiosk", "never with", "dog", 1),
    ]


def test_terms_find_labels_as_they_are_spelled_or_mapped(told):
    labels, mapping = ["Dogs", "tvmonitor", "cat", "c1", "c2"], {"c1": "hat", "c2": "hat"}
    found = told("dog,needs,tv", "cats,needs,hat", labels=labels, mapping=mapping)
    assert [(rule[0], rule[2]) for rule in found] == [("Dogs", "tvmonitor"), ("cat", "c1"), ("cat", "c2")]


@pytest.mark.parametrize("relation", ["requires", "Must Have"])
def test_other_words_for_a_need(told, relation):
    assert told(f"helmet,{relation},person") == [("helmet", "needs", "person", 1)]


def test_what_is_said_twice_counts_once(told):
    found = told("cat,never with,dog,0.25", "dog,not near,cat,0.5", "cat,never with,dog,0.25")
    assert found == [("Cat", "never with", "dog", 0.5), ("dog", "never with", "Cat", 0.5)]


def test_facts_that_make_no_rule_are_named(told, caplog):
    others = ["dog,is not a,cat", "dog,does not need,helmet", "helmet,never without,person", "cat,needs,bowl"]
    assert told(*others, "helmet,needs,person") == [("helmet", "needs", "person", 1)]
    assert "No rule for Cat from 'cat Needs bowl'" in caplog.text
    assert "'dog does not need helmet', 'helmet never without person'" in caplog.text
    assert "makes rules of these: Needs." in caplog.text and "'dog is not a cat'" not in caplog.text
    with pytest.raises(NotFoundError, match="'cat Needs bowl'"):
        told(*others)


def test_contradictions_are_refused_by_name(told):
    with pytest.raises(InputError, match="'helmet Needs person'; 'hat never with person'"):
        told("helmet,needs,person", "helmet,IsA,hat", "hat,never with,person")


def test_too_many_rules_are_refused(told, monkeypatch):
    monkeypatch.setattr(rules, "MAX_RULES", 3)
    with pytest.raises(SettingError, match="'pet never with person' there are over 3 rules"):
        told("cat,IsA,pet", "dog,IsA,pet", "pet,never with,person")


def test_typed_facts_count_but_not_the_dumps_or_unfinished_ones(house, told):
    told("cat,never with,person")
    house.query(
        """
        MATCH (run:KgstoreImport {name: 'own'}) SET run.state = 'loading';
        MATCH (cat:Concept {name: 'cat'})-[r:IsA]->(), (dog:Concept {name: 'dog'})
        CREATE (cat)-[:Antonym {imported_by: r.imported_by}]->(dog), (cat)-[:NEEDS {weight: 0}]->(dog)
        """,
        write=True,
    )
    with pytest.raises(NotFoundError, match="None of your own facts is a rule"):
        house.export_rules(LABELS)
    house.query(
        """
        MATCH (dog:Concept {name: 'dog'}), (pet:Concept {name: 'pet'})
        CREATE (dog)-[:NEEDS]->(:Concept {name: 'Person'}),
               (pet)-[:NEVER_ON]->(:Concept {name: 'Dining Table'})
        """,
        write=True,
    )
    # Only the dump says that cats and dogs are pets.
    assert [rule[:3] for rule in house.export_rules(LABELS).entries] == [
        ("dog", "needs", "person"),
        ("Dining Table", "never with", "pet"),
    ]
    house.query("MATCH ()-[r:NEVER_ON]->() SET r.weight = 'high'", write=True)
    with pytest.raises(ForeignDataError, match="'pet' to 'Dining Table'"):
        house.export_rules(LABELS)
