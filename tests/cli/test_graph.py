"""The `kgstore` command, as a user types it."""

import json
import shlex
from importlib.metadata import version

import pytest

import reopt
from tests.commands import call
from tests.kgstore.oracles import assert_close, walk_similarity
from tests.kgstore.samples import HOUSE, LABELS, dump_file, edges_of, facts_file, kgstore_on, truth_file


@pytest.fixture
def typed(store, tmp_path):
    (tmp_path / "labels.txt").write_text("\n".join(LABELS))
    return lambda line, *more, ok=True: kgstore_on(store, *line.split(), *more, cwd=tmp_path, ok=ok)


def test_from_imports_to_s(typed, tmp_path):
    dump_file(tmp_path / "dump.csv.gz", HOUSE[2:])
    facts_file(tmp_path / "own.csv", HOUSE[:2])
    truth_file(tmp_path / "truth.json", [["cat", "sofa"]] * 3 + [["dog", "=cup"]] * 3)
    assert "10 facts between" in typed("import conceptnet dump.csv.gz").stdout
    typed("import edges own.csv --name own")
    assert "5 images, 4 labels" in typed("import dataset truth.json --name home --sample 5 --seed 1").stdout
    status = json.loads(typed("status --json").stdout)
    assert [run["name"] for run in status["imports"]] == ["conceptnet", "own", "home"]
    assert status["browser"] in typed("status").stdout

    typed("export-s --source conceptnet --labels labels.txt --restart 0.3 --unweighted -o S.csv --plot S.svg")
    assert_close(
        reopt.read_similarity(tmp_path / "S.csv").values,
        walk_similarity(edges_of(HOUSE), LABELS, 0.3, weighted=False),
    )
    assert "<svg" in (tmp_path / "S.svg").read_text()

    (tmp_path / "map.csv").write_text("=cup,cup")
    assert (
        "Read sofa as couch"
        in typed("export-s --source conceptnet --map map.csv --directed --engine block -o S.csv").stderr
    )
    assert (tmp_path / "S.csv").read_text().startswith("label,cat,sofa,dog,'=cup\n")
    assert (
        "isolated"
        in typed("export-s --source hybrid --dataset home --gamma 2 --engine block -o S.csv").stderr
    )
    assert (
        "are zero: cup"
        in typed("export-s --source frequency --labels labels.txt --allow-missing -o S.csv").stderr
    )
    assert "Dropped own" in typed("drop own").stdout


def test_keeping_s_in_the_graph(typed, tmp_path):
    typed("import edges --name house", facts_file(tmp_path / "own.csv", HOUSE))
    done = typed("export-s --source conceptnet --labels labels.txt --engine block --save 2024")
    rows = json.loads(typed("query --json", *shlex.split(done.stderr.split("Next: kgstore query")[1])).stdout)
    by_label = {row["label"]: row["s"] for row in rows}
    assert_close([by_label[label] for label in LABELS], walk_similarity(edges_of(HOUSE), LABELS)[0])
    assert "saved S '2024'" in typed("export-s --source conceptnet --labels labels.txt -o S.csv").stderr
    assert "2024 conceptnet 5" in " ".join(typed("status").stdout.split())
    typed("drop 2024")
    assert "saved S" not in typed("status").stdout


def test_from_facts_to_rules(typed, tmp_path):
    facts = [("pet", "never in", "shop", 2), ("cat", "IsA", "pet", 1), ("cup", "needs", "dining table", 0.5)]
    typed("import edges --name house", facts_file(tmp_path / "own.csv", facts))
    assert "2 rules from 2 facts" in typed("export-rules --labels labels.txt -o rules.csv").stdout
    assert reopt.read_rules(tmp_path / "rules.csv").entries == (
        ("cup", "needs", "dining_table", 0.5, "cup Needs dining table"),
        ("cat", "never with", "shop", 1, "pet never in shop"),
    )


def test_looking_around(typed, tmp_path):
    typed("import edges --name house", facts_file(tmp_path / "own.csv", HOUSE))
    assert "dining_table" in typed("neighbors cup").stdout
    assert "cat -IsA-> pet <-IsA- dog" in typed("why cat dog").stdout
    assert "No path" in typed("why cat car").stderr
    assert (
        typed("query where-found -p term=cup --csv").stdout == "place,weight\nkitchen,3.0\ndining_table,2.0\n"
    )
    (tmp_path / "mine.cypher").write_text("CREATE (n:Note {text: $text}) RETURN n.text AS text, $n + 1 AS n;")
    done = typed("query mine.cypher --write --json -p n=1 -p", "text=a=\x1b[2J")
    assert "nodes created: 1, properties set: 1, labels added: 1." in done.stderr
    assert json.loads(done.stdout) == [{"text": "a=\x1b[2J", "n": 2}]
    assert len(typed("query", "UNWIND range(1, 5000) AS n RETURN n").stdout.split()) == 5001
    assert r"a=\x1b[2J" in typed("query", "MATCH (n:Note) RETURN n.text").stdout


def test_what_labels_prints_can_be_filled_in_as_a_map(typed, tmp_path):
    typed("import edges --name house", facts_file(tmp_path / "own.csv", HOUSE))
    (tmp_path / "labels.txt").write_text("cat\nmug")
    done = typed("labels labels.txt --csv")
    assert "1 of 2" in done.stderr
    typed(*shlex.split(done.stderr.split("Next: kgstore")[1]))
    assert reopt.read_similarity(tmp_path / "S.csv").labels == ("cat", "mug")
    (tmp_path / "map.csv").write_text(done.stdout.replace("mug,,", "mug,cup,"))
    assert "2 of 2" in typed("labels labels.txt --map map.csv").stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("export-s --source conceptnet --labels voc -o S.csv", "import conceptnet"),
        ("export-s --source frequency", "-o S.csv"),
        ("export-s --source frequency -o S.csv", "import dataset"),
        ("export-s --source frequency --dataset nope -o S.csv", "no dataset 'nope'"),
        ("export-s --source frequency --gamma 3 -o S.csv", "--gamma goes only with"),
        ("export-s --source conceptnet --labels labels.txt -o labels.txt", "replace the input"),
        ("export-s --source conceptnet --labels voc -o .", "folder"),
        ("export-rules --labels voc -o rules.csv", "import edges"),
        ("export-rules --labels labels.txt -o labels.txt", "replace the input"),
        ("import conceptnet absent.csv", "absent.csv: cannot be read"),
        ("query nonsense", "where-found"),
        ("query absent.cypher", "cannot be read"),
        ("query kinds -p term", "NAME=VALUE"),
    ],
)
def test_mistakes_get_plain_messages(typed, tmp_path, line, message):
    assert message in typed(line, ok=False).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["labels.txt"]


@pytest.mark.parametrize("program", ["kgstore", "reopt"])
def test_version(program):
    assert call(program, "--version").stdout == f"{program} {version('kgstore')}\n"
