import pytest

import reopt
from tests.reopt.io.samples import (
    Sample,
    coco_results,
    coco_truth,
    givens,
    save,
    save_pictures,
    voc_results,
    voc_truth,
    yolo_results,
)

BOX = "<bndbox><xmin>11</xmin><ymin>21</ymin><xmax>40</xmax><ymax>60</ymax></bndbox>"


def annotation(name):
    return f"<annotation><object><name>{name}</name>{BOX}</object></annotation>"


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("ISO-8859-1", "Küche"), ("gb2312", "杯子"), ("Shift_JIS", "コップ"), ("UTF-16", "杯")],
)
def test_the_declared_encoding_is_read(encoding, name, tmp_path):
    (tmp_path / "a.xml").write_bytes(
        f'<?xml version="1.0" encoding="{encoding}"?>{annotation(name)}'.encode(encoding)
    )
    assert reopt.read_truth(tmp_path).names == [name]


@pytest.mark.parametrize("encoding", ["UTF-8", "ANSI-X"])
def test_a_wrong_or_unknown_encoding_is_named(encoding, tmp_path):
    (tmp_path / "a.xml").write_bytes(
        f'<?xml version="1.0" encoding="{encoding}"?>{annotation("é")}'.encode("latin1")
    )
    with pytest.raises(reopt.InputError, match=f"cannot be read as {encoding}, which it declares"):
        reopt.read_truth(tmp_path)


@pytest.mark.parametrize("line", ["day 2/a b 1", "day 2/a b 1 -1", "day 2/a b 1.jpg  1"])
def test_names_in_a_list_and_in_results_may_have_spaces_and_folders(line, tmp_path):
    for stem in ("day 2/a b 1", "day 2/a b", "day 1/a b 1"):
        save(tmp_path / "Annotations" / f"{stem}.xml", annotation("cup"))
    save(tmp_path / "results" / "comp4_det_val_cup.txt", "day 2/a b 1 0.5 11 21 40 60\n")
    truth, found = reopt.read_pair(save(tmp_path / "ImageSets/Main/cup_val.txt", line), tmp_path / "results")
    assert truth.images.file_names == ["day 2/a b 1"]
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(1)


def test_a_listed_image_without_its_annotation_is_named(tmp_path):
    save(tmp_path / "Annotations" / "a.xml", annotation("cup"))
    with pytest.raises(reopt.InputError, match=r"line 2: .*has no b\.xml"):
        reopt.read_truth(save(tmp_path / "ImageSets/Main/val.txt", "a\nb\n"))


@pytest.mark.parametrize("pictures", ["elsewhere", "JPEGImages"])
def test_a_size_of_0_is_asked_for_and_then_taken_from_the_picture(pictures, tmp_path):
    paths = voc_truth(Sample(sizes=[(200, 100), (0, 0)]), tmp_path), yolo_results(Sample(), tmp_path)
    labels = givens(Sample(), tmp_path)["labels"]
    with pytest.raises(
        reopt.InputError, match=r"size of 'ulm_000001_000019\.png' is not known. Give `images`"
    ):
        reopt.read_pair(*paths, labels)
    folder = save_pictures(Sample(), tmp_path / pictures)
    pair = reopt.read_pair(*paths, labels, folder if pictures == "elsewhere" else None)
    assert reopt.evaluate(*pair).metrics["AP"] == pytest.approx(1)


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
