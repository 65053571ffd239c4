"""What WordNet changes in `labels`, S, rules, `neighbors` and `why`."""

import pytest

from kgstore import MissingLabelsError, NotFoundError, StaleError
from kgstore_cypher import statement
from tests.kgstore.oracles import assert_close, walk_similarity
from tests.kgstore.samples import BLOCK, dump_file, edges_of, facts_file, kgstore_on, truth_file

FACTS = [
    ("bat", "UsedFor", "baseball", 4.0),
    ("bat", "IsA", "club", 4.0),
    ("bat", "AtLocation", "night", 1.0),
    ("chiropteran", "Synonym", "bat", 1.0),
    ("flittermouse", "AtLocation", "cave", 1.0),
    ("bow", "IsA", "weapon", 8.0),
    ("bow", "RelatedTo", "ribbon", 1.0),
    ("auto", "AtLocation", "road", 1.0),
    ("truck", "AtLocation", "road", 1.0),
    ("tie", "RelatedTo", "score", 9.0),
    ("necktie", "AtLocation", "neck", 5.0),
    ("beagle", "AtLocation", "road", 1.0),
]


@pytest.fixture
def both(wordnet, tmp_path):
    wordnet.import_conceptnet(dump_file(tmp_path / "dump.csv", FACTS))
    return wordnet


def concepts(store, labels, mapping=None):
    return [row["concept"] for row in store.labels(labels, mapping)]


def test_a_sense_picks_another_concept_or_none(both):
    cases = {
        "bat (animal)": "flittermouse",
        "bat (baseball)": "bat",
        "bow (weapon)": "bow",
        "bow (decorative ribbon)": None,
        "motorcar": "auto",
        "tie": "necktie",
        "reach truck": None,
        "beagle": "beagle",
    }
    assert concepts(both, list(cases)) == list(cases.values())
    s = both.export_s("conceptnet", [*cases, "baseball"], allow_missing=True, walk=BLOCK)
    known = [(label, concept) for label, concept in [*cases.items(), ("baseball", "baseball")] if concept]
    labels, found = zip(*known, strict=True)
    assert_close(s.select(labels).values, walk_similarity(edges_of(FACTS), found))
    assert not s.values[3].any()
    with pytest.raises(MissingLabelsError, match=r"ribbon.*facts of another sense"):
        both.export_s("conceptnet", ["bow (decorative ribbon)", "bow (weapon)"])
    both.drop("wordnet")
    assert concepts(both, list(cases)) == ["bat", "bat", "bow", "bow", None, "tie", None, "beagle"]
    assert both.labels(["bat"]).columns == ("label", "concept", "how", "suggestions")


def test_a_synonym_that_only_leads_back_is_no_way_out(both):
    both.query("MATCH (:Concept {name: 'flittermouse'})-[r]->() DELETE r", write=True)
    assert concepts(both, ["bat (animal)"]) == [None]


def test_a_synonym_is_not_taken_from_a_label_that_has_it_by_name(both):
    mapping = {"vampire": "flittermouse bat.n.02"}
    assert concepts(both, ["bat (animal)", "vampire"], mapping) == [None, "flittermouse"]


def test_the_users_word_wins(both, tmp_path):
    assert concepts(both, ["bat (animal)", "bat"], {"bat (animal)": "bat", "bat": "bat.n.01"}) == [
        "bat",
        "flittermouse",
    ]
    both.import_edges(facts_file(tmp_path / "own.csv", [("tie", "AtLocation", "office", 1)]), "own")
    assert concepts(both, ["tie"]) == ["tie"]
    both.drop("wordnet")
    with pytest.raises(NotFoundError, match="import wordnet"):
        both.labels(["bat"], {"bat": "bat.n.01"})


def test_a_saved_s_is_stale_once_a_label_means_another_concept(both):
    both.export_s("conceptnet", ["bat (animal)", "baseball"], walk=BLOCK, save="senses")
    both.export_s("conceptnet", ["beagle", "truck"], walk=BLOCK, save="plain")
    assert both.saved_s("senses").values[0, 1] == 0
    both.drop("wordnet")
    with pytest.raises(StaleError, match="what they mean"):
        both.saved_s("senses")
    assert both.saved_s("plain").values[0, 1] > 0


def test_a_datasets_labels_link_to_the_concepts_that_s_uses(both, tmp_path):
    both.import_dataset(truth_file(tmp_path / "truth.json", [["bat (animal)", "motorcar"]]), "cave")
    links = both.query("MATCH (label:Label)-[:MEANS]->(concept) RETURN label.name, concept.name").rows
    assert sorted(links) == [("bat (animal)", "flittermouse"), ("motorcar", "auto")]


def test_labels_with_wordnet_alone_can_be_edited_into_a_map(wordnet, tmp_path):
    (tmp_path / "labels.txt").write_text("beagle\nyellow crane\nzzz")
    rows = list(wordnet.labels(tmp_path / "labels.txt"))
    assert [(row["sense"], row["definition"], row["unsure"]) for row in rows[::2]] == [
        ("beagle.n.01", "a small hound", ""),
        (None, "", ""),
    ]
    assert rows[1]["unsure"].startswith("a kind of crane.n.0")
    shown = kgstore_on(wordnet, "labels", "labels.txt", cwd=tmp_path)
    assert shown.stdout.split()[:4] == ["label", "sense", "unsure", "definition"]
    assert "a sense for 2 of 3 labels" in shown.stderr
    (other,) = {"crane.n.01", "crane.n.02"} - {rows[1]["sense"]}
    printed = kgstore_on(wordnet, "labels", "labels.txt", "--csv", cwd=tmp_path).stdout
    (tmp_path / "map.csv").write_text(printed.replace(rows[1]["sense"], other, 1))
    (crane,) = wordnet.labels(["yellow crane"], tmp_path / "map.csv")
    assert (crane["sense"], crane["unsure"]) == (other, "")


def test_neighbors_and_why_with_wordnet_alone(wordnet):
    senses = [
        (row["start"], row["definition"]) for row in wordnet.neighbors("Bats", 1) if row["end"] == "bat"
    ]
    assert [name for name, _ in senses] == ["bat.n.01", "bat.n.02", "bat.n.03"]
    assert senses[2][1] == "a turn at hitting"
    assert [row[:3] + row[4:5] for row in wordnet.neighbors("truck.n.01").rows] == [
        ("truck.n.01", "HAS_WORD", "truck", 2),
        ("truck.n.01", "HAS_WORD", "lorry", 2),
        ("truck.n.01", "KIND_OF", "wheeled_vehicle.n.01", 1),
        ("fire_truck.n.01", "KIND_OF", "truck.n.01", 1),
    ]
    assert wordnet.why("beagle", "dog").rows == [
        ("beagle.n.01 -KIND_OF-> hound.n.01 -KIND_OF-> dog.n.01", 2, None)
    ]
    assert wordnet.why("wheel", "lorry").rows == [
        ("wheel.n.01 -PART_OF-> wheeled_vehicle.n.01 <-KIND_OF- truck.n.01", 2, None)
    ]
    with pytest.raises(NotFoundError, match=r"no sense 'bat.n.09'"):
        wordnet.neighbors("bat.n.09")
    with pytest.raises(NotFoundError, match=r"Perhaps truck.n.01"):
        wordnet.why("reach truck", "car")


def test_neighbors_and_why_keep_to_the_facts_of_a_sense(both):
    assert "baseball" in [row["end"] for row in both.neighbors("bat")]
    ends = [row["end"] for row in both.neighbors("bat (animal)")]
    assert ("cave" in ends, "baseball" in ends) == (True, False)
    assert both.why("bat (animal)", "baseball").rows == []
    # `bat` has four facts. Its three links to senses do not weaken a path through it.
    assert both.why("baseball", "night").rows == [("baseball <-UsedFor- bat -AtLocation-> night", 2, 1)]


def test_the_queries_on_the_taxonomy(wordnet):
    def column(name, **parameters):
        table = wordnet.query(statement(f"explore/{name}"), parameters)
        return [row.get("sense") or row["part"] for row in table]

    assert column("senses", term="crane") == ["crane.n.01", "crane.n.02"]
    assert column("broader", sense="beagle.n.01")[:3] == ["hound.n.01", "dog.n.01", "animal.n.01"]
    assert column("narrower", sense="vehicle.n.01") == ["wheeled_vehicle.n.01", "ship.n.01"]
    assert column("parts", sense="fire_truck.n.01") == ["wheel.n.01"]
    wordnet.query("MATCH (run:KgstoreImport) SET run.state = 'loading'", write=True)
    assert column("senses", term="crane") == column("broader", sense="beagle.n.01") == []


def test_a_rule_holds_for_wordnets_kinds_in_their_own_sense(wordnet, tmp_path):
    wordnet.import_edges(facts_file(tmp_path / "own.csv", [("animal", "never in", "shop", 1)]), "own")
    rules = wordnet.export_rules(["beagle", "bat (animal)", "bat (club)", "lorry"])
    assert [rule.label for rule in rules.entries] == ["beagle", "bat (animal)"]
