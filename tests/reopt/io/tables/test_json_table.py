"""JSON records, read and written a piece at a time, against Python's own parser."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reopt.io.tables.json_table import JsonTable
from reopt.io.tables.json_text import JsonText
from reopt.io.tables.table import NewValues
from reopt.support.errors import InputError

VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(['},{"a":', "} {", "NaN,", "-Infinity]", "é"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["a", "box", ""]), inner),
    max_leaves=8,
)
NUMBERS = st.floats(allow_nan=False)
KEYS = st.integers() | st.sampled_from(["a", "1", "NaN]"])
RECORDS = st.lists(
    st.fixed_dictionaries(
        {"x": VALUES, "id": KEYS, "a": NUMBERS, "y": VALUES, "box": st.tuples(*[NUMBERS] * 4)}
    )
)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(JsonText.records, "__defaults__", (10,))


def table_of(text, folder, **widths):
    (folder / "t.json").write_bytes(text.encode())
    table = JsonTable(JsonText.read(folder / "t.json"))
    table.prepare(["id"], widths)
    return table


@settings(max_examples=100)
@given(records=RECORDS, indent=st.sampled_from([None, 1]), lines=st.booleans())
def test_fields_are_found_and_replaced_among_any_values(records, indent, lines, tmp_path):
    dump = json.JSONEncoder(indent=indent, ensure_ascii=False).encode
    table = table_of("\n".join(map(dump, records)) if lines else dump(records), tmp_path, a=1, box=4)
    codes, keys = table.keys("id")
    assert [keys[code] for code in codes] == [record["id"] for record in records]
    assert table.numbers("a").tolist() == [record["a"] for record in records]
    assert table.numbers("box", 4).tolist() == [list(record["box"]) for record in records]
    assert dump(table.columns().get("x", [])) == dump([record["x"] for record in records])

    rows = np.arange(len(records))
    rows = np.concatenate([rows[rows % 3 != 1], rows[::2].repeat(2)])
    even = np.arange(len(rows)) % 2 == 0
    after = table.rewritten(rows, {"a": NewValues(even, rows[even] / 4), "y": None}).decode()
    found = json.loads("[{}]".format(after.replace("\n{", ",{")) if lines else after)
    wanted = [records[row] | ({} if at % 2 else {"a": row / 4}) for at, row in enumerate(rows.tolist())]
    assert dump(found) == dump([{key: record[key] for key in record if key != "y"} for record in wanted])


@settings(max_examples=300)
@given(at=st.integers(1, 75), length=st.integers(0, 3), junk=st.text(' \n,:"[]{}-+.0eE1tn', max_size=2))
def test_it_accepts_exactly_what_python_accepts(at, length, junk, tmp_path):
    text = '[{"id": -1.5e3, "b": [true, {"c": null}, {}, "x"], "d": {}}, {"id": 0.25}]'
    text = text[:at] + junk + text[at + length :]
    ours = theirs = None
    with suppress(ValueError, TypeError, KeyError):
        theirs = len([float(record["id"]) for record in json.loads(text)])
    with suppress(InputError):
        ours = len(table_of(text, tmp_path))
    assert ours == theirs


@pytest.mark.parametrize("box", ["[1,2,3]", "[1,2,3,4,5]", "[[1,2,3,4]]", "4", "[1,2,null,4]", "[]", "null"])
@pytest.mark.parametrize(("layout", "where"), [("[@,@,#]", "record 3"), ("@\n\n@\n#\n", "line 4")])
def test_a_box_of_another_shape_is_named(layout, where, box, tmp_path):
    text = layout.replace("@", '{"id":1,"box":[1,2,3,4]}').replace("#", f'{{"id":1,"box":{box}}}')
    with pytest.raises(InputError, match=f"{where}: `box` .*a list of 4 numbers"):
        table_of(text, tmp_path, box=4).numbers("box", 4)


def test_broken_text_is_named_by_line_and_column(tmp_path):
    with pytest.raises(InputError, match=r"line 3, column 10: this is not valid JSON, at 'oops"):
        table_of('[{"id": 1, "a": 100},\n {"id": 2, "a": 100},\n {"id":  oops}]', tmp_path)
