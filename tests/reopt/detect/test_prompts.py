"""Which of an open-vocabulary detector's answers are kept. `test_owlvit.py` runs the model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask

import reopt
from reopt.data.translation import Entry
from reopt.detect.prompts import Prompts
from reopt.io.tables.translation import is_translation

WORDS = {
    "pet": ["pet", "cat", "dog", "hamster", "parrot", "goldfish"],
    "toy": ["toy", "teddy_bear", "parrot"],
}
MAP = reopt.Translation(
    (*(Entry(word, label) for label, words in WORDS.items() for word in words), Entry("gizmo", ""))
)


def answers(seed, texts, boxes=150):
    rng = np.random.default_rng(seed)
    return rng.uniform([0, 0, 20, 20], [80, 80, 40, 40], (boxes, 4)), rng.random((boxes, texts))


def suppressed(xywh, scores):
    """The best 100 pairs of box and label that no better one of that label overlaps by over a half."""
    overlap, kept = mask.iou(xywh, xywh, [0] * len(xywh)), []
    for box, label in sorted(np.ndindex(scores.shape), key=lambda pair: -scores[pair]):
        if len(kept) < 100 and all(overlap[box, other] <= 0.5 for other, its in kept if its == label):
            kept.append((box, label))
    return kept


def rows(found):
    return [
        (*box, score, label) for box, score, label in zip(found.xywh, found.score, found.label, strict=True)
    ]


@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from([1, 10, 150]))
def test_names_keep_their_best_boxes_after_suppression(seed, names, boxes):
    xywh, scores = answers(seed, names, boxes)
    found = Prompts(reopt.Labels.of(list("abcd")[:names])).best(xywh, scores)
    assert rows(found) == [(*xywh[box], scores[box, label], label) for box, label in suppressed(xywh, scores)]


def test_a_maps_words_are_asked_for_once_each():
    assert Prompts(MAP).texts[-3:] == ["a photo of a goldfish", "a photo of a toy", "a photo of a teddy bear"]


@pytest.mark.parametrize("seed", range(3))
def test_a_map_keeps_each_objects_best_word_and_all_that_its_names_alone_would(seed):
    prompts = Prompts(MAP)
    place = prompts.labels.names.index
    xywh, scores = answers(seed, len(prompts.texts))
    found = prompts.best(xywh, scores)
    same = mask.iou(found.xywh, found.xywh, [0] * len(found.xywh)) > 0.5
    assert (same & (found.label[:, None] == found.label)).sum() == len(found.xywh) <= 400
    columns = [list(map(place, words)) for words in WORDS.values()]
    for asked in (columns, [words[:1] for words in columns]):
        for box, label in suppressed(xywh, np.column_stack([scores[:, words].max(1) for words in asked])):
            word = max(asked[label], key=lambda word: scores[box, word])
            its = (found.label == word) & (found.score >= scores[box, word])
            assert mask.iou(found.xywh[its], xywh[[box]], [0]).max() > 0.5


def test_a_map_without_its_labels_own_names_works():
    found = Prompts(reopt.Translation((Entry("cat", "pet"),))).best(*answers(0, 1, boxes=1))
    assert found.label.tolist() == [0]


def test_a_map_is_told_from_a_list_of_labels(tmp_path):
    for name, text in {
        "map.csv": "From;To\ncat;pet",
        "labels.csv": "id,name\n1,cat",
        "names.txt": "to",
    }.items():
        (tmp_path / name).write_text(text)
    assert [path.name for path in tmp_path.iterdir() if is_translation(path)] == ["map.csv"]
    assert not is_translation("coco")
