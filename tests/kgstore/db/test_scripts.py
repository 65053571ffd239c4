"""The user's own Cypher, and its results."""

import json

import pytest

from kgstore import QueryError
from tests.kgstore.samples import value


def test_a_query_only_reads_unless_told(house):
    with pytest.raises(QueryError, match="write=True"):
        house.query("MATCH (n) DETACH DELETE n")
    with pytest.raises(QueryError, match="by zero"):
        house.query("CREATE (:Note {text: ';'}); // one; two\nRETURN 1 / 0;", write=True)
    assert value(house, "RETURN COUNT { (:Note) }") == 0, "a script is whole or not at all"
    with pytest.raises(QueryError, match="`parameters`"):
        house.query("RETURN $term")


def test_results_as_json_csv_pandas_and_py2neo(house):
    table = house.query(
        "MATCH path = (road:Concept {name: 'road'})<-[fact]-() "
        "RETURN road, fact, path, '=1+1' AS text, -2 AS number, "
        "0.0 / 0.0 AS nan, date('2020-02-03') AS day, null AS none"
    )
    (row,) = json.loads(table.to_json())
    assert (row["road"]["name"], row["fact"]["type"], row["path"][0]["start"]["name"]) == (
        "road",
        "AtLocation",
        "car",
    )
    assert list(row.values())[3:] == ["=1+1", -2, None, "2020-02-03", None]
    assert table.cells()[0][2] == '(:Concept {"name": "road"})<-[:AtLocation]-(:Concept {"name": "car"})'
    assert table.to_csv().endswith(",'=1+1,-2,nan,2020-02-03,\n")
    assert table.to_pandas()["number"].tolist() == [-2]
    (fact,) = table.to_py2neo().relationships
    assert (fact.start_node["name"], type(fact).__name__, fact["weight"]) == ("car", "AtLocation", 1)
    assert "&lt;b&gt;" in house.query("RETURN '<b>'")._repr_html_()
