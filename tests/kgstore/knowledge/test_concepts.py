"""Which concept a label means."""

import pytest

from kgstore import MissingLabelsError
from tests.kgstore.samples import facts_file


def test_how_labels_find_their_concepts(store, tmp_path):
    cases = {
        "Dining-Table": ("dining_table", "same name"),
        "glasses": ("glasses", "same name"),
        "diningtable": ("dining_table", "known spelling"),
        "tvmonitor": ("tv", "known spelling"),
        "hair drier": ("hair_dryer", "known spelling"),
        "Bat (Animal)": ("bat", "without its qualifier"),
        "bat_(baseball)": ("baseball_bat", "with its qualifier"),
        "Cabinet/shelf": ("shelf", "one of its alternatives"),
        "Cutting/chopping Board": ("cutting_board", "one of its alternatives"),
        "cutting": ("cutting", "same name"),
        "Street Lights": ("street_light", "singular"),
        "Café": ("cafe", "other punctuation"),
        "tooth brush": ("toothbrush", "as one word"),
        "tv": ("glass", "map"),
    }
    concepts = [concept for concept, _ in cases.values()]
    store.import_edges(
        facts_file(tmp_path / "own.csv", [(name, "IsA", "thing", 1) for name in concepts]), "own"
    )
    assert {
        row["label"]: (row["concept"], row["how"]) for row in store.labels(list(cases), {"TV": "Glass"})
    } == cases


def test_a_label_left_over_gets_suggestions_and_is_never_guessed(house):
    table = house.labels(["kitchn", "iktchen", "coffee cup", "zzz", "cat", "dgo"], {"cat": "animl"})
    assert [row["concept"] for row in table] == [None] * 6
    assert [row["suggestions"] for row in table] == ["kitchen", "kitchen", "cup", "", "animal", "dog"]
    with pytest.raises(MissingLabelsError, match=r"kitchn \(perhaps kitchen\)"):
        house.export_s("conceptnet", ["cat", "kitchn"])
    with pytest.raises(MissingLabelsError, match=r"cat \(mapped to zzz\)"):
        house.export_s("conceptnet", ["cat"], mapping={"cat": "zzz"})
    s = house.export_s("conceptnet", ["Cat", "kitchn", "cats"], allow_missing=True)
    assert s.values[1].tolist() == [0, 0, 0]
    assert s.values[0, 2] == s.values[0, 0] > 0
