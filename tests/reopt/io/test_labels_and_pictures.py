import pytest
from PIL import Image

import reopt
from tests.reopt.io.samples import (
    Sample,
    coco_truth,
    save,
    save_pictures,
    yolo_results,
)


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
        ("n.csv", 'Class names\r\ncat\r\n"a,b"\r\n', (0, 1)),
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
