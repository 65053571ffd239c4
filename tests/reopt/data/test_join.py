from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from reopt.data.joining.images import match_images
from reopt.data.joining.join import detector_labels, join

OWN = reopt.Labels(("cat", "Hot Dog", "yeti"), (0, 1, 2))
THEIRS = reopt.Labels(("hot_dog", "cow", "cat"), (7, 8, 9))


def detections(image, label, labels=OWN, **fields):
    count = len(image)
    return reopt.Detections.grouped(
        np.array(image, int),
        images=reopt.Images.of([10, 11, 12]),
        labels=labels,
        label=np.array(label, int),
        xywh=np.arange(4.0 * count).reshape(-1, 4),
        score=np.linspace(0.1, 0.9, count),
        row=np.arange(count),
        **fields,
    )


def images(*pairs):
    return reopt.Images([key for key, _ in pairs], [name for _, name in pairs], np.ones((len(pairs), 2)))


def test_classes_join_by_name_and_images_by_id():
    known = reopt.Images.of([12, 99, 10])
    joined = join(
        detections([0, 2], [0, 1], probabilities=np.array([[6.0, 2, 1], [3, 5, 1]])), THEIRS, known
    ).detections
    assert joined.labels is THEIRS and joined.images is known
    assert (joined.offsets.tolist(), joined.names, joined.row.tolist()) == (
        [0, 1, 1, 2],
        ["hot_dog", "cat"],
        [1, 0],
    )
    assert joined.probabilities.tolist() == [[5, 0, 3], [2, 0, 6]]


def test_what_already_agrees_is_not_copied():
    found = detections([0, 2], [0, 1])
    assert join(found, found.labels, found.images).detections is found


def test_numbers_take_the_names_of_their_ids_and_may_become_any_class():
    found = detections([0], [0], reopt.Labels(("9",), (9,), named=False))
    joined = join(found, THEIRS)
    assert (joined.detections.names, detector_labels(found, THEIRS)) == (["cat"], THEIRS)
    assert joined.restore(replace(joined.detections, label=np.array([1]))).names == ["cow"]


def test_a_detector_with_its_own_list_keeps_it():
    assert detector_labels(detections([0], [0]), THEIRS) == OWN


@given(
    rows=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(0, 2)), max_size=12),
    known=st.lists(st.integers(10, 13), unique=True),
)
def test_restoring_puts_back_what_was_left_aside(rows, known):
    image, label, copies = np.array(rows, int).reshape(-1, 3).T
    found = detections(image, label)
    joined = join(found, THEIRS, reopt.Images.of(known), ignore_unknown=True)
    changed = joined.detections.take_rows(
        np.repeat(np.arange(len(joined.detections)), copies[joined.detections.row])
    )
    restored = joined.restore(replace(changed, score=-changed.score, label=2 - changed.label))

    wanted = []
    for position in range(3):
        seconds = []
        for at in np.flatnonzero(found.image == position):
            row, score = found.row[at], found.score[at]
            if label[row] == 2 or 10 + position not in known:
                wanted.append((position, row, label[row], score))
            else:
                wanted += [(position, row, 1 - label[row], -score)] * int(copies[row] > 0)
                seconds += [(position, row, 1 - label[row], -score)] * int(copies[row] > 1)
        wanted += seconds
    ours = list(zip(restored.image, restored.row, restored.label, restored.score, strict=True))
    assert ours == wanted
    assert restored.labels is OWN and restored.images is found.images
    assert len(joined.aside.rows) + len(joined.detections) == len(found)


def test_what_is_left_aside_is_told():
    aside = join(detections([0, 1, 1], [2, 0, 0]), THEIRS, reopt.Images.of([10]), ignore_unknown=True).aside
    assert (aside.rows.tolist(), aside.labels, aside.images) == ([0, 1, 2], ("yeti",), (1,))
    assert "3 detections" in str(aside) and "yeti" in str(aside)


@pytest.mark.parametrize(
    ("own", "known", "found"),
    [
        ([(1, ""), (2, "")], [(2, "1.jpg"), (1, "2.jpg")], [1, 0]),
        ([(139, ""), (7, "")], [("0007", "0007.jpg"), ("0139", "0139.jpg")], [1, 0]),
        ([("0139", "")], [(139, "COCO_val2014_0139.jpg")], [0]),
        ([(1, ""), (5, ""), (6, "")], [(1, "a.jpg"), (2, "5.jpg")], [0, -1, -1]),
        ([(1, ""), (3, "")], [(0, "1.jpg"), (1, "2.jpg"), (2, "3.jpg")], [0, 2]),
        ([(1, "b.jpg")], [(1, "a.jpg")], [-1]),
        ([("x", "C:\\set\\b\\1.jpg")], [(1, "a/1.jpg"), (2, "b/1.jpg")], [1]),
        ([("a.rf.1", "a.rf.1")], [(1, "a.rf.2.jpg"), (2, "a.rf.1.JPG")], [1]),
        ([("ulm_1_2", "ulm_1_2")], [(1, "ulm/ulm_1_2_leftImg8bit.png")], [0]),
        ([(1, "1.jpg"), (2, "01.jpg")], [(9, "1.jpg")], [0, -1]),
    ],
)
def test_images_join_by_name_then_id_then_stem(own, known, found):
    assert match_images(images(*own), images(*known), "test").tolist() == found


@pytest.mark.parametrize(
    ("own", "known"),
    [
        ([("1", "1")], [(1, "a/1.jpg"), (2, "b/1.jpg")]),
        ([("a", "a/1.jpg"), ("b", "b/1.jpg")], [(1, "1.jpg")]),
    ],
)
def test_a_name_that_fits_two_images_is_refused(own, known):
    with pytest.raises(reopt.InputError, match="several share that name"):
        match_images(images(*own), images(*known), "test")
