import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import reopt

_ODD = st.sampled_from(
    ["nan", "null", "1", "Café", "a,b", "o'clock", "=1+1", "'=1", "<b>", "-", "a;b", "label", '"']
)
_LABEL = _ODD | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(
    lambda t: t == t.strip()
)


@given(labels=st.lists(_LABEL, min_size=1, max_size=5, unique=True), data=st.data())
def test_labels_and_values_round_trip_exactly(labels, data, tmp_path_factory):
    values = data.draw(arrays(float, (len(labels),) * 2, elements=st.floats(0, allow_infinity=False)))
    path = tmp_path_factory.mktemp("s") / "hybrid.csv"
    reopt.write_similarity(reopt.Similarity(labels, values), path)
    s = reopt.read_similarity(path)
    assert (s.name, list(s.labels)) == ("hybrid", labels)
    assert np.array_equal(s.values, values)
    with path.open(newline="", encoding="utf-8") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)


@pytest.mark.parametrize(
    "text",
    [
        "\ufefflabel;cat;hot dog\r\ncat;1;0,25\r\nhot dog;0,5;2\r\n",
        "sep=;\nMy matrix;;\n;;\nLabel;cat;hot dog;\ncat;1;0.25;\n\nhot dog;5E-01;2;\n",
        "label\tHot_Dog\tCAT\ncat\t0.25\t1\nhot dog\t2\t0.5\n",
        ",cat,hot dog\ncat, 1, 0.25\nhot dog, 0.5, 2",
    ],
)
def test_a_matrix_from_a_spreadsheet_gives_the_same_result(text, tmp_path):
    (tmp_path / "S.csv").write_bytes(text.encode())
    assert reopt.read_similarity(tmp_path / "S.csv").select(["cat", "hot dog"]).values.tolist() == [
        [1, 0.25],
        [0.5, 2],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,cat,dog\ncat,1,0", "square.*'dog'"),
        ("label,cat,dog\ncat,1,0\ncow,0,1", "square.*'dog'"),
        ("label,cat,dog\ncat,1,-1\ndog,0,1", "row 'cat', column 'dog': the entry is -1"),
        ("label,cat,dog\ncat,1,0\ndog,,1", "row 'dog', column 'cat': the cell is empty"),
        ("label,cat,dog\ncat,1,nan\ndog,0,1", "row 'cat', column 'dog'"),
        ("label,cat,cat\ncat,1,0\ncat,0,1", "2 columns are called 'cat'"),
        ("label,cat\ncat,1", "lacks 1 of the labels in use, such as 'dog'"),
        ("1,0\n0,1", "no header"),
    ],
)
def test_a_bad_matrix_is_named(text, message, tmp_path):
    (tmp_path / "S.csv").write_text(text)
    with pytest.raises(reopt.InputError, match=message):
        reopt.read_similarity(tmp_path / "S.csv").select(["cat", "dog"])
