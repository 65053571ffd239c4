"""Importing WordNet from a folder. `test_real_wordnet.py` has the download."""

from pathlib import Path

import numpy as np
import pytest

import kgstore
from kgstore.imports.wordnet import files
from kgstore.imports.wordnet.definitions import defined_as
from reopt import InputError, SettingError
from tests.kgstore.samples import BLOCK, HOUSE, LABELS, OWN, assert_serves, facts_file, value
from tests.kgstore.small_wordnet import SENSES, senses, write_wordnet

RELATIONS = {"@": "KIND_OF", "@i": "INSTANCE_OF", "#p": "PART_OF"}
CUT_OFF = "own/3"
"""A run of the released graph that was never finished. Any import clears it away."""


@pytest.fixture
def folder(tmp_path):
    return write_wordnet(tmp_path / "WordNet-3.0" / "dict")


def rows(store, cypher):
    return sorted(map(tuple, store.query(cypher).rows), key=lambda row: row[:3])


def whole_graph(store):
    nodes = "MATCH (n WHERE NOT n:Kgstore) RETURN elementId(n), labels(n), properties(n)"
    links = "MATCH (a)-[r]->(b) RETURN elementId(a), type(r), elementId(b), properties(r)"
    return rows(store, nodes), rows(store, links)


def test_the_graph_has_every_sense_word_and_link(store, folder):
    run = store.import_wordnet(folder.parent)
    assert rows(store, "MATCH (s:Sense) RETURN s.name, s.words, s.category, s.definition") == sorted(
        (name, [word.replace("_", " ") for word in words], category, gloss.partition(";")[0])
        for name, words, category, _, gloss in senses()
    )
    links = sorted((name, RELATIONS[symbol], end) for name, *_, ends, _ in senses() for symbol, end in ends)
    assert rows(store, "MATCH (a:Sense)-[r]->(b:Sense) RETURN a.name, type(r), b.name") == links
    assert rows(
        store, "MATCH (s:Sense)-[r:HAS_WORD]->(c:Concept) RETURN s.name, c.name, coalesce(r.uses, 0)"
    ) == sorted((name, word.lower(), uses) for name, words, *_ in senses() for word, uses in words.items())
    assert (run.nodes, run.edges) == (len(senses()), len(links))


def test_the_same_files_again_change_nothing_and_others_replace_them(store, folder):
    first, graph = store.import_wordnet(folder), whole_graph(store)
    assert store.import_wordnet(folder) == first
    assert whole_graph(store) == graph
    for was, now in (
        ("that purrs", "that mews"),
        ("cat:5", "cat:6"),
        ("stork | animal | bird", "stork | animal | dog"),
    ):
        before = store.import_wordnet(write_wordnet(folder))
        assert store.import_wordnet(write_wordnet(folder, SENSES.replace(was, now))).id != before.id
    store.import_wordnet(write_wordnet(folder, SENSES.replace("sofa:2 couch lounge", "sofa")))
    assert value(store, "RETURN COUNT { (:Sense) }") == len(senses())
    assert not value(store, "RETURN EXISTS { (:Concept {name: 'lounge'}) }")


def test_s_is_the_same_with_wordnet_and_dropping_it_leaves_the_graph_as_it_was(house, folder):
    labels = [*LABELS, "sofa", "beagle"]

    def both_engines():
        walks = (BLOCK, kgstore.Walk(engine="gds"))
        return [house.export_s("conceptnet", labels, allow_missing=True, walk=each).values for each in walks]

    before, graph = both_engines(), whole_graph(house)
    house.import_wordnet(folder)
    np.testing.assert_allclose(both_engines(), before, rtol=1e-9)
    house.drop("wordnet")
    assert whole_graph(house) == graph


def test_facts_share_its_words_and_dropping_them_keeps_those(store, folder, tmp_path):
    store.import_edges(facts_file(tmp_path / "house.csv", HOUSE), "house")
    store.import_wordnet(folder)
    store.import_edges(facts_file(tmp_path / "own.csv", OWN), "own")
    assert value(store, "RETURN COUNT { (:Concept {name: 'car'}) }") == 1
    assert_serves(store, HOUSE + OWN)
    store.drop("house")
    assert [entry.path for entry in store.translate(["dog"], ["animal"]).entries] == ["dog > animal"]


def test_a_released_graph_takes_it_and_keeps_all_that_it_had(store, folder):
    store.query((Path(__file__).parents[1] / "db" / "format-1.cypher").read_text(), write=True)
    graph, s = whole_graph(store), store.export_s("conceptnet", ["cat", "dog", "couch"], walk=BLOCK)
    store.import_wordnet(folder)
    for had, has in zip(graph, whole_graph(store), strict=True):
        assert [row for row in had if row not in has and CUT_OFF not in str(row)] == []
    np.testing.assert_allclose(store.export_s("conceptnet", s.labels, walk=BLOCK).values, s.values)


def test_own_facts_named_wordnet_are_not_replaced(store, folder, tmp_path):
    store.import_edges(facts_file(tmp_path / "own.csv", HOUSE), "wordnet")
    with pytest.raises(SettingError, match="under another name"):
        store.import_wordnet(folder)
    assert_serves(store, HOUSE)


def test_files_saved_on_windows_read_the_same(folder):
    clean = files.read_folder(folder)
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert files.read_folder(folder) == clean


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("data.noun", None, "has no data.noun"),
        ("cntlist.rev", None, "has no cntlist.rev"),
        ("data.noun", lambda text: "", "data.noun.*holds no sense"),
        ("data.noun", lambda text: text.replace("3.0", "3.1"), "holds WordNet 3.1"),
        ("data.noun", lambda text: text[: text.index("hound") + 3], r"index.noun.*line \d+"),
        ("data.noun", lambda text: text.replace("@ 00001000", "@ 00000007"), "data.noun.*line 3"),
        ("data.noun", lambda text: text.replace(" | a go", " a go"), "data.noun.*line 4"),
        ("index.noun", lambda text: text.replace("\nbeagle n 1", "\nbeagle n x"), r"index.noun.*line \d+"),
        ("index.noun", lambda text: text[: text.index("\ncat n")], r"data.noun.*line \d+"),
        ("cntlist.rev", lambda text: "<html>\n" + text, "cntlist.rev.*line 1"),
    ],
)
def test_a_bad_folder_is_refused_by_file_and_line(folder, name, change, message):
    if change:
        (folder / name).write_text(change((folder / name).read_text()))
    else:
        (folder / name).unlink()
    with pytest.raises(InputError, match=f"{message}.*Leave out the folder"):
        files.read_folder(folder)


def test_a_refused_folder_leaves_the_earlier_import_in_use(store, folder, tmp_path):
    first = store.import_wordnet(folder)
    for bad in (tmp_path / "nowhere", folder / "data.noun", write_wordnet(tmp_path / "new", version="3.1")):
        with pytest.raises(InputError):
            store.import_wordnet(bad)
    assert [run["id"] for run in store.status()["imports"]] == [first.id]


def test_definitions_and_members_add_the_kinds_that_the_links_lack(tmp_path):
    more = """
a | artifact | artifact | a level
b | artifact | a | a level
conveyance | artifact | b | whatever transports
craft | artifact | conveyance | a conveyance
raft | artifact | craft | logs
sled | artifact | craft | runners
cart | artifact | craft | wheels
transit | artifact | conveyance | a conveyance for all
coach | artifact | transit | a large craft carrying many passengers
stop | artifact | artifact | a craft shop
model | artifact | artifact | a small craft
train | artifact | transit | a line of cars
wagon | artifact | cart #m:train | it is pulled
engine | artifact | craft #m:train | it pulls
"""
    found = files.read_folder(write_wordnet(tmp_path, SENSES + more.lstrip())).senses
    assert {(found[kind].name, found[end].name) for kind, end in defined_as(found)} == {
        ("coach.n.01", "craft.n.01"),
        ("train.n.01", "craft.n.01"),
    }
