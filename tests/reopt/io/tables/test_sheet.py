"""Cells and line numbers against Python's own csv module."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reopt.io.tables.sheet import read_sheet
from reopt.support.errors import InputError

CELL = st.sampled_from(
    ["", "a", " b ", "1,5", "x;y", 'say "hi"', '5" nail', "two\nlines", 'a, "b"', "é", "NA"]
)


@settings(max_examples=150)
@given(
    rows=st.lists(st.lists(CELL, max_size=3), max_size=6),
    separator=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    space=st.sampled_from(["", " "]),
    title=st.sampled_from([[], [["My table"], []]]),
)
def test_rows_of_any_width_are_those_of_the_csv_module(rows, separator, line_end, space, title, tmp_path):
    def written(cell):
        return '"{}"'.format(cell.replace('"', '""')) if set(cell) & set('\n",;') else cell

    lines = [*title, ["one", "two", "three"], *rows]
    text = line_end.join((separator + space).join(map(written, row)) for row in lines)
    (tmp_path / "t.csv").write_bytes(text.encode())
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    wanted = [(reader.line_num, [*map(str.strip, row), "", ""][:3]) for row in reader if "".join(row).strip()]
    sheet = read_sheet(tmp_path / "t.csv", lambda cells: "two" in cells)
    assert (sheet.header, sheet.separator) == (["one", "two", "three"], separator)
    assert list(sheet.rows()) == wanted[1 + bool(title) :]


def test_without_a_header_rows_keep_their_own_widths(tmp_path):
    (tmp_path / "t.csv").write_text("a;b\n\nc;d;1,5\ne\n")
    assert list(read_sheet(tmp_path / "t.csv").rows()) == [
        (1, ["a", "b"]),
        (3, ["c", "d", "1,5"]),
        (4, ["e"]),
    ]


def test_a_wide_header_over_empty_lines_takes_no_memory(tmp_path):
    (tmp_path / "t.csv").write_text("a," * 5000 + "\n" * 100_000)
    with pytest.raises(InputError, match="far shorter than its header"):
        list(read_sheet(tmp_path / "t.csv", lambda cells: True).rows())
