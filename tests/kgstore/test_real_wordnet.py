"""WordNet 3.0 as it is downloaded, against its published counts, LVIS's synsets and everyday words."""

import json

import pytest

import kgstore
import reopt
from kgstore.db.runs import View
from kgstore.knowledge.meaning.senses import meanings
from kgstore.knowledge.meaning.taxonomy import Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label
from tests.kgstore.samples import value

LVIS = "formats/vocabularies/lvis_v1_train_cat_info.json"


@pytest.fixture(scope="module")
def wordnet():
    """A store of its own, since emptying the shared one would take as long as starting this."""
    with kgstore.temporary_store(small=True) as store:
        store.import_wordnet()
        yield store


def senses_of(store, names):
    found = meanings(Taxonomy(View.of(store.database)), list(map(Label, names)))
    return {meaning.label.name: meaning.sense and meaning.sense.name for meaning in found}


def by_target(translation):
    entries = translation.entries
    return {
        entry.target: {each.source for each in entries if each.target == entry.target} for entry in entries
    }


def test_it_has_the_published_numbers_of_senses_and_words(wordnet):
    """Those of the manual page wnstats(7). It does not count `Earth` beside `earth` in one sense."""
    assert value(wordnet, "MATCH (s:Sense) RETURN count(DISTINCT s.name)") == 82_115
    words = value(wordnet, "MATCH (s:Sense) RETURN collect(s.words)")
    pairs = [word for its in words for word in set(map(str.lower, its))]
    assert (len(pairs), len(set(pairs))) == (146_312, 117_798)
    roots = "MATCH (s:Sense) WHERE NOT (s)-[:KIND_OF|INSTANCE_OF]->() RETURN s.name"
    assert value(wordnet, roots) == "entity.n.01"


def test_lvis_gets_its_synsets_from_its_names_alone(wordnet, data):
    right = {each["name"]: each["synset"] for each in json.loads((data / LVIS).read_text())}
    stored = set(
        value(wordnet, "MATCH (s:Sense) WHERE s.name IN $all RETURN collect(s.name)", all=[*right.values()])
    )
    assert set(right.values()) - stored == {"stop_sign.n.01"}  # LVIS made that one up.
    assert len(senses_of(wordnet, right).items() & right.items()) / len(right) > 0.9


def test_a_word_takes_its_sense_from_its_company(wordnet):
    cocos = senses_of(wordnet, reopt.read_labels("coco").names)
    assert [cocos[name] for name in ("mouse", "kite", "tie", "tv", "remote", "orange")] == [
        *("mouse.n.04", "kite.n.03", "necktie.n.01"),
        *("television_receiver.n.01", "remote_control.n.01", "orange.n.01"),
    ]
    wild = senses_of(wordnet, ["mouse", "kite", "crane", "lynx", "stork", "vole", "weasel"])
    assert [wild[name] for name in ("mouse", "kite", "crane")] == ["mouse.n.01", "kite.n.04", "crane.n.05"]


def test_two_labels_of_one_word_get_the_senses_of_their_qualifiers(wordnet):
    for twins in (
        {"mouse (animal)": "mouse.n.01", "mouse (computer)": "mouse.n.04"},
        {"crane (machine)": "crane.n.04", "crane (bird)": "crane.n.05"},
        {"bow (ribbon)": "bow.n.08", "bow (weapon)": "bow.n.04"},
        {"temple (head)": "temple.n.02", "temple (worship)": "temple.n.01"},
    ):
        found = wordnet.labels([*twins, "table"])
        assert {row["label"]: row["sense"] for row in found if row["label"] in twins} == twins


def test_cocos_classes_fall_into_broad_ones(wordnet):
    names = reopt.read_labels("coco").names
    found = by_target(wordnet.translate("coco", ["vehicle", "animal", "food", "container"]))
    assert found["vehicle"] == {*names[1:9], "skateboard"}
    assert found["animal"] == set(names[14:24])
    assert found["food"] == set(names[46:56])
    assert found["container"] == {
        "bottle",
        "wine glass",
        "cup",
        "bowl",
        "vase",
        "backpack",
        "handbag",
        "suitcase",
    }


def test_compounds_join_by_their_parts(wordnet):
    source = ["stop sign", "tennis ball", "meatball", "tennis racket", "hot dog", "dining table"]
    found = by_target(wordnet.translate(source, ["sign", "sports ball", "sports equipment", "dog", "table"]))
    assert found == {
        "sign": {"stop sign"},
        "sports ball": {"tennis ball"},
        "sports equipment": {"tennis racket"},
        "table": {"dining table"},
        "": {"meatball", "hot dog"},
    }


def test_prompts_have_the_familiar_kinds_and_none_that_mislead(wordnet):
    found = by_target(wordnet.prompts(["vehicle", "animal", "bird"], 300))
    assert {"car", "bus", "truck", "bicycle", "train"} <= found["vehicle"]
    assert {"dog", "cat", "horse", "elephant"} <= found["animal"]
    assert "duck" in found["bird"] - found["animal"]
    misleading = {"electric", "amphibian", "bat", "mouse", "crane", "kite", "human being", "young", "male"}
    assert misleading & set().union(*found.values()) == set()


def test_translated_detections_score_higher_than_by_equal_names(wordnet, data):
    truth = reopt.read_truth(data / "coco/owlvit-truth.json.gz")
    found = reopt.read_detections(data / "coco/owlvit-lvis.json.gz", data / LVIS)
    translated = reopt.translate(found, wordnet.translate(data / LVIS, "coco"))
    assert reopt.evaluate(truth, translated, groups="none").metrics["AP"] > 0.265  # Equal names give 0.207.


def test_no_prompt_says_what_kind_of_person_someone_is(wordnet):
    assert wordnet.prompts(["Person", "worker"]).sources == ("Person", "someone", "worker")
