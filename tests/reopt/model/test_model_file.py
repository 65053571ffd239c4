import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reopt
from reopt import InputError
from reopt.model.stored import encode
from tests.synthetic import fitted, pair

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("options", [{"second_labels": True}, {"method": "paper", "guard": False}])
def test_a_saved_model_is_the_same_model(tmp_path, options):
    model, found = fitted(**options).model, pair()[1]
    model.save(tmp_path / "model.json")
    edited = json.dumps(json.loads((tmp_path / "model.json").read_text("utf-8")), indent=1, sort_keys=True)
    (tmp_path / "windows.json").write_text(edited, "utf-8-sig", newline="\r\n")
    loaded = reopt.load_model(tmp_path / "model.json")
    assert loaded.fingerprint == model.fingerprint
    for copy in (loaded, reopt.load_model(tmp_path / "windows.json"), pickle.loads(pickle.dumps(loaded))):
        np.testing.assert_array_equal(copy.rescore(found).score, model.rescore(found).score)


@pytest.mark.parametrize("name", ["learned", "probabilities", "paper", "none"])
def test_models_of_format_1_still_give_the_scores_that_they_gave(name):
    """The files are synthetic, and must never be written again: a change to the format needs a migration."""
    expected = json.loads(gzip.decompress((STORED / "scores.json.gz").read_bytes()))[name]
    found = reopt.read_detections(STORED / "detections.npz", images=STORED / "images.json")
    better = reopt.load_model(STORED / f"{name}.json.gz").rescore(found)
    assert better.names == expected["names"]
    np.testing.assert_allclose(better.score, expected["scores"], atol=1e-4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": "kgstore-model", "version": 2}', "model format 2.*Upgrade kgstore"),
        (b"[]", "not a whole model"),
        (b'{"format": "kgstore-model", "version": 1, "labels"', "not a whole model"),
        (b'{"format": "kgstore-model", "version": 1}', "damaged"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, content, message):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match=f"model.json: .*{message}"):
        reopt.load_model(tmp_path / "model.json")


@settings(max_examples=150)
@given(st.randoms(use_true_random=False), st.sampled_from([None, [], 10**6, -1, "x", [[1]], "shorter"]))
def test_a_damaged_model_is_refused_or_still_gives_scores(tmp_path_factory, random, damage):
    whole = json.loads(encode(fitted(second_labels=True).model))
    holder, key = whole, "rescorer"
    while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.9:
        holder = holder[key]
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = holder[key][:-1] if damage == "shorter" and isinstance(holder[key], list) else damage
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(whole))
    try:
        better = reopt.load_model(path).rescore(pair(12)[1])
    except InputError:
        return
    assert ((better.score >= 0) & (better.score <= 1)).all()
