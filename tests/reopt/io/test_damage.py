"""A damaged file gives a result or a plain error, and one saved by another program the same result."""

import gzip
import json
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reopt
from tests.reopt.io.samples import (
    NAMES,
    RESULTS,
    TRUTHS,
    Sample,
    coco_dataset,
    coco_results,
    expected,
    givens,
    listed,
    save,
    save_rows,
    scenes,
    text_files,
)

INPUTS = [("truth", name) for name in TRUTHS] + [("results", name) for name in RESULTS]
TEXTS = [pair for pair in INPUTS if pair[1] not in ("parquet", "npz")]
SCENES = scenes(images=4)
_JUNK = [
    b"",
    b"\0",
    b"\xff",
    b'"',
    b",",
    b";",
    b"\n",
    b"[",
    b"{",
    b"}",
    b"-",
    b"1e999",
    b"9" * 25,
    b"nan",
    b"null",
    b"\\ud800",
    b"\\",
    b" ",
    b"<",
    b"true",
    b"[]",
    b"0",
]
DAMAGE = st.lists(
    st.tuples(st.integers(0, 10**6), st.sampled_from([0, 1, 2, 5, 30, 10**6]), st.sampled_from(_JUNK)),
    min_size=1,
    max_size=3,
)


def written(role, name, sample, folder):
    return (TRUTHS if role == "truth" else RESULTS)[name](sample, folder)


def read(role, path, sample, folder):
    return (reopt.read_truth if role == "truth" else reopt.read_detections)(path, **givens(sample, folder))


def assert_same(role, path, folder):
    rows = SCENES.objects if role == "truth" else SCENES.detections
    assert listed(read(role, path, SCENES, folder)) == expected(SCENES, rows)


def damage(file, edits):
    content = file.read_bytes()
    for place, length, junk in edits:
        at = place % (len(content) + 1)
        content = content[:at] + junk + content[at + length :]
    file.write_bytes(content)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("role", "name"), INPUTS)
@settings(max_examples=80)
@given(edits=DAMAGE, which=st.integers(0, 9))
def test_damage_never_gives_a_traceback(role, name, edits, which, tmp_path_factory):
    sample, folder = Sample(), tmp_path_factory.mktemp("damaged")
    path = written(role, name, sample, folder)
    files = [file for file in text_files(path) if file.stat().st_size]
    damage(files[which % len(files)], edits)
    with suppress(reopt.UserError):
        boxes = read(role, path, sample, folder)
        assert boxes.offsets[-1] == len(boxes) == len(boxes.names)
        if role == "results":
            changed = replace(boxes, score=boxes.score / 2)
            for output in (reopt.output_name(boxes, "out"), "other.csv", "other.json"):
                reopt.write_detections(changed, folder / output)


@pytest.mark.parametrize("kind", ["names.txt", "names.csv", "names.yaml", "names.json", "S.csv"])
@given(edits=DAMAGE)
def test_damaged_labels_and_matrices_never_give_a_traceback(kind, edits, tmp_path_factory):
    texts = {
        "names.txt": "cat\ndog\n",
        "names.csv": "id,name\n1,cat\n2,dog\n",
        "names.yaml": "names:\n  0: cat\n  1: dog\n",
        "names.json": '{"categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]}',
        "S.csv": "label,cat,dog\ncat,1,0.5\ndog,0.5,1\n",
    }
    path = save(tmp_path_factory.mktemp("damaged") / kind, texts[kind])
    damage(path, edits)
    with suppress(reopt.UserError):
        assert len(reopt.read_similarity(path).labels if kind == "S.csv" else reopt.read_labels(path))


SAVED = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "empty lines": lambda text: ("\n" + text.replace("\n", "\n \n") + "\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("role", "name"), TEXTS)
def test_text_saved_by_other_programs(role, name, saved, tmp_path):
    path = written(role, name, SCENES, tmp_path)
    for file in text_files(path):
        file.write_bytes(SAVED[saved](file.read_text()))
    assert_same(role, path, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(("role", "name"), TEXTS)
def test_another_encoding_says_how_to_save(role, name, encoding, tmp_path):
    path = written(role, name, SCENES, tmp_path)
    for file in text_files(path):
        file.write_bytes((file.read_text() + "é").encode(encoding))
    with pytest.raises(reopt.InputError, match="Save it as UTF-8"):
        read(role, path, SCENES, tmp_path)


def _german(text, separator):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(separator, ";"))


SPREADSHEETS = {
    "semicolons": lambda text, separator: text.replace(separator, ";"),
    "tabs": lambda text, separator: text.replace(separator, "\t"),
    "commas and spaces": lambda text, separator: text.replace(separator, ", "),
    "decimal commas": _german,
    "tabs and decimal commas": lambda text, separator: _german(text, separator).replace(";", "\t"),
    "all quoted": lambda text, separator: re.sub(f"[^{separator}\n]+", r'"\g<0>"', text),
    "empty columns": lambda text, separator: text.replace(separator, ",").replace("\n", ",,\n"),
    "empty rows": lambda text, separator: text.replace(separator, ",").replace("\n", "\n,,,,,\n"),
}


@pytest.mark.parametrize("saved", SPREADSHEETS)
@pytest.mark.parametrize(
    ("role", "name"), [("truth", "csv"), *(("results", name) for name in ("csv", "yolo", "voc"))]
)
def test_tables_saved_by_a_spreadsheet(role, name, saved, tmp_path):
    path = written(role, name, SCENES, tmp_path)
    for file in text_files(path):
        file.write_text(SPREADSHEETS[saved](file.read_text(), "," if name == "csv" else " "))
    assert_same(role, path, tmp_path)


@pytest.mark.parametrize("above", ["sep=,\n", "My results\n\n", "Results, 2024,,,,,\n,,,,,,\n"])
def test_lines_above_the_header_and_titles_in_another_case(above, tmp_path):
    path = written("results", "csv", SCENES, tmp_path)
    header, _, body = path.read_text().partition("\n")
    path.write_text(f"{above}{header.replace('_', ' ').title()}\n{body}")
    assert_same("results", path, tmp_path)


@pytest.mark.parametrize("name", ["coco", "jsonl", "csv"])
def test_gzip_whole_and_cut_short(name, tmp_path):
    path = written("results", name, SCENES, tmp_path)
    packed = path.with_name(f"{path.name}.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    assert_same("results", packed, tmp_path)
    packed.write_bytes(packed.read_bytes()[:-20])
    with pytest.raises(reopt.InputError, match="not a whole gzip file"):
        reopt.read_detections(packed)


@pytest.mark.parametrize(("role", "name"), INPUTS)
def test_an_error_page_in_place_of_a_file_is_named(role, name, tmp_path):
    path = written(role, name, SCENES, tmp_path)
    file = text_files(path)[-1]
    file.write_text("<!DOCTYPE html>\n<html><body>404 Not Found</body></html>\n")
    with pytest.raises(reopt.InputError, match=re.escape(file.name)):
        read(role, path, SCENES, tmp_path)


ODD_VALUES = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1.5,
        10**30,
        -(10**400),
        1e300,
        "",
        "1",
        "a/../b",
        "\0",
        "²",
        "9" * 5000,
        [],
        [1],
        {},
        {"a": 1},
    ]
)
FIELDS = [
    "id",
    "image_id",
    "category_id",
    "bbox",
    "score",
    "area",
    "iscrowd",
    "name",
    "file_name",
    "width",
    "label",
]


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(
    part=st.sampled_from(["images", "annotations", "categories", "results"]),
    changes=st.dictionaries(st.sampled_from(FIELDS), ODD_VALUES, min_size=1, max_size=2),
    everywhere=st.booleans(),
    form=st.sampled_from([".json", ".csv", ".parquet"]),
    output=st.sampled_from(["coco", "json_lines", "csv_table", "parquet", "npz", "yolo", "voc_results"]),
)
def test_odd_values_never_give_a_traceback_in_a_whole_job(
    part, changes, everywhere, form, output, tmp_path_factory
):
    folder = tmp_path_factory.mktemp("odd")
    dataset = coco_dataset(Sample()) | {"results": json.loads(coco_results(Sample(), folder).read_text())}
    for record in dataset[part][: None if everywhere else 1]:
        record |= changes
    records = dataset.pop("results")
    try:
        path = save_rows(
            folder / f"d{form}", [[r.get(name) for name in records[0]] for r in records], list(records[0])
        )
    except (pa.ArrowException, OverflowError):
        return  # Parquet cannot hold this.
    with suppress(reopt.UserError):
        truth, found = reopt.read_pair(save(folder / "t.json", dataset), path)
        update = reopt.Update(reopt.Similarity(NAMES, np.ones((8, 8))), 0.1)
        reopt.evaluate(truth, found, ignore_unknown=True)
        reopt.write_detections(update.rescore(found, ignore_unknown=True), folder / "out", format=output)
