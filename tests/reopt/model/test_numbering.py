import json
from dataclasses import replace

import numpy as np
import pytest

import reopt
from reopt import InputError, Translation
from reopt.model.detector import Detector
from reopt.model.numbering import refuse_shifted
from tests.reopt.model.test_detector import VOC, real
from tests.synthetic import broad, broad_map, fresh, pair


@pytest.mark.parametrize("name", VOC)
@pytest.mark.parametrize(("step", "how"), [(1, "too high"), (-1, "too low")])
def test_ids_that_are_off_by_one_are_refused(data, name, step, how):
    found = real(data, name)[1]
    detector, batch = Detector.of(name, found.take_images(slice(400))), found.take_images(slice(400, 700))
    batch = batch[(batch.label + step >= 0) & (batch.label + step < 20)]
    refuse_shifted(detector, batch)
    with pytest.raises(InputError, match=how):
        refuse_shifted(detector, replace(batch, label=batch.label + step))


@pytest.mark.parametrize("name", VOC)
def test_pictures_of_one_class_are_not_taken_for_that(data, name):
    truth, found = real(data, name)
    scenes = [found.take_images(np.unique(truth.image[truth.label == label])[:100]) for label in range(20)]
    for detector in (Detector.of(name, each) for each in (found, *scenes)):
        for scene in scenes:
            refuse_shifted(detector, scene)
    without_last = found[found.label < 19]
    with pytest.raises(InputError):
        refuse_shifted(Detector.of(name, found), replace(without_last, label=without_last.label + 1))


def test_a_model_with_a_map_refuses_what_is_translated_already(tmp_path):
    (truth, given), targets = pair(), broad_map().targets.names
    ids = {name: at + 1 for at, name in enumerate(targets)}
    numbered = Translation([each._replace(target_id=ids.get(each.target)) for each in broad_map().entries])
    model, path = reopt.fit(broad(truth), given, translate=numbered, sizes=False).model, tmp_path / "new.json"

    def with_ids_alone(detections):
        reopt.write_detections(detections, path)
        keys = ("image_id", "category_id", "bbox", "score")
        path.write_text(json.dumps([{key: row[key] for key in keys} for row in json.loads(path.read_text())]))
        return reopt.read_detections(path)

    assert set(model.rescore(with_ids_alone(fresh()[1])).names) == set(targets)
    with pytest.raises(InputError, match="translated already"):
        model.rescore(with_ids_alone(reopt.translate(fresh()[1], numbered)))
