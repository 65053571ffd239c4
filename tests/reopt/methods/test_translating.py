import json
import logging

import numpy as np
import pytest

import reopt
from reopt import InputError, Labels, Translation
from tests.commands import run
from tests.scenes import detections_of
from tests.synthetic import ap, broad, broad_map, fresh, pair, write_scenes

HERE, NEAR, THERE = [0, 0, 10, 10], [1, 0, 10, 10], [50, 50, 10, 10]
MAP = Translation(
    [("bus", "vehicle", 7), ("truck", "vehicle", 7), ("dog", "animal", 3), ("dog", "pet", 5), ("kite", "")]
)


def found(*rows):
    names = sorted({name for name, _, _ in rows})
    return detections_of([(0, names.index(name), box, score) for name, box, score in rows], 2, names)


def rows(detections):
    return list(zip(detections.names, detections.score.tolist(), detections.row.tolist(), strict=True))


def test_rows_on_one_object_merge_and_a_label_may_lead_to_several(caplog):
    caplog.set_level(logging.INFO)
    given = found(
        ("bus", HERE, 0.4), ("truck", NEAR, 0.9), ("bus", THERE, 0.3), ("dog", HERE, 0.5), ("kite", HERE, 1)
    )
    result = reopt.translate(given, MAP)
    assert rows(result) == [("vehicle", 0.9, 1), ("vehicle", 0.3, 2), ("animal", 0.5, 3), ("pet", 0.5, 3)]
    assert result.labels == Labels(("animal", "pet", "vehicle"), (3, 5, 7))
    assert "dropped 1 box of 1 label (kite)" in caplog.text


def test_what_one_label_told_apart_stays_apart():
    assert len(reopt.translate(found(("bus", HERE, 0.4), ("bus", NEAR, 0.9)), MAP)) == 2


def test_free_text_finds_its_label_and_an_unknown_one_is_an_error():
    given = found(("Two red Buses.", HERE, 1), ("a Vehicle", THERE, 1), ("hot dog", HERE, 1))
    with pytest.raises(InputError, match=r"1 box of 1 label \(hot dog\) that the map lacks"):
        reopt.translate(given, MAP)
    assert reopt.translate(given, MAP, ignore_unknown=True).names == ["vehicle", "vehicle"]


def test_a_map_reads_back_with_labels_that_stay_text(tmp_path):
    odd = Translation(
        [("=1+1", "a,b", 4, "kind", "x > y"), ("nan", "1", 2, "", ""), ("o'clock", "", None, "", "")]
    )
    reopt.write_translation(odd, tmp_path / "map.csv")
    assert reopt.read_translation(tmp_path / "map.csv").entries == odd.entries
    (tmp_path / "typed.csv").write_text("My map\n\nTo ; FROM\nvehicle;bus\n")
    assert reopt.read_translation(tmp_path / "typed.csv").targets.names == ("vehicle",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,into\na,b", "no column `to`"),
        ("a,b\nc,d", "no column `from`"),
        ("from,to\n,b", "line 2: `from` is empty"),
        ("from,to\na,", "leads to no label"),
        ("from,to,to_id\na,b,x", "line 2: `to_id` is 'x'"),
        ("from,to,to_id\na,b,1\nc,b,2", "gives 'b' the ids 1 and 2"),
        ("from,to,to_id\na,b,1\nc,d,1", "gives 'b' and 'd' the id 1"),
        ("from,to,to_id\na,b,1\nc,d,", "none for 'd'"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, message):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(InputError, match=f"map.csv.*{message}"):
        reopt.read_translation(tmp_path / "map.csv")


def test_a_fit_learns_to_distrust_a_wrong_row_and_remembers_its_map():
    (truth, given), (other, new), wrong = pair(), fresh(), broad_map(oven="vehicle")
    result = reopt.fit(broad(truth), given, translate=wrong, analyse=True)
    better = result.model.rescore(new)
    assert result.detector.name == "the map as it is"
    assert ap(broad(other), better) > ap(broad(other), reopt.translate(new, broad_map()))
    was = np.array(new.names)[better.row]
    assert better.score[was == "oven"].max() < np.median(better.score[was == "bus"])
    steps = {step.outcome.name: step.outcome.metrics["AP"] for step in result.steps}
    assert steps["+ map"] > max(steps["equal names, learned"], steps["+ shuffled map"]) + 0.2
    with pytest.raises(InputError, match="leads to 1 label that the truth lacks: oven"):
        reopt.fit(broad(truth), given, translate=broad_map(oven="oven"))


def test_a_map_that_adds_nothing_to_equal_names_is_not_kept():
    truth, given = pair()
    useless = Translation(
        [(name, name) for name in truth.labels.names] + [("person", "bus"), ("cup", "sofa")]
    )
    result = reopt.fit(truth, given, translate=useless)
    better = result.model.rescore(fresh()[1])
    assert better.names == fresh()[1].names
    assert any(note.startswith("The map did not help") for note in result.notes)


def test_the_command_translates_records_and_keeps_their_other_keys(tmp_path):
    truth, path = write_scenes(tmp_path, 20)
    records = [record | {"n": at} for at, record in enumerate(json.loads(path.read_text()))]
    path.write_text(json.dumps(records))
    numbered = Translation(
        [
            entry._replace(target_id=len(entry.target) * 10 + ord(entry.target[0]) if entry.target else None)
            for entry in broad_map().entries
        ]
    )
    reopt.write_translation(numbered, tmp_path / "map.csv")
    assert reopt.read_labels(tmp_path / "map.csv") == numbered.targets
    arguments = ["rescore", path, "--translate", "map.csv", "-o", "out.json"]
    assert "--labels" in run("reopt", *arguments, ok=False, cwd=tmp_path).stderr
    said = run("reopt", *arguments, "--labels", truth, cwd=tmp_path).stderr
    assert "reopt evaluate TRUTH out.json --labels map.csv" in said
    written = json.loads((tmp_path / "out.json").read_text())
    assert {row["category_id"] for row in written} == set(numbered.targets.ids)
    assert all(row | {"category_id": 0} == records[row["n"]] | {"category_id": 0} for row in written)


@pytest.mark.parametrize("ignore_unknown", [False, True])
def test_a_list_that_counts_from_another_start_is_refused_by_maps_and_rules(tmp_path, ignore_unknown):
    truth, path = write_scenes(tmp_path, 40)
    given = reopt.read_detections(path, Labels.of(reopt.read_labels(truth).names))
    with pytest.raises(InputError, match="off by one"):
        reopt.translate(given, broad_map(), ignore_unknown)
    with pytest.raises(InputError, match="off by one"):
        reopt.apply_rules(given, reopt.Rules([reopt.Rule("cup", "needs", "person")]), ignore_unknown)
