"""The manual's snippets run, its links lead somewhere, and its reference is complete."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import typer.main

import kgstore
import reopt
from kgstore.pipeline import scenes
from kgstore.pipeline.demo import write_synthetic
from kgstore_cli import kgstore_app, reopt_app
from tests.commands import environment, run
from tests.synthetic import write_scenes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")


def snippets(page):
    """The page's blocks that have no excuse, in order."""
    found = re.findall(
        r"(<!-- not run: [^\n]* -->\n)?```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL
    )
    return [(language, code) for excuse, language, code in found if not excuse]


def commands(command, words):
    if hasattr(command, "commands"):
        return [each for name, child in command.commands.items() for each in commands(child, [*words, name])]
    return [pytest.param(words, command, id=" ".join(words))]


COMMANDS = [
    *commands(typer.main.get_command(reopt_app.app), ["reopt"]),
    *commands(typer.main.get_command(kgstore_app.app), ["kgstore"]),
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_synthetic(folder)
    other = scenes.detections(json.loads((folder / "truth.json").read_text()), seed=7)
    (folder / "other.json").write_text(json.dumps(other))
    for made, name in zip(write_scenes(folder, 60, seed=8), ("new-images.json", "new.json"), strict=True):
        made.rename(folder / name)
    s = kgstore.frequency(kgstore.Counts.of(reopt.read_truth(folder / "background.json")))
    reopt.write_similarity(s, folder / "S.csv")
    truth, detections = reopt.read_pair(folder / "truth.json", folder / "detections.json")
    reopt.fit(truth, detections, s, method="learned").model.save(folder / "model.json")
    return folder


@pytest.mark.skipif(not shutil.which("bash"), reason="the snippets are for a POSIX shell")
@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=lambda page: page.name)
def test_snippets_run(page, files, store, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    store.import_edges(tmp_path / "facts.csv", "demo")
    # One program, so that Python blocks share their names, and shell blocks run in between.
    program = "import subprocess\n" + "\n".join(
        code if language == "python" else f"subprocess.run(['bash', '-euc', {code!r}], check=True)"
        for language, code in snippets(page)
    )
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    variables = environment(PATH=path, KGSTORE_HOME=store.server.home)
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                anchor
            )


@pytest.mark.parametrize(("words", "command"), COMMANDS)
def test_each_command_has_an_example_and_its_options_are_in_the_reference(words, command):
    assert f"Example: {' '.join(words)}" in command.help
    lines = REFERENCE.splitlines()
    text = " ".join(line for line in lines if f"`{' '.join(words)}`" in line.partition(" | ")[0])
    assert text
    for group in re.findall(r"\*(\w+)\*", text):
        text += " ".join(line.split(" | ")[1] for line in lines if line.startswith(f"| *{group}*"))
    options = {name for option in command.params for name in option.opts if name.startswith("--")}
    assert set(re.findall(r"`(--[\w-]+)`", text)) == options


@pytest.mark.parametrize("package", [reopt, kgstore])
def test_each_public_name_loads_and_is_in_the_reference(package):
    for name in package.__all__:
        # A dataclass or named tuple without a docstring gets its signature for one.
        assert not (getattr(package, name).__doc__ or f"{name}(").startswith(f"{name}("), name
        assert f"`{name}`" in REFERENCE, name


@pytest.mark.parametrize("program", ["reopt", "kgstore"])
def test_help_loads_no_heavy_package(program):
    loaded = run(program, "--help", PYTHONPROFILEIMPORTTIME=1).stderr
    assert "typer" in loaded
    assert not re.search(r"\| +(numpy|numba|pandas|neo4j)$", loaded, re.MULTILINE)
