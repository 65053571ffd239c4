"""`prompts`, on a small synthetic WordNet."""

import pytest

import reopt


def words(store, labels, **options):
    entries = store.prompts(labels, **options).entries
    return {label: [entry.source for entry in entries if entry.target == label] for label in labels}


def test_a_label_has_its_name_and_then_its_best_known_kinds(small):
    found = small.prompts(reopt.Labels(("animal",), (5,)), limit=2)
    assert found.entries == (
        ("animal", "animal", 5, "same name", ""),
        ("bird", "animal", 5, "kind", "bird > animal"),
    )


def test_words_that_would_mislead_or_add_nothing_are_left_out(small):
    found = words(small, ["animal", "vehicle", "container"])
    assert set(found["animal"]) == {
        "animal",
        "beast",
        "dog",
        "hound",
        "beagle",
        "cat",
        "bird",
        "heron",
    }
    assert set(found["vehicle"]) == {
        "vehicle",
        "wheeled vehicle",
        "car",
        "auto",
        "truck",
        "lorry",
        "forklift",
        "ship",
    }
    assert found["container"] == ["container"]


def test_a_word_goes_to_the_nearest_label_alone(small, caplog):
    caplog.set_level("INFO")
    found = words(small, ["animal", "bird", "Dog", "gizmo"])
    assert {label: set(its) - {label} for label, its in found.items()} == {
        "animal": {"cat", "beast"},
        "bird": {"heron"},
        "Dog": {"domestic dog", "hound", "beagle"},
        "gizmo": set(),
    }
    assert "No other word is known for 1 label: gizmo" in caplog.text


def test_own_kinds_come_first_and_denied_ones_not_at_all(small, tell):
    tell("reach truck,IsA,forklift", "ship,NotIsA,vehicle")
    found = words(small, ["vehicle"])["vehicle"]
    assert "reach truck" in found[:3]
    assert "ship" not in found


def test_the_map_says_which_sense_to_ask_for(small):
    assert words(small, ["gizmo"], mapping={"gizmo": "hound.n.01"}) == {"gizmo": ["gizmo", "hound", "beagle"]}


def test_a_limit_below_one_is_refused(small):
    with pytest.raises(reopt.SettingError, match="limit"):
        small.prompts(["animal"], limit=0)
