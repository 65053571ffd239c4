import json
from dataclasses import replace

import numpy as np
import pytest

import reopt
from reopt import InputError, Labels, Similarity, Update
from tests.reopt.methods.update import reference
from tests.scenes import detections_of

LEFT, RIGHT = [0, 0, 10, 10], [10, 0, 10, 10]
# A cat points to a sofa far more than to another cat.
S = Similarity(("sofa", "cat", "dog"), np.array([[1, 9, 0], [9, 1, 0], [0, 0, 1]]))


def results_file(folder, ids, scores=(0.9, 0.1)):
    rows = [
        {"image_id": 1, "category_id": key, "bbox": box, "score": score}
        for key, box, score in zip(ids, (LEFT, RIGHT), scores, strict=True)
    ]
    (folder / "results.json").write_text(json.dumps(rows))
    return folder / "results.json"


def test_a_box_can_take_any_label_of_the_detector_but_no_other(tmp_path):
    path, update = results_file(tmp_path, (0, 0)), Update(S, 0.5, iterations=1)
    with_sofas = update.rescore(reopt.read_detections(path, Labels.of(["Cat", "dog", "sofa", "unused"])))
    assert with_sofas.names == ["Cat", "sofa"]
    assert with_sofas.score == pytest.approx([0.455, 0.405])
    without = update.rescore(reopt.read_detections(path, Labels.of(["Cat", "dog"])))
    assert without.names == ["Cat", "Cat"]
    assert without.score == pytest.approx([0.5, 0.5])


def test_numbers_alone_need_labels(tmp_path):
    with pytest.raises(InputError, match="`labels`"):
        Update(S, 0.5).rescore(reopt.read_detections(results_file(tmp_path, (0, 1))))


def test_a_class_that_s_lacks_is_refused_or_left_as_it_is(tmp_path):
    detections = reopt.read_detections(results_file(tmp_path, (0, 1)), Labels.of(["cat", "unicorn"]))
    with pytest.raises(InputError, match="S lacks, such as 'unicorn'"):
        Update(S, 1.5).rescore(detections)
    result = Update(S, 1.5).rescore(detections, ignore_unknown=True)
    assert result.names == ["cat", "unicorn"]
    assert result.score == pytest.approx([1.9 / 3, 0.1])


def test_every_column_of_probabilities_is_in_use():
    detections = detections_of([(0, 0, LEFT, 0.6)], labels=["cat", "unicorn"])
    with pytest.raises(InputError, match="unicorn"):
        Update(S, 0.5).rescore(replace(detections, probabilities=np.float32([[0.6, 0.4]])))


@pytest.mark.parametrize("score", [87, -0.2])
def test_scores_that_are_no_probabilities_are_refused(tmp_path, score):
    detections = reopt.read_detections(results_file(tmp_path, (0, 0), (0.5, score)), Labels.of(["cat"]))
    with pytest.raises(InputError, match=f"results.json, .*the score is {score}.*sigmoid"):
        Update(S, 0.5).rescore(detections)


def test_empty_results_need_no_labels(tmp_path):
    (tmp_path / "empty.json").write_text("[]")
    assert len(Update(S, 0.5).rescore(reopt.read_detections(tmp_path / "empty.json"))) == 0


@pytest.mark.parametrize("name", ["detr.json.gz", "detr-probabilities.npz"])
def test_real_detections_with_a_published_matrix(data, name):
    s = reopt.read_similarity(data / "published" / "coco-frequency-log10.csv")
    detections = reopt.read_detections(data / "coco" / name, "coco")
    result = Update(s, 0.75).rescore(detections)
    shares = reference.label_graph(s.select(detections.labels.names).values, 5)
    for position in np.arange(0, len(detections.images), 40)[:, None]:
        image, ours = detections.take_images(position), result.take_images(position)
        p, xywh, members = reference.boxes_of(image)
        q = reference.iterated(p, xywh, shares, 0.75)
        assert (ours.label == reference.best_labels(q, image.label, members)).all()
        for values, rows in zip(q, members, strict=True):
            assert ours.score[rows] == pytest.approx(values[ours.label[rows]], abs=1e-6)
