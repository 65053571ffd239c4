import gzip
import json
import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reopt
from reopt import InputError
from tests.synthetic import broad, broad_map, fitted, fresh, fused, moved, pair, too_wide, two_detectors

STORED = Path(__file__).parent / "stored"


@cache
def translated():
    return reopt.fit(broad(pair()[0]), pair()[1], translate=broad_map(), precision=0.8, calibrated=True)


KINDS = {
    "second labels": lambda: (fitted(second_labels=True), fresh()[1]),
    "update": lambda: (fitted(method="paper", guard=False), fresh()[1]),
    "moved": lambda: (moved(), too_wide(fresh()[1])),
    "fused": lambda: (fused(), two_detectors(600, 5)[1]),
    "translated": lambda: (translated(), fresh()[1]),
}


def columns(detections):
    return detections.score.tolist(), detections.xywh.tolist(), detections.names


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_is_the_same_model(tmp_path, kind):
    result, found = KINDS[kind]()
    result.model.save(tmp_path / "model.json")
    edited = json.dumps(json.loads((tmp_path / "model.json").read_text("utf-8")), indent=1, sort_keys=True)
    (tmp_path / "windows.json").write_text(edited, "utf-8-sig", newline="\r\n")
    loaded = reopt.load_model(tmp_path / "model.json")
    assert loaded.fingerprint == result.model.fingerprint
    for copy in (loaded, reopt.load_model(tmp_path / "windows.json"), pickle.loads(pickle.dumps(loaded))):
        assert columns(copy.rescore(found)) == columns(result.model.rescore(found))


@pytest.mark.parametrize("name", ["learned", "probabilities", "paper", "none"])
def test_models_of_format_1_still_give_the_scores_that_they_gave(name, tmp_path):
    """The files are synthetic, and must never be written again: a change to the format needs a migration."""
    expected = json.loads(gzip.decompress((STORED / "scores.json.gz").read_bytes()))[name]
    found = reopt.read_detections(STORED / "detections.npz", images=STORED / "images.json")
    model = reopt.load_model(STORED / f"{name}.json.gz")
    model.save(tmp_path / "migrated.json")
    for better in (model.rescore(found), reopt.load_model(tmp_path / "migrated.json").rescore(found)):
        assert better.names == expected["names"]
        np.testing.assert_allclose(better.score, expected["scores"], atol=1e-5)


@pytest.mark.parametrize("name", ["moved", "fused", "translated", "paper"])
def test_models_of_format_2_still_give_what_they_gave(name):
    """As above. Two of the images took part in the fits, which `paper` remembers."""
    folder = STORED / "format-2"
    expected = json.loads(gzip.decompress((folder / "scores.json.gz").read_bytes()))[name]
    model = reopt.load_model(folder / f"{name}.json.gz")
    files = [folder / "bold.json", folder / "shy.json"][: len(model.detectors)]
    better = model.rescore([reopt.read_detections(file, images=folder / "images.json") for file in files])
    assert better.names == expected["names"]
    np.testing.assert_allclose(better.score, expected["scores"], atol=1e-5)
    np.testing.assert_allclose(better.xywh, expected["xywh"], atol=0.02)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": "kgstore-model", "version": 3}', "model format 3.*Upgrade kgstore"),
        (b"[]", "not a whole model"),
        (b'{"format": "kgstore-model", "version": 1, "labels"', "not a whole model"),
        (b'{"format": "kgstore-model", "version": 1}', "damaged"),
        (b'{"format": "kgstore-model", "version": 2}', "damaged"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, content, message):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match=f"model.json: .*{message}"):
        reopt.load_model(tmp_path / "model.json")


@cache
def stored(kind, folder):
    if kind == "format 1":
        found = reopt.read_detections(STORED / "detections.npz", images=STORED / "images.json")
        return gzip.decompress((STORED / "learned.json.gz").read_bytes()), found.take_images(slice(5))
    result, found = KINDS[kind]()
    replace(result.model, fitted_images=None).save(folder / "whole.json")
    some = [each.take_images(slice(5)) for each in (found if isinstance(found, list) else [found])]
    return (folder / "whole.json").read_bytes(), some


@settings(max_examples=300)
@given(
    st.sampled_from([*KINDS, "format 1"]),
    st.randoms(use_true_random=False),
    st.sampled_from([None, [], 10**6, -1, 0, 3, "x", [[1]], "shorter"]),
)
def test_a_damaged_model_is_refused_or_still_gives_scores(tmp_path_factory, kind, random, damage):
    content, found = stored(kind, tmp_path_factory.getbasetemp())
    whole = json.loads(content)
    holder, key = whole, random.choice(sorted({"rescorer", "arrays", "detectors", "labels"} & set(whole)))
    while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.9:
        holder = holder[key]
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = holder[key][:-1] if damage == "shorter" and isinstance(holder[key], list | str) else damage
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(whole))
    try:
        better = reopt.load_model(path).rescore(found)
    except reopt.UserError:
        return
    assert ((better.score >= 0) & (better.score <= 1)).all()
