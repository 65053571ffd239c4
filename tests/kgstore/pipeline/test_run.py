import json
import logging
import subprocess
from dataclasses import replace

import numpy as np
import psutil
import pytest

import kgstore
import reopt
from kgstore.pipeline.background import Background, twins
from kgstore.pipeline.demo import write_synthetic
from reopt import Images
from reopt.data.joining.join import join
from tests.commands import command_line, run
from tests.synthetic import frequency, in_file_order, pair, write_scenes


def renamed(truth):
    ids = [10_000 + key for key in truth.images.ids]
    return replace(truth, images=Images(ids, [f"other-{key}.png" for key in ids], truth.images.sizes))


def test_the_demo_runs_in_a_home_of_its_own_and_leaves_no_server(tmp_path):
    variables = {"KGSTORE_HOME": tmp_path / "home", "KGSTORE_URI": "bolt://127.0.0.1:1"}
    done = run("reopt", "demo", "-o", tmp_path / "démo 1", **variables)
    folder, home = tmp_path / "démo 1", done.stderr.split("Starting Neo4j in ")[1].split(".\n")[0]
    assert "synthetic" in done.stdout
    for row in ("detector", "frequency S", "conceptnet S", "hybrid S", "identity S (control)", "shuffled S"):
        assert row in done.stdout
    assert sorted(path.stem for path in folder.glob("s/*.csv")) == ["conceptnet", "frequency", "hybrid"]
    assert reopt.load_model(folder / "model.json").method == "learned"
    assert (folder / "report.html").stat().st_size < 10**7
    truth, rescored = reopt.read_pair(folder / "synthetic/truth.json", folder / "rescored.json")
    reported = json.loads((folder / "metrics.json").read_text("utf-8"))
    assert reopt.evaluate(truth, rescored, verify=True).metrics["AP"] == pytest.approx(
        reported["metrics"]["AP"], abs=1e-5
    )
    assert not (tmp_path / "home").exists()
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if home in " ".join(each.info["cmdline"] or ())
    ]


def test_run_neither_uses_nor_changes_the_stores_datasets(store, tmp_path, caplog):
    (truth, found), background = pair(), renamed(pair(500, seed=99)[0])
    store.import_dataset(pair(12)[0], "mine")
    before = store.status()
    result = kgstore.run(truth, found, background, store=store, method="learned")
    assert "Going on without ConceptNet" in caplog.text
    assert "kgstore import conceptnet" in caplog.text
    assert [s.name for s in result.matrices] == ["frequency", "hybrid"]
    np.testing.assert_array_equal(result.matrices[0].values, frequency().values)
    assert store.status() == before


def test_run_names_the_labels_that_the_concepts_lack(store, tmp_path, caplog):
    write_synthetic(tmp_path)
    facts = [
        line for line in (tmp_path / "facts.csv").read_text("utf-8-sig").splitlines() if "oven" not in line
    ]
    (tmp_path / "facts.csv").write_text("\n".join(facts))
    store.import_edges(tmp_path / "facts.csv", "few")
    result = kgstore.run(*pair(), store=store, method="learned")
    concepts = result.matrices[1].to_pandas()
    assert "oven" in caplog.text
    assert not concepts["oven"].any()
    assert concepts.loc["cat", "sofa"] > concepts.loc["cat", "bus"]


def test_exported_matrices_need_no_server_and_a_rerun_keeps_them(tmp_path):
    truth, found = write_scenes(tmp_path)
    matrix = tmp_path / "out/s/mine.csv"
    reopt.write_similarity(frequency().select(frequency().labels[::-1]), matrix)
    content = matrix.read_bytes()
    arguments = [truth, found, "--s", matrix, "--method", "paper", "-o", tmp_path / "out"]
    done = run("reopt", "run", *arguments, KGSTORE_HOME=tmp_path / "home")
    assert "update, mine S" in done.stdout
    assert matrix.read_bytes() == content
    assert not (tmp_path / "home").exists()
    again = run("reopt", "run", truth, tmp_path / "out/rescored.json", *arguments[2:], ok=False)
    assert "replace the input" in again.stderr


def test_results_are_saved_though_nobody_reads_the_output(tmp_path):
    reopt.write_similarity(frequency(), tmp_path / "S.csv")
    reopt.write_similarity(frequency(), tmp_path / "out/s/earlier.csv")
    arguments = [*write_scenes(tmp_path, 40), "--s", "S.csv", "--method", "learned", "-o", "out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command_line("reopt", "run", *arguments), cwd=tmp_path, **pipes) as process:
        process.stdout.close()
        said = process.stderr.read().decode()
    assert (tmp_path / "out/report.html").exists()
    assert "Not from this run" in said
    assert "Traceback" not in said


def test_twins_are_found_by_name_or_by_their_boxes():
    truth = pair()[0]
    some = truth.take_images(np.array([5, 2]))
    assert twins(replace(some, xywh=some.xywh + 1), truth).tolist() == [5, 2]
    assert twins(renamed(some), truth).tolist() == [5, 2]
    assert (twins(renamed(pair(500, seed=99)[0]), truth) == -1).all()


def test_background_images_that_are_in_the_truth_stay_out_of_what_scores_them(caplog):
    caplog.set_level(logging.INFO)
    truth, training = pair()[0], np.arange(200) < 150
    background = Background(
        truth.take_images(np.arange(200)), [renamed(truth.take_images(np.arange(100, 200)))], None
    )
    expected = kgstore.Counts.of(truth.take_images(np.arange(100, 150)))
    np.testing.assert_array_equal(background.counts(training).pairs, expected.pairs)
    assert "100 images" in caplog.text


def test_the_truth_as_background_is_the_same_as_none(store):
    truth, found = pair(120)
    none, itself = (
        kgstore.run(truth, found, each, store=store, method="learned") for each in ((), renamed(truth))
    )
    assert none.model.method == "learned"
    np.testing.assert_array_equal(in_file_order(none.rescored), in_file_order(itself.rescored))


def test_a_real_detector_gains_and_pycocotools_agrees(data):
    truth, found = reopt.read_pair(data / "voc07/test-truth.json.gz", data / "voc07/unnamed.json.gz")
    fitting, other = np.arange(0, 4952, 2), np.arange(1, 4952, 2)
    found = join(found, truth.labels, truth.images).detections
    model = reopt.fit(truth.take_images(fitting), found.take_images(fitting)).model
    before = found.take_images(other)
    result = reopt.evaluate(truth.take_images(other), model.rescore(before), baseline=before, verify=True)
    assert result.change["AP"].low > 0.004


def test_second_labels_do_no_harm_among_many_rare_classes(data):
    """Each of DETR's classes is split in 15 at random, so most confusions occur once and predict nothing."""
    truth, found = reopt.read_pair(data / "coco/detr-truth.json.gz", data / "coco/detr.json.gz")
    found = replace(join(found, truth.labels, truth.images).detections, source=None)
    labels = reopt.Labels.of(f"class {n}" for n in range(1200))
    split = np.random.default_rng(0).integers(15, size=(len(truth.images), 80))
    truth, found = (
        replace(each, labels=labels, label=15 * each.label + split[each.image, each.label])
        for each in (truth, found)
    )
    assert reopt.fit(truth, found, second_labels=True).steps[1].added.value > -0.0008
