"""The compiled scanner against Python's own parser."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reopt.io import json_table
from reopt.io.json_table import JsonTable
from reopt.io.table import Change
from reopt.support.errors import InputError

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(max_size=5)
    | st.just('},{"a":'),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["a", "box", "", "é"]), inner)
    ),
    max_leaves=8,
)
NUMBERS = st.floats(allow_nan=False)
RECORDS = st.lists(
    st.fixed_dictionaries(
        {"x": VALUES, "a": NUMBERS, "y": VALUES, "box": st.lists(NUMBERS, min_size=4, max_size=4)}
    )
)


def table_of(text, **widths):
    table = JsonTable("test", text.encode(), 0)
    table.prepare(widths)
    return table


def test_numbers_are_rounded_exactly_as_python_does():
    random = np.random.default_rng(0)
    doubles = random.random(60_000) * 10.0 ** random.integers(-9, 12, 60_000)
    singles = doubles.astype(np.float32).tolist()
    texts = [*map(repr, doubles.tolist()), *map(repr, singles), *(f"{-x:.17e}" for x in singles)]
    texts += [
        f"{x:.{digits}f}" for x, digits in zip(singles, random.integers(0, 25, len(singles)), strict=True)
    ]
    # Halfway between two floats, and other edges.
    texts += [
        "9007199254740993",
        "4503599627370496.5",
        "4503599627370497.5",
        "0.0",
        "-0.0",
        "1E+2",
        "0e0",
        "1e-400",
    ]
    texts += [
        "0.000000000000000000001",
        "0.00000000000000000000000001",
        "18446744073709551617",
        "1e22",
        "1e23",
    ]
    table = table_of("[" + ",".join(f'{{"a":{text}}}' for text in texts) + "]", a=1)
    assert table.numbers("a").tolist() == list(map(float, texts))


@given(records=RECORDS, indent=st.sampled_from([None, 1]), lines=st.booleans(), threads=st.booleans())
def test_fields_are_found_and_replaced_among_any_values(records, indent, lines, threads):
    dump = json.JSONEncoder(indent=indent, ensure_ascii=False).encode
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_table, "_BLOCK_ROWS", 2)
        patch.setattr(json_table, "_BYTES_A_THREAD", 20 if threads else 2**30)
        patch.setattr(json_table, "CORES", 5)
        table = table_of("\n".join(map(dump, records)) if lines else dump(records), a=1, box=4)
    assert table.numbers("a").tolist() == [record["a"] for record in records]
    assert table.numbers("box", 4).tolist() == [record["box"] for record in records]
    rows = np.arange(len(records))[::-1]
    changes = {
        "box": Change(rows % 2 == 0, ["a\nb"] * int((rows % 2 == 0).sum())),
        "a": Change(rows >= 0, rows / 4),
    }
    assert json.loads(b"[%b]" % table.joined(rows, changes, b",")) == [
        records[row] | {"a": row / 4} | ({} if row % 2 else {"box": "a\nb"}) for row in rows.tolist()
    ]


@settings(max_examples=600)
@given(at=st.integers(1, 75), length=st.integers(0, 3), junk=st.text(' \n\0,:"[]{}-+.0eE1tn', max_size=2))
def test_it_accepts_exactly_what_python_accepts(at, length, junk):
    text = '[{"a": -1.5e3, "b": [true, {"c": null}, [], "x"], "d": {}}, {"a": 0.25}]'
    text = text[:at] + junk + text[at + length :]
    ours = theirs = None
    with suppress(ValueError):
        records = json.loads(text)
        theirs = len(records) if all(isinstance(record, dict) for record in records) else None
    with suppress(InputError):
        ours = len(table_of(text, a=1))
    assert ours == theirs


@pytest.mark.parametrize(
    "box",
    [
        "[1,2,3]",
        "[1,2,3,4,5]",
        "[[1,2,3,4]]",
        "[1,2,3,[4]]",
        "4",
        '{"a":1,"b":2,"c":3,"d":4}',
        "[1,2,null,4]",
        "[]",
    ],
)
@pytest.mark.parametrize("before", ["", '"box":[1,2,3,4],'])
def test_a_box_of_another_shape_is_named(before, box):
    table = table_of(f'[{{"box":[1,2,3,4]}},{{{before}"box":{box}}}]', box=4)
    with pytest.raises(InputError, match=r"record 2: `box` is .* a list of 4 numbers"):
        table.numbers("box", 4)
