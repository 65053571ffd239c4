"""Maps from labels to concepts."""

import pytest

import reopt
from kgstore import read_map


@pytest.mark.parametrize(
    "text",
    [
        "label,concept\nvan,car\n'=x,Dining Table\n",
        "Term\tClass\ncar\tvan\nDining Table\t'=x",
        "van,car\n'=x,Dining Table",
        "\ufeffMy map;;\r\n;;\r\nConcept;Label;How\r\ncar;van;map\r\n;other;\r\nDining Table;'=x;\r\n",
    ],
)
def test_a_map_as_people_save_it(tmp_path, text):
    (tmp_path / "map.csv").write_bytes(text.encode())
    assert read_map(tmp_path / "map.csv") == {"van": "car", "=x": "Dining Table"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\na,c", "line 2.*already means"),
        ("a,b\nc", "line 2.*two cells"),
        ("a,b\n,c", "line 2.*no label"),
        ("", "holds no label"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, message):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(reopt.InputError, match=message):
        read_map(tmp_path / "map.csv")
