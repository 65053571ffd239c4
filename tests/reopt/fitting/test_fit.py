from dataclasses import replace

import numpy as np
import pytest

import kgstore
import reopt
from reopt import Images, InputError, Labels, SettingError, Similarity
from reopt.fitting.folds import Folds
from reopt.metrics import match
from tests.scenes import detections_of, truth_of
from tests.synthetic import ap, fitted, frequency, in_file_order, pair


def test_the_held_out_figure_is_what_new_images_get():
    result, (truth, fresh) = fitted(), pair(600, seed=5)
    gain = ap(truth, result.model.rescore(fresh)) - ap(truth, fresh)
    change = result.kept.change["AP"]
    assert gain > 0.05
    assert change.low - 0.02 < gain < change.high + 0.02
    assert ap(pair()[0], result.rescored) == pytest.approx(result.kept.metrics["AP"], abs=1e-12)


def test_by_default_only_scores_change_and_they_keep_their_scale():
    result, fresh = fitted(method="auto"), pair(600, seed=5)[1]
    better = result.model.rescore(fresh)
    assert [method.name for method in result.methods] == ["update, frequency S", "learned"]
    assert result.model.method == "learned"
    for column in ("row", "label", "xywh"):
        np.testing.assert_array_equal(getattr(better, column), getattr(fresh, column))
    for threshold in (0.25, 0.5, 0.75):
        assert (better.score >= threshold).sum() == pytest.approx((fresh.score >= threshold).sum(), rel=0.1)
    assert result.after.precision > result.before.precision


def test_second_labels_add_a_quarter_at_most_and_are_reported_apart():
    result, (truth, fresh) = fitted(second_labels=True), pair(600, seed=5)
    more = result.model.rescore(fresh)
    assert 1.1 * len(fresh) < len(more) < 1.28 * len(fresh)
    assert len(np.unique(np.column_stack([more.image, more.xywh, more.label]), axis=0)) == len(more)
    assert ap(truth, more) > ap(truth, fitted().model.rescore(fresh)) + 0.01
    assert (more.score >= 0.5).sum() == pytest.approx((fresh.score >= 0.5).sum(), rel=0.1)
    same, added, cut = (step.outcome.metrics["AR100"] for step in result.steps)
    assert same < cut <= added


@pytest.mark.parametrize("options", [{"second_labels": True}, {"method": "paper", "guard": False}])
def test_an_image_scores_the_same_alone_as_in_a_batch(options):
    model, fresh = fitted(**options).model, pair(1600, seed=6)[1]
    batch = model.rescore(fresh)
    for image in np.arange(0, len(fresh.images), 97)[:, None]:
        alone, within = model.rescore(fresh.take_images(image)), batch.take_images(image)
        assert (alone.score.tolist(), alone.names) == (within.score.tolist(), within.names)


def test_the_same_seed_gives_the_same_file_and_another_seed_does_not():
    again = reopt.fit(*pair(), frequency(), method="learned")
    assert again.model.fingerprint == fitted().model.fingerprint != fitted(seed=1).model.fingerprint


@pytest.mark.parametrize(
    "options", [{"method": "paper"}, {"method": "learned", "second_labels": True, "move_boxes": True}]
)
def test_an_images_own_truth_has_no_say_in_its_result(options):
    """Its matrix is counted from the truth, which fit has to notice."""
    truth, found = pair(60)
    folds = Folds.dealt(np.arange(60), 0).of_image
    together = (folds == folds[7]).all(axis=1)
    spoiled = replace(truth, label=np.where(together[truth.image], (truth.label + 1) % 12, truth.label))
    results = [
        reopt.fit(
            each, found, kgstore.frequency(kgstore.Counts.of(each)), guard=False, groups="none", **options
        )
        for each in (truth, spoiled)
    ]
    one, other = (result.held_out.take_images(together) for result in results)
    assert (one.score.tolist(), one.names, one.xywh.tolist()) == (
        other.score.tolist(),
        other.names,
        other.xywh.tolist(),
    )
    assert results[0].model.fingerprint != results[1].model.fingerprint


def test_the_tuned_update_is_no_worse_than_fangs_grid():
    truth, found = pair()
    result = fitted(method="paper", guard=False)
    grid = [
        ap(truth, reopt.Update(frequency(), epsilon).rescore(found))
        for epsilon in (0.1, 0.25, 0.5, 0.75, 0.9)
    ]
    assert result.model.method == "paper"
    assert ap(truth, result.model.pipeline.method.rescore(found)) >= max(grid)


def test_each_objective_is_raised_most_by_tuning_for_it():
    truth, found = pair()
    updates = (
        fitted(method="paper", guard=False, **more).model.pipeline.method
        for more in ({}, {"objective": "recall"})
    )
    for_ap, for_recall = (reopt.evaluate(truth, update.rescore(found)).metrics for update in updates)
    assert for_recall["AR100"] > for_ap["AR100"]
    assert for_ap["AP"] > for_recall["AP"]
    assert fitted(method="paper", guard=False, objective="recall").metric == "AR100"


@pytest.mark.parametrize(("learner_knows", "method"), [(False, "paper"), (True, "learned")])
def test_auto_takes_the_update_only_where_it_clearly_wins(monkeypatch, learner_knows, method):
    """Only company tells hits from misses, so the update wins if the learner cannot see that."""
    random, rows, objects = np.random.default_rng(0), [], []
    for image in range(420):
        here = 2 * (image % 2)
        labels = [here, here + 1, here, here + 1, 2 - here + random.integers(2)]
        for at, (label, left) in enumerate(
            zip(labels, random.permutation(5) * 90 + random.random(5) * 30, strict=True)
        ):
            box = [left, random.random() * 300, *random.uniform(20, 60, 2)]
            rows.append((image, label, box, random.uniform(0.3, 0.9)))
            objects.append((image, label if at < 4 else here, box))
    s = Similarity([f"class {n}" for n in range(4)], np.kron(np.eye(2), np.ones((2, 2))))
    if not learner_knows:
        monkeypatch.setattr("reopt.fitting.learner.Learner.available", set())
        monkeypatch.setattr("reopt.features.neighbours._compare", lambda *arguments: None)
    found = detections_of(rows, 420, 4)
    result = reopt.fit(truth_of(objects, 420, 4), found, s, groups="none")
    assert result.methods[0].change["AP"].low > 0
    assert result.model.method == method
    np.testing.assert_array_equal(result.model.rescore(found).label, found.label)


def test_the_steps_find_knowledge_only_where_there_is_some():
    truth, found = pair()
    noise = np.random.default_rng(0).random((12, 12))
    useful, useless = (
        reopt.fit(truth, found, s, method="learned", analyse=True)
        for s in (frequency(), Similarity(truth.labels.names, noise + noise.T, "noise"))
    )
    assert useful.knowledge.low > 0 > useless.knowledge.low
    assert any("go together adds +" in note for note in useful.notes)
    assert any("go together adds nothing" in note for note in useless.notes)
    assert [step.outcome.metrics for step in useful.steps if step.kept] == [useful.kept.metrics]
    assert useful.sweeps[0].ap[5] == pytest.approx(useful.detector.metrics["AP"], abs=1e-4)  # ε = 1


@pytest.mark.parametrize("protocol", ["voc07", "paper"])
def test_other_protocols(protocol):
    result = fitted(protocol=protocol)
    measured = reopt.evaluate(pair()[0], result.rescored, protocol=protocol).metrics["AP"]
    assert measured == pytest.approx(result.kept.metrics["AP"])
    assert result.kept.change["AP"].low > 0


def test_a_detector_with_its_own_numbers_and_fewer_classes():
    truth, found = pair()
    names = [name.upper() for name in truth.labels.names[:0:-1]]  # Reversed, from 100, and without the first.
    found = found.take_rows(found.label > 0)
    own = replace(found, labels=Labels.of(names, 100), label=len(names) - found.label, source=None)
    result = reopt.fit(truth, own, frequency(), method="learned", second_labels=True)
    assert sorted(zip(result.model.labels.ids, result.model.labels.names, strict=True)) == list(
        enumerate(names, 100)
    )
    assert result.detector.metrics["AP"] == pytest.approx(ap(truth, found))
    assert ap(truth, result.rescored) == pytest.approx(result.kept.metrics["AP"])
    assert result.kept.change["AP"].low > 0.03


def test_unlabelled_images_get_the_final_model_and_labelled_ones_their_held_out_scores():
    truth, found = pair(600, seed=5)
    labelled = truth.take_images(np.arange(420))
    with pytest.raises(InputError, match="ignore_unknown=True"):
        reopt.fit(labelled, found)
    result = reopt.fit(labelled, found, ignore_unknown=True)
    same = in_file_order(result.rescored) == in_file_order(result.model.pipeline.apply(found))
    assert same[found.offsets[420] :].all()
    assert not same[: found.offsets[420]].any()
    np.testing.assert_array_equal(result.model.rescore(found).score, result.rescored.score)


@pytest.mark.parametrize("name", ["again.csv", "again"])
@pytest.mark.parametrize("images", [120, 420])
def test_the_fits_own_images_get_the_held_out_figure_in_any_format(tmp_path, images, name):
    truth, found = pair(images)
    result = fitted() if images == 420 else reopt.fit(truth, found)
    result.model.save(tmp_path / "model.json")
    model = reopt.load_model(tmp_path / "model.json")
    reopt.write_detections(found[::-1], tmp_path / name, None if "." in name else "yolo")
    again = reopt.read_against(truth, tmp_path / name)
    assert ap(truth, model.rescore(again)) == pytest.approx(result.kept.metrics["AP"], abs=1e-4)
    assert ap(truth, model.pipeline.apply(found)) > result.kept.metrics["AP"] + 0.001
    frame = model.rescore(found.take_images([3]))
    np.testing.assert_array_equal(frame.score, result.rescored.take_images([3]).score)


def test_without_sizes_and_with_1203_labels(tmp_path):
    truth, found = pair()
    labels, images = Labels.of(f"class {n}" for n in range(1203)), Images.of(truth.images.ids)
    truth, found = (
        replace(each, labels=labels, images=images, label=each.label * 100 + each.image % 7)
        for each in (truth, found)
    )
    matrices = [
        Similarity(labels.names, values) for values in np.random.default_rng(0).random((3, 1203, 1203))
    ]
    result = reopt.fit(truth, replace(found, source=None), matrices, method="learned")
    result.model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 10**7
    assert not result.model.needs_sizes
    assert result.kept.change["AP"].low > 0.02


def test_full_probabilities_are_used_and_then_required():
    truth, found = pair()
    probabilities = np.zeros((len(found), 12), np.float32)
    hits = match(truth, found).hit_share > 0
    probabilities[np.arange(len(found)), found.label - 1] = (
        found.score * ~hits / 10
    )  # Doubt marks the misses.
    probabilities[np.arange(len(found)), found.label] = found.score
    result = reopt.fit(truth, replace(found, probabilities=probabilities), frequency(), method="learned")
    assert result.kept.metrics["AP"] > fitted().kept.metrics["AP"] + 0.003
    with pytest.raises(InputError, match="full class probabilities"):
        result.model.rescore(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "paper"}, "needs a matrix"),
        ({"method": "best"}, "auto, paper, learned"),
        ({"method": "paper", "second_labels": True}, "second_labels=True"),
        ({"precision": 90}, "between 0 and 1"),
        ({"min_score": 25}, "`min_score` is 25"),
        ({"top": 0}, "`top` is 0"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(SettingError, match=message):
        reopt.fit(*pair(), **options)


def test_bad_inputs():
    truth, found = pair()
    with pytest.raises(InputError, match="divide percentages"):
        reopt.fit(truth, replace(found, score=100 * found.score))
    with pytest.raises(InputError, match="S lacks 11 of the labels"):
        reopt.fit(truth, found, Similarity.identity(["cat"]))
    with pytest.raises(InputError, match="3,001 classes, and the limit is 3,000"):
        reopt.fit(truth_of([(0, 0, [0, 0, 9, 9])], labels=3001), detections_of([], labels=3001))
    with pytest.raises(InputError, match="no objects"):
        reopt.fit(truth_of([]), detections_of([(0, 0, [0, 0, 9, 9], 0.5)]))
