"""Choosing a label's sense, on a small synthetic WordNet."""

import json

import numpy as np
import pytest

from kgstore import NotFoundError
from kgstore.db.runs import View
from kgstore.knowledge.meaning import context
from kgstore.knowledge.meaning.senses import meanings
from kgstore.knowledge.meaning.taxonomy import Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label, read_vocabulary
from reopt import InputError
from tests.kgstore.samples import truth_file, value

BIRDS, MACHINES = ["crane", "heron", "stork"], ["crane", "bulldozer", "excavator"]


def meant(store, labels, mapping=None):
    labels = [Label(label) if isinstance(label, str) else label for label in labels]
    return meanings(Taxonomy(View.of(store.database)), labels, mapping)


@pytest.mark.parametrize(
    ("label", "sense"),
    [
        ("Domestic-Dogs", "dog.n.01"),
        ("bat (animal)", "bat.n.01"),
        ("bat_(baseball)", "bat.n.02"),
        ("crane (bird)", "crane.n.01"),
        ("crane (machine)", "crane.n.02"),
        ("Two black cats.", "cat.n.01"),
        (Label("bat", definition="a club used in baseball"), "bat.n.02"),
        (Label("bat", definition="an animal that flies at night"), "bat.n.01"),
        (Label("crane", broader=("bird",)), "crane.n.01"),
        (Label("crane", broader=("machine",)), "crane.n.02"),
        (Label("gizmo", synonyms=("lorry",)), "truck.n.01"),
        (Label("bat (animal)", synset="bat.n.03"), "bat.n.03"),
        (Label("gizmo", synset="couch.n.1"), "sofa.n.01"),
        (Label("cat", synset="no_such.n.01"), "cat.n.01"),
    ],
)
def test_what_a_label_says_of_itself_settles_its_sense(small, label, sense):
    assert meant(small, [label])[0].sense.name == sense


def test_a_word_that_wordnet_lacks_has_no_sense_and_a_compound_is_a_kind(small):
    unknown, compound, plain = meant(small, ["gizmo", "guide dog", "dog"])
    assert (unknown.sense, compound.doubt, plain.doubt) == (None, "a kind of dog.n.01 (100%)", "")


def test_the_map_wins_over_the_vocabulary_and_an_unknown_sense_in_it_is_refused(small):
    (meaning,) = meant(small, [Label("Bat", synset="bat.n.01")], {"bat": "bat.n.02"})
    assert (meaning.sense.name, meaning.stated) == ("bat.n.02", True)
    with pytest.raises(NotFoundError, match=r"'bat' the sense 'bat\.n\.09', which WordNet 3\.0 lacks"):
        meant(small, ["bat"], {"bat": "bat.n.09"})


def test_the_other_labels_settle_it_in_any_order(small):
    for labels, sense in ((BIRDS, "crane.n.01"), (MACHINES, "crane.n.02")):
        first, last = meant(small, labels)[0], meant(small, labels[::-1])[-1]
        assert (first.sense.name, first.doubt) == (sense, "")
        assert list(first.chances.values()) == pytest.approx(list(last.chances.values()))
    assert value(small, "CALL gds.graph.list() YIELD graphName RETURN count(*)") == 0


def test_the_walk_favours_the_sense_near_the_others_and_a_label_never_votes_for_itself(small):
    crane, heron = meant(small, ["crane", "heron"])
    bird, machine = sorted(crane.chances, key=lambda sense: sense.name)
    walks = [
        [each["walk"] for each in context.context_evidence(small.database, [own, heron.chances])[0]]
        for own in ({bird: 0.9, machine: 0.1}, {bird: 0.1, machine: 0.9})
    ]
    assert walks[0][0] > walks[0][1]
    assert walks[0] == pytest.approx(walks[1])


@pytest.mark.parametrize("walk", [context._in_gds, context._in_this_process])
def test_the_walk_is_the_sum_of_the_first_powers_of_the_transition_matrix(small, walk):
    rng, nodes, sources = np.random.default_rng(0), 30, np.arange(27, 30)
    weights = rng.random((nodes, nodes)) * (rng.random((nodes, nodes)) < 0.15)
    weights[np.arange(nodes), rng.integers(0, 27, nodes)] = 1
    weights[:, sources] = 0
    step = 0.8 * weights / weights.sum(axis=1, keepdims=True)
    expected = 0.2 * sum(np.linalg.matrix_power(step, power) for power in range(1, 6))
    starts, ends = np.nonzero(weights)
    found = walk(small.database, starts, ends, weights[starts, ends], sources, 20)
    np.testing.assert_allclose(found, expected[sources, :20], rtol=1e-5, atol=1e-9)


def test_a_vocabulary_has_all_that_its_file_says(tmp_path):
    bat = {
        "id": 4,
        "name": "bat",
        "synset": "bat.n.01",
        "synonyms": ["bat", "chiropteran"],
        "def": "it flies",
    }
    categories = [bat, {"id": 9, "name": "car", "supercategory": "vehicle", "synset": None, "synonyms": 3}]
    for content in (categories, {"categories": categories}):
        (tmp_path / "labels.json").write_text(json.dumps(content))
        assert read_vocabulary(tmp_path / "labels.json") == [
            Label("bat", 4, "bat.n.01", ("chiropteran",), "it flies"),
            Label("car", 9, broader=("vehicle",)),
        ]


def test_a_vocabulary_is_taken_from_boxes_that_have_names(tmp_path):
    truth = truth_file(tmp_path / "truth.json", [["cat", "dog"]])
    assert read_vocabulary(truth) == [Label("cat", 1), Label("dog", 2)]
    box = {"image_id": 1, "bbox": [1, 1, 5, 5], "score": 0.5}
    (tmp_path / "found.json").write_text(json.dumps([box | {"category_name": "a red car"}]))
    assert read_vocabulary(tmp_path / "found.json") == [Label("a red car")]
    (tmp_path / "found.json").write_text(json.dumps([box | {"category_id": 3}]))
    with pytest.raises(InputError, match="numbers for its classes, but no names"):
        read_vocabulary(tmp_path / "found.json")
