"""Several files side by side, and precision and recall at a threshold."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from reopt.metrics import at_threshold, draw_images, match
from reopt.metrics.curves import resampled_at
from tests.commands import call
from tests.scenes import random_scenes
from tests.synthetic import BROAD, broad, broad_map, pair, write_scenes


@given(seed=st.integers(0, 2**32))
def test_a_resample_equals_its_images_repeated(seed):
    truth, found = random_scenes(seed, images=12)
    draws = draw_images(truth.images, 3, seed)
    ours = resampled_at(match(truth, found), 0.4, draws)
    for column, times in enumerate(draws.T):
        chosen = np.repeat(np.arange(12), times)
        point = at_threshold(match(truth.take_images(chosen), found.take_images(chosen)), 0.4)
        np.testing.assert_allclose(
            [ours["precision"][column], ours["recall"][column]], [point.precision, point.recall]
        )


def test_copies_do_not_narrow_the_interval_of_precision():
    def width(images, **options):
        truth, found = (
            replace(each.take_images(images), images=reopt.Images.of(list(range(len(images)))))
            for each in pair()
        )
        result = reopt.evaluate(
            truth, replace(found, score=found.score**2), baseline=found, threshold=0.5, **options
        )
        assert result.change["precision"].low > 0 > result.change["recall"].high
        return result.change["precision"].high - result.change["precision"].low

    copies = np.tile(np.arange(80), 9)
    assert width(copies) == pytest.approx(width(np.arange(80)), rel=0.25)
    assert width(copies, groups="none") < 0.5 * width(copies)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("several")
    for detector in range(3):
        write_scenes(folder, 150, detector=detector)
    truth, found = reopt.read_pair(folder / "truth0.json", folder / "detections0.json")
    wide = broad(truth)
    content = json.loads((folder / "truth0.json").read_text())
    content["categories"] = [{"id": key, "name": name} for key, name in enumerate(BROAD, 1)]
    content["annotations"] = [
        {"image_id": wide.images.ids[image], "category_id": label + 1, "bbox": box}
        for image, label, box in zip(
            wide.image.tolist(), wide.label.tolist(), wide.xywh.tolist(), strict=True
        )
    ]
    (folder / "broad.json").write_text(json.dumps(content))
    reopt.write_translation(broad_map(), folder / "map.csv")
    translated = reopt.translate(found, broad_map(), onto=wide.labels)
    for name in ("translated.json", "translated.csv"):
        reopt.write_detections(translated, folder / name)
    return folder


def evaluate(folder, words, ok=True):
    return call("reopt", "evaluate", *words.split(), cwd=folder, ok=ok)


def test_each_of_several_files_gets_the_figures_that_it_gets_alone(folder):
    shared = "--baseline detections0.json --threshold 0.5"
    both = json.loads(
        evaluate(folder, f"truth0.json detections1.json detections2.json {shared} --json").stdout
    )
    printed = evaluate(folder, f"truth0.json detections1.json detections2.json {shared}").stdout
    assert max(map(len, printed.splitlines()[1:])) <= 80 and both["best"] in printed.splitlines()[0]
    for name in ("detections1.json", "detections2.json"):
        alone = json.loads(evaluate(folder, f"truth0.json {name} {shared} --json").stdout)
        assert both["files"][name] == alone and alone["threshold"] == 0.5
        for metric in ("AP", "precision", "recall"):
            assert reopt.metrics.with_interval(reopt.Change(**alone["change"][metric])) in printed
    assert both["files"][both["best"]]["metrics"]["AP"] == max(
        each["metrics"]["AP"] for each in both["files"].values()
    )


def test_without_a_baseline_each_file_has_a_row_and_the_suggestion_works(folder):
    done = evaluate(folder, "truth0.json detections1.json detections2.json")
    truth, found = reopt.read_pair(folder / "truth0.json", folder / "detections2.json")
    table = reopt.compare(truth, {"mine": found}).to_pandas()
    row = ["detections2.json", *(f"{100 * table.loc['mine', name]:.2f}" for name in ("AP", "AP50", "AR100"))]
    assert row in [line.split() for line in done.stdout.splitlines()]
    assert "cost most" in call(*done.stderr.splitlines()[1].split(), cwd=folder).stdout


@pytest.mark.parametrize(
    "words",
    [
        "detections0.json translated.json --labels truth0.json",
        "translated.json detections0.json --labels truth0.json",
        "detections0.json translated.json --labels truth0.json --labels broad.json",
        "detections0.json translated.csv --labels truth0.json",
    ],
)
def test_a_file_in_the_truths_classes_is_not_translated_again(folder, words):
    expected = reopt.evaluate(*reopt.read_pair(folder / "broad.json", folder / "translated.json")).metrics[
        "AP"
    ]
    result = json.loads(evaluate(folder, f"broad.json {words} --translate map.csv --json").stdout)
    assert [each["metrics"]["AP"] for each in result["files"].values()] == pytest.approx([expected] * 2)
    assert expected > 0.2


def test_a_stray_class_does_not_make_a_translated_file_pass_for_the_detectors(folder):
    rows = json.loads((folder / "translated.json").read_text())
    (folder / "stray.json").write_text(json.dumps([*rows, rows[0] | {"category_id": 9}]))
    words = "broad.json stray.json --labels truth0.json --translate map.csv --json"
    assert "id 9" in evaluate(folder, words, ok=False).stderr
    expected = json.loads(evaluate(folder, "broad.json translated.json --json").stdout)
    assert json.loads(evaluate(folder, f"{words} --ignore-unknown").stdout) == expected


def test_suggestions_keep_the_map_only_where_it_was_applied(folder):
    options = "--labels truth0.json --translate map.csv"
    assert (
        f"reopt run broad.json detections0.json {options}"
        in evaluate(folder, f"broad.json detections0.json {options}").stderr
    )
    said = evaluate(folder, f"broad.json translated.json {options}").stderr
    assert "map is not applied" in said and "reopt run broad.json translated.json -o out" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("broad.json detections0.json --translate map.csv", "--labels"),
        ("truth0.json detections0.json detections0.json", "given twice"),
        ("truth0.json detections0.json --threshold nan", "must be a score"),
        ("truth0.json detections0.json --labels coco --labels voc", "once for each"),
        ("truth0.json detections0.json detections1.json --report detections1.json", "replace the input"),
    ],
)
def test_mistakes_get_a_plain_message(folder, words, message):
    assert message in evaluate(folder, words, ok=False).stderr
