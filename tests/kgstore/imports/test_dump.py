"""Fetching and reading ConceptNet's dump."""

import gzip
import hashlib

import pytest

from kgstore.imports import dump
from kgstore.imports.dump import read_dump
from reopt import InputError
from tests.kgstore.oracles import dump_facts
from tests.kgstore.samples import HOUSE, dump_file, dump_text, fact_rows, random_facts


@pytest.mark.parametrize(
    "name", ["official-excerpt.csv", "multilingual-excerpt.csv.gz", "conceptnet-5.7-en-part.csv.gz"]
)
def test_real_rows_are_read_as_a_plain_loop_reads_them(data, name):
    path = data / "conceptnet" / name
    assert fact_rows(read_dump(path)) == [
        (start, kind, end, weight) for kind, start, end, weight in dump_facts(path)
    ]


def test_the_rules_of_the_dump(tmp_path):
    kept = [("nan", "RelatedTo", "null", 1.0), ("0", "dbpedia/genre", 'café_"x"', 0.25)]
    dropped = [
        ("cat", "IsA", "cat/v/wn", 1),
        ("a", "Antonym", "b", 1),
        ("a", "IsA", "b", 0),
        ("a", "IsA", "b", -1),
    ]
    other = (
        '/a/\t/r/IsA\t/c/fr/chat\t/c/en/cat\t{"weight": 1}\n/a/\t/r/IsA\t/c/eno/a\t/c/en/b\t{"weight": 1}\n'
    )
    decoy = '/a/\t/r/IsA\t/c/en/x\t/c/en/y\t{"weight": 2e0, "surfaceText": "\\"weight\\": 9"}'
    text = "\ufeff" + (dump_text(dropped + kept) + "\n" + other).replace("\n", "\r\n") + decoy
    (tmp_path / "dump").write_bytes(gzip.compress(text.encode()))
    assert fact_rows(read_dump(tmp_path / "dump")) == [*kept, ("x", "IsA", "y", 2.0)]


@pytest.mark.parametrize("block_bytes", [1, 63, 64, 1000])
def test_lines_may_cross_blocks(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(dump, "BLOCK_BYTES", block_bytes)
    assert fact_rows(read_dump(dump_file(tmp_path / "dump.gz", HOUSE))) == HOUSE


WHOLE = dump_text(random_facts(0, 500, 3000)).encode()


BAD_DUMPS = {
    "cut short": (gzip.compress(WHOLE)[:-900], "cut short"),
    "without its check sum": (gzip.compress(WHOLE)[:-4], "cut short"),
    "damaged": (gzip.compress(WHOLE)[:-8] + bytes(8), "damaged"),
    "plain and cut short": (dump_text(HOUSE).encode()[:-4], "line 12: is no whole row"),
    "an error page": (b"<html><body>403 Forbidden</body></html>", "line 1: is no whole row"),
    "own facts": (b"cat,IsA,pet\n", "import edges"),
    "a bad line in a later block": (
        b"\n" + WHOLE * 100 + b"/a/\n" + WHOLE,
        f"line {100 * len(WHOLE.splitlines()) + 2:,}:",
    ),
    "empty": (b"", "no fact"),
    "one endless line": (bytes(range(11, 200)) * 40_000, "line 1: is no whole row"),
    "without a weight": (WHOLE.replace(b"weight", b"height"), "line 1: is no whole row"),
    "a weight of text": (WHOLE.replace(b"7.5", b"lots"), r"line \d+: is no whole row"),
    "an infinite weight": (WHOLE.replace(b"7.5", b"Infinity"), "finite weight"),
    "an empty term": (WHOLE.replace(b"/c12/", b"//"), "empty term"),
    "not UTF-8": (WHOLE.replace(b"c12", b"caf\xe9"), r"line \d+: is no whole row"),
}


@pytest.mark.parametrize("case", BAD_DUMPS)
def test_a_bad_dump_is_refused(tmp_path, case):
    content, message = BAD_DUMPS[case]
    (tmp_path / "dump.csv.gz").write_bytes(content)
    with pytest.raises(InputError, match=f"dump.csv.gz.*{message}"):
        read_dump(tmp_path / "dump.csv.gz")


@pytest.fixture
def official(web, tmp_path, monkeypatch):
    """The file that a loopback server offers in place of the official dump."""
    folder, address = web.folder, web.address
    served = dump_file(folder / "dump.csv.gz", HOUSE)
    monkeypatch.setattr(dump, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(dump, "URL", f"{address}/dump.csv.gz")
    monkeypatch.setattr(dump, "SHA256", hashlib.sha256(served.read_bytes()).hexdigest())
    return served


def test_without_a_file_the_dump_is_downloaded_once_and_credited(store, official, caplog):
    with caplog.at_level("INFO", "kgstore"):
        assert store.import_conceptnet().edges == len(HOUSE)
    assert "CC BY-SA 4.0" in caplog.text
    official.unlink()
    assert store.import_conceptnet().edges == len(HOUSE)


@pytest.mark.parametrize(("content", "message"), [(b"<html>", "wrong SHA-256"), (None, "HTTP status 404")])
def test_a_bad_download_is_not_kept(official, tmp_path, content, message):
    official.write_bytes(content) if content else official.unlink()
    with pytest.raises(InputError, match=message):
        dump.official_dump()
    assert not list((tmp_path / "cache").iterdir())
