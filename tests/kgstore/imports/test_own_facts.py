"""Tables of own facts, before any server sees them."""

import pytest

from kgstore.imports.own_facts import read_own_facts
from reopt import InputError
from tests.kgstore.samples import fact_rows


@pytest.mark.parametrize(
    "text",
    [
        "start,relation,end,weight\ncup,AtLocation,dining table,2.5\nhead,PartOf,body,\n",
        "start,relation,end,weight\ncup,AtLocation,dining table,2.5\n"
        "start,relation,end,weight\nhead,PartOf,body",
        "cup,AtLocation,dining_table,2.5\nhead,PartOf,body\n",
        "\ufeffOur facts;;;\r\n;;;\r\nWeight;END;Relation;Start\r\n"
        "2,5;Dining-Table;at location;Cup\r\n\r\n1;body;part_of;head",
        "subject\tpredicate\tobject\tweight\tnote\n"
        "/c/en/cup/n\t/r/AtLocation\tdining table\t2.5\tx\nhead\tPartOf\tbody\n",
        "cup,AtLocation,dining table,2.5\nhead,PartOf,body\ncup,IsA,Cup\ncup,IsA,mug,0\n",
    ],
)
def test_own_facts_as_people_save_them(tmp_path, text):
    (tmp_path / "facts.csv").write_bytes(text.encode())
    assert fact_rows(read_own_facts(tmp_path / "facts.csv")) == [
        ("cup", "AtLocation", "dining_table", 2.5),
        ("head", "PartOf", "body", 1),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,relation,end\n", "no fact"),
        ("start,end\na,b\n", "no column 'relation'"),
        ("a,IsA,b\nc,IsA\n", "line 2: has 2 cells"),
        ("a,IsA,b\nc,,d\n", "line 2: the relation is empty"),
        ("a,IsA,b,heavy\n", "line 1: 'heavy' is not a number"),
        ("a,IsA,b,nan\n", "line 1: .*finite"),
        ("a,Is\0A,b\n", "control character"),
        ("a,IsA,b,-1\n", "holds only.*never with"),
        ("source,target,weight\ncup,kitchen,3\n", "line 1: looks like a header.*no column 'relation'"),
        ("start,relation,end\nAtLocation,cup,kitchen\n", "line 2: 'AtLocation' is a relation"),
        ("a,IsA,b\nc,IsA,d\nPartOf,e,f\n", "line 3: 'PartOf' is a relation"),
        ("start,relation,end,times\na,IsA,b,3\n", "'times' holds numbers"),
        ("Source,Target,Type,Label\na,b,Directed,never in\n", "type or its label"),
        ("a,IsA," + "b" * 1001, "limit is 1,000"),
        ("".join(f"a,r{at} of,b\n" for at in range(1001)), "1,001 different relations"),
    ],
    ids=lambda given: given[:30],
)
def test_bad_own_facts_are_refused(tmp_path, text, message):
    (tmp_path / "facts.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_own_facts(tmp_path / "facts.csv")


def read(tmp_path, text):
    (tmp_path / "facts.csv").write_text(text)
    return fact_rows(read_own_facts(tmp_path / "facts.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "atlocation\tcup\tkitchen\t2.0\nisa\tplate\tdish\t1.0",
        "cup,kitchen,AtLocation,2\nplate,dish,is a",
        "/r/AtLocation,/c/en/cup,/c/en/kitchen,2\n/r/IsA,/c/en/plate,/c/en/dish,1",
        "Concept 2,Link,Concept 1,Strength\nkitchen,AtLocation,cup,2\ndish,IsA,plate,1",
        ":START_ID,:END_ID,:TYPE,score\ncup,kitchen,AtLocation,2\nplate,dish,IsA,1",
        ",head_id,head,rel,tail,weight\n0,7,cup,AtLocation,kitchen,2\n1,8,plate,IsA,dish,1",
        "Source,Target,Label,Weight\ncup,kitchen,AtLocation,2\nplate,dish,IsA,1",
    ],
)
def test_columns_that_are_plainly_in_another_order_are_read_rightly(tmp_path, text):
    assert read(tmp_path, text) == [("cup", "AtLocation", "kitchen", 2), ("plate", "IsA", "dish", 1)]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("parked at,forklift,dock", "relation,start,end"),
        ("forklift,dock,never in\ncrane,box,lifts", "start,end,relation"),
        ("serves,forklift,dock\nadjoins,dock,gate", "relation,start,end"),
        ("".join(f"serves,{each},dock\n" for each in ("forklift", *"abcdef")), "relation,start,end"),
        ("2,forklift,serves,dock", "weight,start,relation,end"),
        ("forklift,dock,2,serves", "start,end,weight,relation"),
    ],
)
def test_a_doubtful_order_is_refused_and_a_header_settles_it(tmp_path, text, header):
    with pytest.raises(InputError, match=r"column \d.*Put a header"):
        read(tmp_path, text)
    assert read(tmp_path, f"{header}\n{text}")[0][::2] == ("forklift", "dock")


@pytest.mark.parametrize(
    "text",
    [
        "forklift,lifts,pallet\nforklift,tows,cart\nforklift,blocks,aisle",
        "head,hits,target,2\nsource,type,cup,2",
        "smoking,triggers,causes\ncup,holds,tea",
        "".join(f"thing{at},serves,dock\n" for at in range(30)),
    ],
)
def test_the_usual_order_is_not_doubted(tmp_path, text):
    assert [fact[:3] for fact in read(tmp_path, text)] == [tuple(row.split(",")[:3]) for row in text.split()]


def test_each_own_relation_is_listed_as_it_is_taken(tmp_path, caplog):
    relations = ["carries", "rarely in", "needs", "at location", "never in", "antonym"]
    with caplog.at_level("INFO", "kgstore"):
        assert len(read(tmp_path, "".join(f"a,{relation},b\n" for relation in relations))) == 6
    assert "never walked: never in, Antonym." in caplog.text
    assert "raise S: carries, rarely in, Needs." in caplog.text
