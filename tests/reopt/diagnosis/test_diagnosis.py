import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from reopt.methods.working_point import WorkingPoint
from tests.commands import call
from tests.scenes import detections_of, random_scenes, truth_of
from tests.synthetic import ap, broad, broad_map, fitted, fresh, fused, pair, two_detectors, write_scenes

BOX, TINY = [0, 0, 100, 100], [0, 0, 9, 9]


@given(
    seed=st.integers(0, 2**32),
    images=st.sampled_from([1, 3, 60]),
    protocol=st.sampled_from(["coco", "voc07"]),
)
def test_any_scenes_give_plain_json_and_advice_on_the_costliest_kinds(seed, images, protocol):
    pair = random_scenes(seed, images)
    result = json.loads(json.dumps(reopt.diagnose(*pair, protocol=protocol).to_dict(), allow_nan=False))
    assert result["metrics"]["AP"] == pytest.approx(reopt.evaluate(*pair, protocol=protocol).metrics["AP"])
    costs = sorted((lost for lost in result["lost"].values() if lost and lost > 5e-5), reverse=True)[:3]
    assert [sentence.split(" cost ")[1].split()[0] for sentence in result["advice"]] == [
        f"{100 * lost:.2f}" for lost in costs
    ]


@pytest.mark.parametrize(
    ("missed", "scores", "cure"),
    [
        ((0, BOX), (0.3, 0.9), "lower threshold"),
        ((0, TINY), (0.01, 0.9), "higher resolution"),
        ((1, BOX), (0.3, 0.9), "never gives, such as class 1"),
        ((0, BOX), (1, 1), "train on more pictures"),
    ],
)
def test_the_advice_on_missed_objects_follows_their_cause(missed, scores, cure):
    truth = truth_of([(0, 0, BOX), (1, 0, BOX), (2, *missed)], 3)
    found = detections_of([(image, 0, BOX, score) for image, score in enumerate(scores)], 3)
    (advice,) = reopt.diagnose(truth, found).advice
    assert advice.startswith("Missed objects") and cure in advice


def test_without_any_detection_all_is_lost_to_missed_objects():
    result = reopt.diagnose(truth_of([(0, 0, BOX)]), detections_of([]))
    assert result.lost["missed"] == 1 and "no detection at all" in result.advice[0]


def test_following_the_advice_on_the_cap_finds_everything():
    rows = [(0, 0, [200 * at, 0, 100, 100]) for at in range(150)]
    pair = truth_of(rows), detections_of([(*row, 0.5) for row in rows])
    assert "higher --max-dets" in reopt.diagnose(*pair).advice[0]
    assert reopt.diagnose(*pair, max_dets=300).advice == []


def test_with_a_model_the_fits_own_images_get_their_held_out_figures():
    result = reopt.diagnose(*pair(), fitted().model)
    assert result.before.lost == reopt.diagnose(*pair()).lost
    assert result.metrics["AP"] == pytest.approx(fitted().kept.metrics["AP"], abs=1e-4)
    assert result.lost["background"] < result.before.lost["background"]
    assert list(result.to_pandas()) == ["before", "after"] and "with the model" in result._repr_html_()


def test_a_models_thresholds_do_not_count_as_missed_objects():
    model = fitted().model
    cutting = replace(model, working_point=WorkingPoint(thresholds=np.full(len(model.labels), 0.8)))
    assert reopt.diagnose(*fresh(), cutting).lost == reopt.diagnose(*fresh(), model).lost


def test_objects_that_a_models_cut_loses_are_blamed_on_the_cut():
    assert "without --top" in reopt.diagnose(*fresh(), replace(fitted().model, top=2), check=False).advice[0]


def test_a_fusion_is_set_against_the_best_detector_alone():
    truth, outputs = two_detectors(200, seed=5)
    result = reopt.diagnose(truth, outputs, fused().model)
    assert result.before.metrics["AP"] == pytest.approx(max(ap(truth, each) for each in outputs), abs=0.002)
    assert result.metrics["AP"] > result.before.metrics["AP"] and "--move-boxes" not in " ".join(
        result.advice
    )
    with pytest.raises(reopt.SettingError, match="`model` that fuses"):
        reopt.diagnose(truth, outputs)


def test_a_model_with_a_map_is_set_against_the_map_as_it_is():
    truth, found = pair(150)
    model = reopt.fit(broad(truth), found, translate=broad_map(), guard=False).model
    translated = reopt.translate(found, broad_map(), onto=broad(truth).labels)
    assert (
        reopt.diagnose(broad(truth), found, model).before.lost
        == reopt.diagnose(broad(truth), translated).lost
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_scenes(folder := tmp_path_factory.mktemp("diagnose"))
    fitted().model.save(folder / "model.json")
    return folder


def diagnose(folder, words, ok=True):
    return call("reopt", "diagnose", "truth0.json", "detections0.json", *words.split(), cwd=folder, ok=ok)


def test_the_command_leads_with_the_verdict_and_writes_what_was_asked_for(folder):
    expected = reopt.diagnose(*pair(), fitted().model, threshold=0.3)
    done = diagnose(folder, "--model model.json --threshold 0.3 --mistakes m.csv --report r.html")
    lines = done.stdout.splitlines()
    assert lines[0] == expected.verdict and max(map(len, lines[4:])) <= 80
    assert ["place", *(f"{100 * each.lost['place']:.2f}" for each in (expected.before, expected))] in [
        line.split()[:3] for line in lines
    ]
    assert len((folder / "m.csv").read_text().splitlines()) == 1 + len(expected.label_mistakes)
    assert "What still goes wrong" in (folder / "r.html").read_text("utf-8")
    assert (
        json.loads(diagnose(folder, "--model model.json --threshold 0.3 --json").stdout) == expected.to_dict()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("truth0.json", "reopt evaluate"),
        ("--mistakes truth0.json", "replace the input"),
        ("--model model.json --report model.json", "replace the input"),
        ("--mistakes x --report x", "a name of its own"),
        ("--threshold inf", "must be a score"),
    ],
)
def test_mistakes_get_a_plain_message(folder, words, message):
    assert message in diagnose(folder, words, ok=False).stderr
