import logging
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import reopt
from reopt import InputError
from reopt.data.detections import concatenated
from reopt.model.detector import Detector
from tests.synthetic import fitted, fresh

VOC = ("ssd300", "yolov2", "unnamed", "gemma")


@cache
def real(data, name):
    truth, found = reopt.read_pair(data / "voc07/test-truth.json.gz", data / f"voc07/{name}.json.gz")
    return truth, reopt.evaluate(truth, found).matches.detections


def under_two_labels(found):
    return concatenated(
        [found, replace(found, label=(found.label + 1) % 12, score=np.maximum(found.score / 3, 0.01))]
    )


@pytest.mark.parametrize(
    ("fitted_on", "given"), [(one, other) for one in VOC for other in VOC if one != other]
)
def test_another_real_detector_is_refused(data, fitted_on, given):
    detector = Detector.of(fitted_on, real(data, fitted_on)[1].take_images(slice(1000)))
    with pytest.raises(InputError, match=r"another kind of output|relies on the weak boxes"):
        detector.check(real(data, given)[1].take_images(slice(1000, 1300)))


@pytest.mark.parametrize("name", VOC)
def test_another_scene_is_not_refused(data, name):
    """Pictures of one class, of small objects or of crowds, each as the fit and as the batch."""
    truth, found = real(data, name)
    largest = np.zeros(len(truth.images))
    np.maximum.at(largest, truth.image, truth.area)
    choices = [np.unique(truth.image[truth.label == label])[:100] for label in range(20)]
    choices += [np.argsort(key)[:100] for key in (largest, -largest, -np.diff(truth.offsets))]
    everything, scenes = Detector.of(name, found), [found.take_images(each) for each in choices]
    for scene in scenes:
        everything.check(scene)
        Detector.of(name, scene).check(found.take_images(slice(300)))
    with pytest.raises(InputError):
        everything.check(
            replace(scenes[0], score=0.5 + scenes[0].score / 2 * np.linspace(0, 1, len(scenes[0])))
        )


def test_another_kind_of_output_is_refused_with_a_way_on():
    other = under_two_labels(fresh()[1])
    with pytest.raises(InputError, match=r"50% of its boxes are repeated under another label.*check=False"):
        fitted().model.rescore(other)
    assert len(fitted().model.rescore(other, check=False)) == len(other)


def test_even_a_small_batch_without_scores_is_refused():
    few = fresh()[1].take_images([0, 1])
    with pytest.raises(InputError, match="it has no scores"):
        fitted().model.rescore(few.with_scores(np.ones(len(few))))
    assert len(fitted().model.rescore(few[:2].with_scores(np.ones(2)))) == 2


def test_a_loop_is_told_but_never_stopped(caplog):
    model, other = replace(fitted().model), under_two_labels(fresh()[1])
    with caplog.at_level(logging.WARNING):
        for image in range(120):
            model.rescore(other.take_images([image]))
    assert caplog.text.count("repeated under another label") == 1
