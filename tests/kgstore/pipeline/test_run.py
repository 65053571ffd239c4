import json
import shlex
import subprocess
from dataclasses import replace

import numpy as np
import psutil
import pytest

import kgstore
import reopt
from kgstore.pipeline.demo import write_synthetic
from kgstore.pipeline.job import SAVED_AS
from kgstore.pipeline.scenes import KINDS
from reopt import Images
from reopt.data.joining.join import join
from tests.commands import call, command_line, run
from tests.synthetic import broad_map, fitted, frequency, in_file_order, pair, write_scenes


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
    assert "dining table > furniture" in done.stdout
    suggested = shlex.split(done.stderr.split("To measure that: ")[1].splitlines()[0])
    assert json.loads(call(*suggested, "--json").stdout)["metrics"]["AP"] > 0.3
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
    np.testing.assert_array_equal(store.saved_s(SAVED_AS).values, result.matrices[1].values)


def test_a_map_from_the_graph_is_shown_saved_and_kept_in_the_model(store, tmp_path):
    write_synthetic(tmp_path)
    store.import_edges(tmp_path / "facts.csv", "few")
    files, where = (
        ["broad-truth.json", "detections.json"],
        {"cwd": tmp_path, "KGSTORE_HOME": store.server.home},
    )
    options = ["--translate", "auto", "--method", "learned", "--no-sizes", "-o", "out"]
    assert "--labels" in call("reopt", "run", *files, *options, ok=False, **where).stderr
    assert "kgstore translate" in call("reopt", "fit", *files, *options, ok=False, **where).stderr
    assert "bus > vehicle" in call("reopt", "run", *files, "--labels", "truth.json", *options, **where).stdout
    saved = reopt.read_translation(tmp_path / "out/map.csv")
    pairs = {(each.source, each.target) for each in saved.entries if each.target}
    assert pairs == {(label, kind) for kind, labels in KINDS.items() for label in labels}
    call("reopt", "rescore", "detections.json", "--model", "out/model.json", "-o", "broad.json", **where)
    truth, found = reopt.read_pair(tmp_path / "broad-truth.json", tmp_path / "broad.json")
    assert reopt.evaluate(truth, found).metrics["AP"] > 0.45


def test_exported_matrices_need_no_server_and_a_rerun_keeps_them(tmp_path):
    truth, found = write_scenes(tmp_path)
    matrix = tmp_path / "out/s/mine.csv"
    reopt.write_similarity(frequency().select(frequency().labels[::-1]), matrix)
    content = matrix.read_bytes()
    arguments = [truth, found, "--s", matrix, "--method", "paper", "-o", tmp_path / "out"]
    done = run("reopt", "run", *arguments, KGSTORE_HOME=tmp_path / "home")
    assert all(f"update, {name} S" in done.stdout for name in ("mine", "frequency", "hybrid"))
    assert matrix.read_bytes() == content
    assert not (tmp_path / "home").exists()
    again = run("reopt", "run", truth, tmp_path / "out/rescored.json", *arguments[2:], ok=False)
    assert "replace the input" in again.stderr


def test_results_are_saved_though_nobody_reads_the_output(tmp_path):
    reopt.write_similarity(frequency(), tmp_path / "S.csv")
    reopt.write_similarity(frequency(), tmp_path / "out/s/earlier.csv")
    (tmp_path / "out/metrics.json").write_text('{"verdict": "An earlier run\'s."}')
    arguments = [*write_scenes(tmp_path, 40), "--s", "S.csv", "--method", "learned", "-o", "out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command_line("reopt", "run", *arguments), cwd=tmp_path, **pipes) as process:
        process.stdout.close()
        said = process.stderr.read().decode()
    assert (tmp_path / "out/report.html").exists()
    assert "Not from this run" in said
    assert "Traceback" not in said


def test_the_truth_as_background_or_a_runs_own_matrices_are_the_same_as_none(tmp_path):
    truth, found = pair(40)
    options = {"store": kgstore.connect(home=tmp_path), "method": "learned", "guard": False}
    none, itself = (kgstore.run(truth, found, each, **options) for each in ((), renamed(truth)))
    np.testing.assert_array_equal(in_file_order(none.rescored), in_file_order(itself.rescored))
    assert not list(tmp_path.iterdir())  # An empty store is not worth starting.


@pytest.mark.parametrize(
    "name", ["metrics.json", "model.json", "report.html", "rescored.json", "s/hybrid.csv"]
)
def test_another_tools_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"iteration": 19, "loss": 0.4}')
    with pytest.raises(reopt.InputError, match=f"{name}: is not from an earlier run"):
        reopt.save_run(fitted(), tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ['{"iteration": 19, "loss": 0.4}']


def test_a_map_is_replaced_only_while_it_is_as_a_run_wrote_it(tmp_path):
    result, saved = replace(fitted(), translation=broad_map()), tmp_path / "map.csv"
    for _ in range(2):
        reopt.save_run(result, tmp_path)
    saved.write_text(edited := saved.read_text() + "cup,furniture\n")
    with pytest.raises(reopt.InputError, match=r"map\.csv: is not as an earlier run wrote it"):
        reopt.save_run(result, tmp_path)
    reopt.save_run(result, tmp_path, keep=[saved])
    reopt.save_run(fitted(), tmp_path)
    assert saved.read_text() == edited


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
    result = reopt.fit(truth, found, second_labels=True, guard=False)
    assert len(result.held_out) > 1.1 * len(found)
    assert result.steps[1].added.value > -0.0008
