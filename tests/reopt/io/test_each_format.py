"""What is particular to one format."""

import json
import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import reopt
from tests.reopt.io.samples import (
    NAMES,
    Sample,
    cityscapes_truth,
    coco_dataset,
    coco_results,
    coco_truth,
    givens,
    save,
    save_pictures,
    save_rows,
    voc_results,
    voc_truth,
    yolo_files,
    yolo_results,
    yolo_truth,
)

PETS = reopt.Labels(("cat", "dog"), (4, 9))


def rewritten(path, output, **options):
    """The first row gets the score 0.25 and the label dog."""
    found = reopt.read_detections(path, **({"labels": PETS} | options))
    first = found.row == 0
    dog = found.labels.names.index("dog")
    reopt.write_detections(
        replace(found, score=np.where(first, 0.25, found.score), label=np.where(first, dog, found.label)),
        output,
    )
    return output


RECORD = (
    '{ "score" : 0.50, "segmentation": {"size": [4, 4], "counts": "a\\\\\\"}"}, "category_id": 4,'
    ' "image_id": "é", "keypoints": [1.0, 2e0, NaN], "bbox": [1, 2.50, 30, 4e1],'
    ' "mine": {"score": 1, "category_id": 4}}'
)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("d.json", "[\n @,\n @\n]\n"),
        ("d.jsonl", "@\r\n@\r\n"),
        ("d.json", '{"info": 1, "annotations": [@, @], "z": []}'),
    ],
)
def test_json_values_come_back_as_they_were_written(name, layout, tmp_path):
    text = layout.replace("@", RECORD)
    (tmp_path / name).write_bytes(text.encode())
    after = rewritten(tmp_path / name, tmp_path / f"out{name}").read_bytes().decode()
    wanted = text.replace("0.50", "0.25", 1).replace('"category_id": 4', '"category_id": 9', 1)
    assert after.replace(" ", "") == wanted.replace(" ", "")
    assert RECORD in after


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


def test_the_largest_probability_is_the_new_score_and_others_yield_only_to_it(tmp_path):
    probabilities = np.array([[0.5, 0.125], [0.5, 0.125]], np.float16)
    arrays = {"image_id": [1, 1], "bbox": [[1, 2, 30, 40]] * 2, "category_id": [4, 5], "mine": [7, 8]}
    np.savez(tmp_path / "d.npz", probabilities=probabilities, **arrays)
    labels = reopt.Labels(("cat", "cow", "dog"), (4, 5, 9))
    with np.load(rewritten(tmp_path / "d.npz", tmp_path / "out.npz", labels=labels)) as after:
        assert after["probabilities"] == pytest.approx(np.array([[0.25, 0.125, 0.25], [0.5, 0.125, 0]]))
        assert (after["category_id"].tolist(), after["mine"].tolist()) == ([4, 5, 9], [7, 8])
    assert reopt.read_detections(tmp_path / "out.npz", labels).names == ["dog", "cat"]


def test_truth_that_spells_a_class_in_two_ways_says_so(tmp_path, caplog):
    reopt.read_truth(save(tmp_path / "t.csv", "image,label,x,y,w,h\na,Car,1,2,3,4\na,car,1,2,3,4\n"))
    assert "'Car' and 'car' count as two classes" in caplog.text


def test_the_truths_own_sizes_outrank_resized_pictures(tmp_path):
    small = save_pictures(Sample(sizes=[(20, 10), (12, 16), (20, 10)]), tmp_path / "small")
    truth, found = reopt.read_pair(
        coco_truth(Sample(), tmp_path), yolo_results(Sample(), tmp_path), images=small
    )
    assert found.xywh == pytest.approx(truth.xywh)
    assert truth.images.folder == small


def test_a_row_without_a_box_stands_for_an_image_without_objects(tmp_path):
    truth = reopt.read_truth(save(tmp_path / "t.csv", "image,label,x,y,w,h\nb,,,,,\na,cat,1,2,3,4\n"))
    assert (truth.images.ids, truth.offsets.tolist(), truth.names) == (["b", "a"], [0, 0, 1], ["cat"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d["images"].append(d["images"][0]), "image 4: the id 100 is also that of image 1"),
        (lambda d: d["images"].pop(0), "annotation 1: `images` lacks the image_id 100"),
        (lambda d: d["categories"].pop(2), "annotation 2: `categories` lacks the category_id 2"),
        (lambda d: d["categories"][2].update(name="person"), "2 classes have the name 'person'"),
        (lambda d: d["annotations"][1].pop("bbox"), "annotation 2: `bbox` is missing"),
        (lambda d: d.pop("annotations"), "no list of `annotations`"),
    ],
)
def test_a_coco_dataset_that_contradicts_itself(change, message, tmp_path):
    change(dataset := coco_dataset(Sample()))
    with pytest.raises(reopt.InputError, match=message):
        reopt.read_truth(save(tmp_path / "t.json", dataset))


def test_an_unused_category_may_repeat_a_name(tmp_path):
    dataset = coco_dataset(Sample())
    dataset["categories"].insert(0, {"id": 50, "name": "car"})
    truth = reopt.read_truth(save(tmp_path / "t.json", dataset))
    assert (truth.labels, truth.names) == (reopt.Labels.of(NAMES), ["person", "car"])


def test_lvis_says_which_classes_were_looked_for(tmp_path):
    dataset = coco_dataset(Sample())
    for image in dataset["images"]:
        image |= {"neg_category_ids": [], "coco_url": f"http://example.org/val/{image.pop('file_name')}"}
    dataset["images"][1] |= {"neg_category_ids": [4, 5], "not_exhaustive_category_ids": [2]}
    dataset["categories"][2]["frequency"] = "r"
    truth = reopt.read_truth(save(tmp_path / "t.json", dataset))
    assert truth.images.file_names[0] == "ulm_000000_000019.png"
    assert truth.coverage.absent == {100: set(), 101: {4, 5}, 102: set()}
    assert (truth.coverage.incomplete[101], truth.coverage.frequency) == ({2}, {2: "r"})
    assert reopt.read_truth(coco_truth(Sample(), tmp_path)).coverage is None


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


@pytest.mark.parametrize("scores", [[{"score": 0.5}, {}], [{}, {"score": 0.5}]])
def test_a_score_on_only_some_rows_is_an_error(scores, tmp_path):
    records = [{"image_id": 1, "category_id": 4, "bbox": [1, 2, 30, 40]} | score for score in scores]
    with pytest.raises(reopt.InputError, match=rf"record {scores.index({}) + 1}: `score` is missing"):
        reopt.read_detections(save(tmp_path / "d.json", records))


def ultralytics(tmp_path, *ids):
    rows = [[7, "0007.jpg", key, [1, 2, 30, 40], 0.5] for key in ids]
    return save_rows(tmp_path / "d.json", rows, ["image_id", "file_name", "category_id", "bbox", "score"])


@pytest.mark.parametrize(
    ("ids", "labels", "names"),
    [
        ([1, 20], "voc", ["aeroplane", "tvmonitor"]),
        ([18, 90], "coco80", ["dog", "toothbrush"]),
        ([12, 17], "coco80", ["stop sign", "dog"]),
        ([1, 3], "coco80", ["person", "car"]),
        ([1, 18], "coco", ["person", "dog"]),
    ],
)
def test_ultralytics_numbering(ids, labels, names, tmp_path):
    found = reopt.read_detections(ultralytics(tmp_path, *ids), labels)
    assert found.names == names
    reopt.write_detections(replace(found, label=found.label[::-1]), tmp_path / "out.json")
    assert [row["category_id"] for row in json.loads((tmp_path / "out.json").read_text())] == ids[::-1]


def test_ultralytics_numbering_that_fits_two_ways_is_refused(tmp_path):
    with pytest.raises(reopt.InputError, match="fits both"):
        reopt.read_detections(ultralytics(tmp_path, 1, 18), "coco80")


def test_ultralytics_joins_on_the_file_name_not_the_id(tmp_path):
    images = [
        {"id": 7, "file_name": "0001.jpg"},
        {"id": 1, "file_name": "val/0007.jpg", "width": 50, "height": 60},
    ]
    found = reopt.read_detections(
        ultralytics(tmp_path, 1), images=save(tmp_path / "i.json", {"images": images})
    )
    assert (found.images.ids, found.images.sizes.tolist()) == ([1], [[50, 60]])


def yolo(tmp_path, *lines):
    save(tmp_path / "predict" / "labels" / "a.txt", "\n".join(lines) + "\n")
    Image.new("1", (200, 100)).save(tmp_path / "predict" / "a.png")
    return tmp_path / "predict" / "labels"


BOX = "0.5 0.5 0.2 0.4"
KEYPOINTS = "0.45 0.4 0.9 0.55 0.6 0.8 0 0 0.1"
SHAPES = [
    BOX,
    f"{BOX} {KEYPOINTS}",
    f"{BOX} 0.45 0.4 0.55 0.6",
    "0.4 0.3 0.6 0.5 0.5 0.7",
    "0.6 0.7 0.4 0.7 0.4 0.3 0.6 0.3",
]


@pytest.mark.parametrize("track", ["", " 12"])
@pytest.mark.parametrize("shape", SHAPES)
def test_yolo_boxes_keypoints_outlines_and_tracks(shape, track, tmp_path):
    folder = yolo(tmp_path, f"0 {shape} 0.75{track}")
    found = reopt.read_detections(folder)
    assert (found.xywh[0], found.score) == (pytest.approx([80, 30, 40, 40]), 0.75)
    assert (rewritten(folder, tmp_path / "out") / "a.txt").read_text() == f"1 {shape} 0.25{track}\n"


@pytest.mark.parametrize("line", [*SHAPES, f"{BOX} 12"])
def test_yolo_without_confidence_names_save_conf(line, tmp_path):
    with pytest.raises(reopt.InputError, match=r"a\.txt, line 1: .*save_conf"):
        reopt.read_detections(yolo(tmp_path, f"0 {line}"))


@pytest.mark.parametrize("shape", SHAPES)
def test_yolo_truth_of_each_shape(shape, tmp_path):
    assert reopt.read_truth(yolo(tmp_path, f"0 {shape}")).xywh[0] == pytest.approx([0.4, 0.3, 0.2, 0.4])


def test_yolo_needs_sizes_to_be_rescored_or_evaluated(tmp_path):
    folder = yolo_results(Sample(), tmp_path)
    with pytest.raises(reopt.InputError, match="`images`"):
        reopt.read_detections(folder)
    with pytest.raises(reopt.InputError, match="`images`"):
        reopt.read_pair(yolo_files(Sample(), Sample().objects, tmp_path / "wanted"), folder)


def test_yolo_indices_are_never_taken_for_ids_from_one(tmp_path):
    dataset = coco_dataset(Sample(objects=[]))
    dataset["categories"] = [{"id": key + 1, "name": name} for key, name in enumerate(NAMES)][::-1]
    truth, folder = (
        save(tmp_path / "t.json", dataset),
        yolo_results(Sample(detections=Sample().detections[1:]), tmp_path),
    )
    with pytest.raises(reopt.InputError, match=r"indices from 0.*`labels`"):
        reopt.read_pair(truth, folder)
    assert reopt.read_pair(truth, folder, labels=truth)[1].names == ["car"]


@pytest.mark.parametrize("given", ["data.yaml", ".", "labels/val"])
def test_a_yolo_dataset_is_its_val_split_with_train_as_background(given, tmp_path):
    yaml = yolo_truth(Sample(), tmp_path)
    assert not reopt.has_background(yaml)
    save(yaml, yaml.read_text() + "train: [train.txt]\n")
    save(yaml.parent / "train.txt", "./images/train/a.jpg\n./images/train/empty.jpg\n")
    save(yaml.parent / "labels" / "train" / "a.txt", f"4 {BOX}\n")
    truth = reopt.read_truth(yaml.parent / given)
    assert (truth.names, len(truth.images)) == (["person", "car"], 3)
    assert (truth.images.folder / truth.images.file_names[2]).is_file()
    background = reopt.read_background(yaml)
    assert reopt.has_background(yaml)
    assert (background.names, len(background.images)) == (["bus"], 2)


def test_a_roboflow_export(tmp_path):
    yolo_files(Sample(), Sample().objects, tmp_path / "valid" / "labels")
    save_pictures(Sample(), tmp_path / "valid" / "images")
    yaml = save(
        tmp_path / "data.yaml",
        "train: ../train/images\nval: ../valid/images\nnc: 3\nnames: [no, '1', null]\n",
    )
    assert reopt.read_truth(yaml).names == ["no", "null"]
    assert not reopt.has_background(yaml)


def test_a_label_file_without_a_picture_is_passed_over_and_named(tmp_path, caplog):
    yaml = yolo_truth(Sample(), tmp_path)
    (yaml.parent / "images" / "val" / Sample().file_name(1)).unlink()
    assert reopt.read_truth(yaml).names == ["person"]
    assert "without a picture, such as 'ulm_000001_000019.txt'" in caplog.text


def test_a_folder_of_output_replaces_an_earlier_one_and_nothing_else(tmp_path):
    found = reopt.read_detections(yolo_results(Sample(), tmp_path), **givens(Sample(), tmp_path))
    for _ in range(2):
        reopt.write_detections(found, tmp_path / "out")
    notes = save(tmp_path / "out" / "notes.md", "mine")
    with pytest.raises(reopt.InputError, match=r"notes\.md"):
        reopt.write_detections(found, tmp_path / "out")
    assert notes.read_text() == "mine"
    with pytest.raises(reopt.InputError, match="not detections"):
        reopt.write_detections(found, yolo_files(Sample(), Sample().objects, tmp_path / "labelled"))


def test_voc_decimals_parts_and_difficult(tmp_path):
    small = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox>"
    part = f"<part><name>hand</name>{small}</part>"
    box = "<bndbox><xmax>40.5</xmax><xmin> 10.5 </xmin><ymin>21</ymin><ymax>60</ymax></bndbox>"
    text = f"<annotation><object>{part}<name>person</name><difficult>1</difficult>{box}</object></annotation>"
    truth = reopt.read_truth(save(tmp_path / "a.xml", f'<?xml version="1.0" encoding="utf-8"?>{text}'))
    assert (truth.names, truth.xywh.tolist(), truth.difficult.tolist()) == (
        ["person"],
        [[9.5, 20, 31, 40]],
        [True],
    )


def test_a_voc_image_set_picks_its_annotations(tmp_path):
    voc_truth(Sample(), tmp_path)
    assert reopt.read_truth(save(tmp_path / "ImageSets" / "Main" / "test.txt", Sample().stem(1))).names == [
        "car"
    ]


def test_ids_never_join_a_truth_that_has_only_names(tmp_path):
    images = givens(Sample(), tmp_path)["images"]
    with pytest.raises(reopt.InputError, match=r"only names.*`labels`"):
        reopt.read_pair(voc_truth(Sample(), tmp_path), coco_results(Sample(), tmp_path), images=images)


def test_voc_results_of_two_runs_are_refused(tmp_path):
    save(voc_results(Sample(), tmp_path) / "comp3_det_val_car.txt", "")
    with pytest.raises(reopt.InputError, match="several runs"):
        reopt.read_pair(coco_truth(Sample(), tmp_path), tmp_path / "results")


def test_a_class_name_never_leads_out_of_the_output_folder(tmp_path):
    found = reopt.read_detections(coco_results(Sample(), tmp_path), reopt.Labels.of(["/../../x", "b", "c"]))
    with pytest.raises(reopt.InputError, match="cannot be part of a file name"):
        reopt.write_detections(found, tmp_path / "out", format="voc_results")


def test_cityscapes_polygons_and_then_visible_pixels(tmp_path, caplog):
    folder = cityscapes_truth(Sample(sizes=[(200, 100)]), tmp_path)
    file = next(folder.rglob("*.json"))
    square = [[10, 10], [29, 10], [29, 29], [10, 29]]
    objects = [
        {"label": "car", "polygon": square},
        {"label": "cargroup", "polygon": [[190, -5], [250, 9], [190, 9]]},
        {"label": "person", "polygon": square, "deleted": 1},
        {"label": "caravan", "polygon": square},
        {"label": "polegroup", "polygon": square},
    ]
    save(file, {"imgWidth": 200, "imgHeight": 100, "objects": objects})
    caplog.set_level(logging.INFO)
    truth = reopt.read_truth(folder)
    assert (truth.names, truth.crowd.tolist()) == (["car", "car"], [False, True])
    assert truth.xywh.tolist() == [[10, 10, 20, 20], [190, 0, 10, 10]]
    assert "polygons' extents" in caplog.text

    pixels = np.full((100, 200), 7, np.uint16)
    pixels[10:30, 10:30], pixels[10:30, 20:40], pixels[:10, 190:], pixels[50, :3] = 26000, 29000, 26, 24001
    Image.fromarray(pixels).save(str(file).replace("polygons.json", "instanceIds.png"))
    truth = reopt.read_truth(folder)
    assert truth.xywh.tolist() == [[190, 0, 10, 10], [0, 50, 3, 1], [10, 10, 10, 20]]
    assert (truth.names, truth.crowd.tolist(), truth.area.tolist()) == (
        ["car", "person", "car"],
        [True, False, False],
        [100, 3, 200],
    )
    assert "visible pixels" in caplog.text


def test_a_picture_that_the_camera_turned_has_its_shown_size(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 10)).save(tmp_path / "a.jpg", exif=exif)
    assert reopt.read_images(tmp_path).sizes.tolist() == [[10, 40]]


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("n.txt", "\ufeffcat \r\na,b\r\n\r\n", (0, 1)),
        ("n.txt", "__background__\ncat\nN/A\na,b", (1, 3)),
        ("n.yaml", "names:\n  5: a,b\n  2: cat\n", (2, 5)),
        ("n.csv", "Classes\nName;ID\ncat;7\na,b;9\n", (7, 9)),
    ],
)
def test_label_files(name, text, ids, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert reopt.read_labels(tmp_path / name) == reopt.Labels(("cat", "a,b"), ids)


@pytest.mark.parametrize(
    ("text", "message"), [("cat\n\ndog", "line 2"), ("cat\ncat", "2 classes"), ("", "no class")]
)
def test_unclear_label_files_are_refused(text, message, tmp_path):
    with pytest.raises(reopt.InputError, match=message):
        reopt.read_labels(save(tmp_path / "n.txt", text))
