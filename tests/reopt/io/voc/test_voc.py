import pytest

import reopt
from tests.reopt.io.samples import Sample, givens, save, save_pictures, voc_truth, yolo_results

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
