import json
import logging
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import reopt
from tests.reopt.io.samples import (
    PETS,
    Sample,
    coco_truth,
    rewritten,
    save,
    save_rows,
)


def test_csv_comes_back_in_its_own_dialect(tmp_path):
    text = "\ufeffRun 7\r\nNote;Image;Class;x1;y1;x2;y2;Conf\r\n"
    text += '"a;""b""";007;cat;1,50;2;30;40;0,5\r\n;007;cat;1;2;3;4;0,50\r\n'
    (tmp_path / "d.csv").write_bytes(text.encode())
    after = rewritten(tmp_path / "d.csv", tmp_path / "out.csv").read_bytes().decode()
    assert after == text.replace("cat", "dog", 1).replace("0,5\r", "0,25\r")


def test_parquet_keeps_its_columns_and_their_types(tmp_path):
    table = pa.table(
        {
            "image_id": pa.array([1, 1], pa.int32()),
            "label": pa.array(["cat", "cat"]).dictionary_encode(),
            "category_id": pa.array([4, 4], pa.uint8()),
            "bbox": pa.array([[1, 2, 30, 40]] * 2, pa.list_(pa.float32(), 4)),
            "score": pa.array([0.5, 0.1], pa.float32()),
            "mask": [b"\0", None],
        }
    )
    pq.write_table(table, tmp_path / "d.parquet")
    after = pq.read_table(rewritten(tmp_path / "d.parquet", tmp_path / "out.parquet"))
    first, second = table.to_pylist()
    assert after.schema == pq.read_schema(tmp_path / "d.parquet")
    assert after.to_pylist() == [first | {"label": "dog", "category_id": 9, "score": 0.25}, second]


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet", ".csv"])
def test_unknown_keys_survive_a_change_of_format(suffix, tmp_path):
    record = {"image_id": 1, "category_id": 4, "bbox": [1, 2, 30, 40], "score": 0.5}
    path = save(tmp_path / "d.json", [record, record | {"camera": "left"}])
    reopt.write_detections(
        reopt.read_detections(rewritten(path, tmp_path / f"out{suffix}")), tmp_path / "back.json"
    )
    back = json.loads((tmp_path / "back.json").read_text())
    assert [(row["category_id"], row["score"], row.get("camera") or None) for row in back] == [
        (9, 0.25, None),
        (4, 0.5, "left"),
    ]


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        ("x y w h", [10, 20, 30, 40]),
        ("XMin YMin XMax YMax", [10, 20, 40, 60]),
        ("width height xmin ymin xmax ymax", [640, 480, 10, 20, 40, 60]),
        ("x_center y_center width height", [25, 40, 30, 40]),
        ("bbox", [[10, 20, 30, 40]]),
        ("xyxy", [[10, 20, 40, 60]]),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_a_tables_titles_give_its_box_convention(columns, values, suffix, tmp_path):
    found = reopt.read_detections(
        save_rows(
            tmp_path / f"d{suffix}",
            [["a", "cat", 0.5, *values]],
            ["image", "class", "confidence", *columns.split()],
        )
    )
    assert found.xywh.tolist() == [[10, 20, 30, 40]]
    assert found.images.has_sizes == (values[0] == 640)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,label,box,score\na,cat,1 2 3 4,0.5", "has no box"),
        ("image,label,x,y,w,h,score,Score\na,cat,1,2,3,4,0.5,0.6", "two columns are called `score`"),
        ('image,label,x,y,w,h,score\na,cat,"1,234",2,3,4,0.5', "line 2, column `x`.*decimals or thousands"),
        ("image,label,x,y,w,h,score\n\na,cat,1,2,3,4,50%", "line 3, column `score`: '50%' is not a number"),
        ("image,label,x,y,w,h,score\na,cat,1,2,3,4,0,5", "line 2: has 8 cells"),
        ("image,label,x,y,w,h,score\na,cat,1,2,3,4\na,cat,1,2,3,4,1", "line 2: `score` is empty"),
        ("image,label,x,y,w,h,det_score\na,cat,1,2,3,4,0.5", "If `det_score` is it, call it that"),
        ('image,label,x,y,w,h\na,"cat,1,2,3,4\na,cat,1,2,3,4', "a quote opens and never closes"),
        (
            "image,class_name,class_id,x,y,w,h,score\na,cat,1,1,2,3,4,0.5\na,cat,2,1,2,3,4,0.5",
            "line 3.*agree",
        ),
        ("a,cat,1,2,3,4,0.5", "has no header"),
        ("image;label;x;y;w;h;score\na;cat;1.234;2;3;4;0,5", "line 2: .*`x`.*thousands"),
    ],
)
def test_an_unclear_table_is_refused(text, message, tmp_path):
    with pytest.raises(reopt.InputError, match=message):
        reopt.read_detections(save(tmp_path / "d.csv", text))


def test_unknown_keys_are_not_taken_for_the_class_or_the_image(tmp_path):
    record = {"image_id": 1, "category_id": 4, "bbox": [1, 2, 30, 40], "score": 0.5}
    records = [record | {"label": note, "name": note, "path": note, "x": 0} for note in ("crop 1", "crop 2")]
    found = reopt.read_detections(save(tmp_path / "d.json", records), PETS)
    assert (found.names, found.images.ids) == (["cat", "cat"], [1])


def test_a_row_without_a_box_stands_for_an_image_without_objects(tmp_path):
    truth = reopt.read_truth(save(tmp_path / "t.csv", "image,label,x,y,w,h\nb,,,,,\na,cat,1,2,3,4\n"))
    assert (truth.images.ids, truth.offsets.tolist(), truth.names) == (["b", "a"], [0, 0, 1], ["cat"])


@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".csv", ".parquet"])
def test_detections_without_any_score_get_one(suffix, tmp_path, caplog):
    rows = [[100 + image, label, box] for image, label, box in Sample().objects]
    path = save_rows(tmp_path / f"d{suffix}", rows, ["image_id", "category_id", "bbox"])
    with caplog.at_level(logging.INFO):
        _, found = reopt.read_pair(coco_truth(Sample(), tmp_path), path)
    assert found.score.tolist() == [1, 1]
    assert caplog.text.count("has no scores") == 1
    reopt.write_detections(replace(found, score=[0.25, 1]), tmp_path / f"out{suffix}")
    assert reopt.read_detections(tmp_path / f"out{suffix}").score.tolist() == [0.25, 1]
    with pytest.raises(reopt.InputError, match="truth goes first"):
        reopt.read_pair(path, tmp_path / "truth.json")
