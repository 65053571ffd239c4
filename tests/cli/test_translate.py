"""From `kgstore import wordnet` to translated boxes, as a user types it."""

import json
import shlex

import pytest

import reopt
from tests.commands import call
from tests.kgstore.samples import HOUSE, dump_file, facts_file, kgstore_on, truth_file
from tests.kgstore.small_wordnet import write_wordnet

BOXES = [("beagle", [5, 5, 20, 20], 0.9), ("hound", [5, 5, 20, 21], 0.8), ("sofa", [50, 50, 9, 9], 0.95)]


@pytest.fixture
def files(tmp_path):
    truth_file(tmp_path / "truth.json", [["animal"]], ["vehicle", "animal"])
    rows = [{"image_id": 0, "category_name": name, "bbox": box, "score": score} for name, box, score in BOXES]
    (tmp_path / "found.json").write_text(json.dumps(rows))
    return tmp_path


@pytest.fixture
def typed(store, files):
    return lambda line, ok=True: kgstore_on(store, *shlex.split(line), cwd=files, ok=ok)


def test_from_the_import_to_translated_boxes(typed, files):
    write_wordnet(files / "dict")
    imported = typed("import wordnet dict")
    assert "37 senses" in imported.stdout
    assert "Princeton" in imported.stderr
    assert "as tests make it up" in typed("query wordnet-licence").stdout

    done = typed("translate found.json truth.json -o map.csv")
    assert "beagle > hound > dog > animal" in done.stdout
    assert "dropped: sofa" in done.stderr
    assert "1 wanted label: vehicle" in done.stderr
    assert (files / "map.csv").read_text().splitlines() == [
        "from,to,to_id,how,path",
        "beagle,animal,2,kind,beagle > hound > dog > animal",
        "hound,animal,2,kind,hound > dog > animal",
        "sofa,,,no counterpart,",
    ]
    advice = done.stderr.partition("Next: ")[2].partition(", with")[0].replace("DETECTIONS", "found.json")
    call(*shlex.split(advice), cwd=files)
    (row,) = json.loads((files / "translated.json").read_text())
    assert row == {
        "image_id": 0,
        "category_name": "animal",
        "category_id": 2,
        "bbox": BOXES[0][1],
        "score": 0.9,
    }

    assert "4 words for 2 labels" in typed("prompts truth.json --limit 2 -o words.csv").stdout
    assert reopt.read_translation(files / "words.csv").sources == ("vehicle", "car", "animal", "bird")


def test_without_wordnet_only_own_kinds_count(typed, files):
    typed(f"import conceptnet {dump_file(files / 'dump.csv', HOUSE).name}")
    for line in ("translate found.json truth.json -o map.csv", "prompts truth.json -o map.csv"):
        assert "kgstore import wordnet" in typed(line, ok=False).stderr
    assert not (files / "map.csv").exists()

    facts_file(files / "own.csv", [("beagle", "is a", "animal", 1), ("hound", "IsA", "pet", 1)])
    typed("import edges own.csv --name own")
    done = typed("translate found.json truth.json")
    assert "beagle > animal" in done.stdout
    assert "hound" not in done.stdout  # Only ConceptNet says that a pet is an animal.
    assert "kgstore import wordnet" in done.stderr


def test_an_input_is_never_written_over(typed, files):
    before = (files / "truth.json").read_bytes()
    for line in ("translate found.json truth.json -o truth.json", "prompts truth.json -o truth.json"):
        assert "truth.json" in typed(line, ok=False).stderr
    assert (files / "truth.json").read_bytes() == before


def test_a_map_is_a_csv_file_and_no_list_of_labels(typed, files):
    assert "--output map.csv" in typed("prompts truth.json -o map.json", ok=False).stderr
    (files / "map.csv").write_text("from,to\nbeagle,animal\n")
    assert "is a map" in typed("translate map.csv voc", ok=False).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,how\nbeagle,kind\n", "has no column `to`"),
        ("beagle,animal\n", "has no column `from`"),
        ("from,to\n", "leads to no label"),
        ("from,to\n,animal\n", "line 2: `from` is empty"),
        ("from,to,to_id\nbeagle,animal,two\n", "line 2: `to_id` is 'two'"),
        ("from,to,to_id\nbeagle,animal,2\nhound,animal,3\n", "the ids 2 and 3"),
        ("from,to,to_id\nbeagle,animal,2\nsofa,vehicle,2\n", "the id 2"),
        ("from,to\nbeagle,animal\nhound,animal\n", "(sofa) that map.csv lacks"),
        ("from,to\nbeagle,aminal\nhound,animal\nsofa,\n", "that the truth lacks: aminal"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(files, text, message):
    (files / "map.csv").write_text(text)
    done = call(
        "reopt", "evaluate", "truth.json", "found.json", "--translate", "map.csv", cwd=files, ok=False
    )
    assert message in done.stderr
    assert "map.csv" in done.stderr


@pytest.mark.parametrize(
    "content",
    [
        b"From;To\r\nBeagle;Animal\r\n\r\nhound; animal\r\nsofa;\r\n",
        b"My map\nto\tfrom\nanimal\tbeagle\nanimal\thound\n\tsofa\n",
        b"\xef\xbb\xbffrom,to,to_id,note\nbeagle,animal,2.0,\nhound,animal,,\nhound,animal,2,again\nsofa\n",
    ],
)
def test_a_map_as_people_save_it_gives_the_same_result(files, content):
    (files / "map.csv").write_bytes(content)
    call("reopt", "rescore", "found.json", "--translate", "map.csv", "-o", "out.json", cwd=files)
    truth, found = reopt.read_pair(files / "truth.json", files / "out.json")
    assert (len(found), reopt.evaluate(truth, found).metrics["AP"]) == (1, pytest.approx(1))
