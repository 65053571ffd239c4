import json

import pytest

import reopt
from tests.commands import run
from tests.synthetic import frequency, write_scenes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit é")
    write_scenes(folder)
    reopt.write_similarity(frequency(), folder / "S.csv")
    return folder


@pytest.fixture(scope="module")
def fit(folder):
    arguments = ["truth0.json", "detections0.json", "--s", "S.csv", "--threshold", 0.3, "-o", "model.json"]
    return run("reopt", "fit", *arguments, cwd=folder)


def test_fit_suggests_a_command_for_new_detections_that_works(folder, fit):
    assert "Use the learned model: it raised AP" in fit.stdout
    assert "Score ≥ 0.3" in fit.stdout
    assert "did not train on" in fit.stdout
    truth, new = write_scenes(folder, seed=7)
    suggested = fit.stderr.rpartition("on new detections: ")[2]
    done = run(
        *suggested.replace("NEW_DETECTIONS", new.name).replace("NEW_IMAGES", truth.name).split(), cwd=folder
    )
    before, after = (json.loads(path.read_text()) for path in (new, folder / "better.json"))
    assert [row | {"score": 0} for row in after] == [row | {"score": 0} for row in before]
    done = run(
        *done.stderr.rpartition("labelled: ")[2].replace("TRUTH", truth.name).split(), "--json", cwd=folder
    )
    assert json.loads(done.stdout)["change"]["AP"]["low"] > 0.03


def test_explain(folder, fit):
    arguments = [
        "explain",
        "detections0.json",
        "--model",
        "model.json",
        "--images",
        "truth0.json",
        "--image",
        3,
    ]
    rows, text = (
        json.loads(run("reopt", *arguments, "--json", cwd=folder).stdout),
        run("reopt", *arguments, "--limit", 99, cwd=folder).stdout,
    )
    records = json.loads((folder / "detections0.json").read_text())
    assert [row["row"] for row in rows] == [
        at for at, record in enumerate(records) if record["image_id"] == 3
    ]
    assert all(reason in text for row in rows for reason in row["reasons"])


def test_rescore_passes_every_setting_to_the_update(folder):
    settings = {"epsilon": 1.3, "box_neighbors": 2, "label_neighbors": 3, "iterations": 4, "top": 6}
    settings |= {"min_score": 0.05, "keep": 5, "threshold": 0.3}
    flags = [word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]
    run(
        "reopt",
        "rescore",
        "detections0.json",
        "--s",
        "S.csv",
        "--labels",
        "truth0.json",
        *flags,
        "-o",
        "u.json",
        cwd=folder,
    )
    found = reopt.read_detections(folder / "detections0.json", folder / "truth0.json")
    expected = reopt.Update(frequency(), **settings).rescore(found)
    assert reopt.read_detections(folder / "u.json").score.tolist() == pytest.approx(
        expected.score.tolist(), abs=1e-6
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rescore detections0.json --s S.csv -o x.json", "reopt fit"),
        ("rescore detections0.json -o x.json", "either --model"),
        ("rescore detections0.json --model model.json -o x.json", "--images"),
        ("rescore detections0.json --model model.json --epsilon 1 -o x.json", "--epsilon goes with --s"),
        ("rescore detections0.json --model model.json --scheduler nowhere -o x.json", "needs shards"),
        ("rescore detections0.json --model S.csv -o x.json", "not a whole model"),
        (
            "rescore detections0.json --model model.json --images truth0.json -o model.json",
            "replace the input",
        ),
        ("rescore detections0.json --s S.csv --s S.csv --epsilon 1 -o x.json", "takes one --s"),
        ("rescore detections0.json truth0.json --model model.json -o x.json", "output of 1 detector"),
        ("fit truth0.json detections0.json detections0.json -o x.json", "given twice"),
        ("fit truth0.json detections0.json --s S.csv -o S.csv", "replace the input"),
        ("fit truth0.json detections0.json -o .", "replace the input"),
        ("fit truth0.json detections0.json -o S.csv/model.json", "lies below one"),
        ("run truth0.json detections0.json --s S.csv -o S.csv", "is a file"),
    ],
)
def test_mistakes_get_a_plain_message_and_change_no_file(folder, fit, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in run("reopt", *arguments.split(), ok=False, cwd=folder).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
