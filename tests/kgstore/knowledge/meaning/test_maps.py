"""`translate` and `kinds_of`, on a small synthetic WordNet."""

import json
import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reopt
from kgstore import ForeignDataError, NotFoundError
from kgstore.db.runs import View
from kgstore.knowledge.meaning.maps import kinds_of
from kgstore.knowledge.meaning.vocabulary import Label
from tests.kgstore.samples import value
from tests.kgstore.small_wordnet import senses


def pairs(translation):
    return [entry[:2] for entry in translation.entries]


def paths(translation):
    return [entry.path for entry in translation.entries if entry.target]


def test_each_way_to_a_label_shows_its_path(small, caplog):
    caplog.set_level(logging.INFO)
    source = ["Dog", "beagle", "automobile", "dump trucks", "hot dog", "gizmo", "Mayflower"]
    found = small.translate(source, reopt.Labels(("dog", "car", "vehicle", "sofa"), (7, 8, 9, 10)))
    assert found.entries == (
        ("Dog", "dog", 7, "same name", "Dog = dog"),
        ("beagle", "dog", 7, "kind", "beagle > hound > dog"),
        ("automobile", "car", 8, "same sense", "automobile = car"),
        (
            "dump trucks",
            "vehicle",
            9,
            "kind, by its main word",
            "dump trucks > truck > wheeled vehicle > vehicle",
        ),
        ("hot dog", "", None, "no counterpart", ""),
        ("gizmo", "", None, "no counterpart", ""),
        ("Mayflower", "vehicle", 9, "kind", "Mayflower > ship > vehicle"),
    )
    assert "dropped: hot dog, gizmo" in caplog.text
    assert "Nothing leads to 1 wanted label: sofa" in caplog.text


def ancestors():
    """For each word with one sense, those of that sense and of all above it."""
    rows, above = senses(), {}
    for name, _, _, ends, _ in rows:
        parents = [end for symbol, end in ends if symbol != "#p" and end != "container.n.01"]
        above[name] = {name}.union(*(above[parent] for parent in parents))
    words = {
        name: next(iter(its)) for name, its, *_ in rows if not name.startswith(("bat.", "crane.", "jack."))
    }
    return {word: {words[each] for each in above[name]} for name, word in words.items()}


ABOVE = ancestors()
SOME_WORDS = st.lists(st.sampled_from(sorted(ABOVE)), min_size=1, max_size=8, unique=True)


@settings(max_examples=15)
@given(source=SOME_WORDS, target=SOME_WORDS)
def test_a_label_leads_to_all_that_is_above_it_or_to_the_nearest(small, source, target):
    target = list(dict.fromkeys([*target, "entity"]))
    every = {(word, broad) for word in source for broad in ABOVE[word] & {*target}}
    nearest = {
        (word, broad)
        for word, broad in every
        if not any(broad in ABOVE[other] for same, other in every if same == word and other != broad)
    }
    assert set(pairs(small.translate(source, target, nested=True))) == every
    assert set(pairs(small.translate(source, target))) == nearest


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("dog", "beagle"),
        ("wheel", "vehicle"),
        ("car", "container"),
        ("toy car", "vehicle"),
        ("dog", "dog (toy)"),
        ("no truck", "truck"),
        ("bat (baseball)", "animal"),
        ("bat (baseball)", "bat (animal)"),
    ],
)
def test_what_is_no_kind_leads_nowhere(small, source, target):
    assert pairs(small.translate([source, "sofa"], [target, "couch"])) == [(source, ""), ("sofa", "couch")]


@pytest.mark.parametrize("both", ["cat/dog", "Cats & Dogs", "dog or cat", "Cats, dogs and ships", "cat,dog"])
def test_a_label_that_lists_things_takes_each(small, both):
    found = small.translate(["beagle", "cat", "heron", "black and white cat"], [both])
    assert [entry.target for entry in found.entries] == [both, both, "", both]


def test_labels_that_differ_by_more_than_sense_are_narrower(small):
    found = small.translate(["car", "car (red)", "truck"], ["car (red)", "car (green)", "vehicle"])
    assert pairs(found) == [("car", "vehicle"), ("car (red)", "car (red)"), ("truck", "vehicle")]


def test_other_words_for_a_kind(small, tell):
    tell("dog,is a kind of,pet", "cat,subclass_of,pet")
    assert pairs(small.translate(["beagle", "cat"], ["pet"])) == [("beagle", "pet"), ("cat", "pet")]


def test_a_map_that_would_be_empty_is_refused(small):
    with pytest.raises(NotFoundError, match="detector's labels go first"):
        small.translate(["animal"], ["dog", "cat"])


def test_an_unsure_label_is_left_out_until_its_sense_is_named(small, caplog):
    found = small.translate(["jack", "gizmo"], ["truck", "machine", "gizmo"]).entries[0]
    assert (found.target, found.how) == ("", "unsure")
    assert found.path == "perhaps jack > fire truck > truck; perhaps jack > excavator > machine"
    assert "--map" in caplog.text
    for sense, target in (("jack.n.01", "truck"), ("jack.n.02", "machine")):
        assert pairs(small.translate(["jack"], ["truck", "machine"], {"jack": sense})) == [("jack", target)]


def test_a_files_supercategory_is_a_kind(small, tmp_path):
    categories = [{"id": 1, "name": "tuk-tuk", "supercategory": "Vehicle"}, {"id": 2, "name": "gizmo"}]
    (tmp_path / "labels.json").write_text(json.dumps({"categories": categories}))
    assert paths(small.translate(tmp_path / "labels.json", ["vehicle"])) == ["tuk-tuk > vehicle"]


def test_own_kinds_and_synonyms_join_wordnets(small, tell):
    tell("reach truck,IsA,forklift", "VNA,IsA,reach truck", "forklift,Synonym,stapler", "pup,Synonym,dog")
    assert paths(small.translate(["VNA", "reach truck", "stapler", "beagle"], ["vehicle", "pup"])) == [
        "VNA > reach truck > forklift > wheeled vehicle > vehicle",
        "reach truck > forklift > wheeled vehicle > vehicle",
        "stapler = forklift > wheeled vehicle > vehicle",
        "beagle > hound > dog = pup",
    ]


def test_an_own_kind_wins_over_the_guess_from_a_main_word(small, tell):
    assert pairs(small.translate(["reach truck"], ["truck", "forklift"])) == [("reach truck", "truck")]
    tell("reach truck,IsA,forklift")
    assert pairs(small.translate(["reach truck"], ["truck", "forklift"])) == [("reach truck", "forklift")]


def test_an_own_class_takes_wordnets_kinds_and_a_denial_takes_some_out(small, tell):
    tell("dog,IsA,pet", "cat,IsA,pet", "hound,NotIsA,pet")
    assert pairs(small.translate(["domestic dog", "cat", "beagle", "heron"], ["pet"])) == [
        ("domestic dog", "pet"),
        ("cat", "pet"),
        ("beagle", ""),
        ("heron", ""),
    ]


def test_a_cycle_in_own_kinds_is_named_and_one_of_synonyms_is_none(small, tell):
    tell("a1,IsA,b1", "b1,IsA,c1", "c1,IsA,a1", "x1,Synonym,y1", "y1,Synonym,x1")
    for ask in (lambda: small.translate(["a1"], ["c1"]), lambda: small.prompts(["c1"])):
        with pytest.raises(ForeignDataError, match=r"cycle: (\w1) > \w1 > \w1 > \1\. Remove one"):
            ask()
    assert paths(small.translate(["x1"], ["y1"])) == ["x1 = y1"]


def test_a_long_chain_of_own_kinds_is_followed(small, tell):
    tell(*(f"k{at},IsA,k{at + 1}" for at in range(1500)))
    assert paths(small.translate(["k0"], ["k1500"]))[0].count(">") == 1500


def test_labels_stay_text(small, tell, tmp_path):
    names = ["=1+1", "x'}) DETACH DELETE n //", 'a "b", c', "$run {{weight}}", "007", "null", "café 猫"]
    tell("007,IsA,car")
    nodes = value(small, "RETURN COUNT { () }")
    found = small.translate([*names, "car"], names)
    assert pairs(found) == [*zip(names, names, strict=True), ("car", "")]
    assert value(small, "RETURN COUNT { () }") == nodes
    reopt.write_translation(found, tmp_path / "map.csv")
    assert reopt.read_translation(tmp_path / "map.csv").entries == found.entries
    assert "\n=" not in (tmp_path / "map.csv").read_text("utf-8")


def test_kinds_of_gives_every_concept_above_a_label(small, tell):
    tell("reach truck,IsA,forklift")
    labels = list(map(Label, ["reach truck", "Beagle", "gizmo", "sofa"]))
    found = kinds_of(View.of(small.database), labels, ["vehicle", "forklift", "beagle", "animal", "gizmo"])
    assert [entry[:2] for entry in found] == [
        ("reach truck", "vehicle"),
        ("reach truck", "forklift"),
        ("Beagle", "beagle"),
        ("Beagle", "animal"),
        ("gizmo", "gizmo"),
    ]
