import numpy as np
import pytest

import reopt
from reopt.metrics import at_threshold
from tests.synthetic import ap, fitted, pair


def hits(truth, detections):
    return reopt.evaluate(truth, detections).matches.hit & 1 > 0


def test_the_precision_holds_on_new_images_and_finds_more_than_one_threshold_does():
    result, (truth, found) = fitted(precision=0.9), pair(1600, seed=6)
    kept = result.model.rescore(found)
    reached = at_threshold(reopt.evaluate(truth, kept).matches, 0)
    assert reached.precision == pytest.approx(0.9, abs=0.02)
    assert result.shipped.precision.low < 0.9 < result.shipped.precision.high
    ranked = hits(truth, found)[np.argsort(-found.score)]
    assert (
        hits(truth, kept).sum()
        > np.cumsum(ranked)[np.cumsum(ranked) >= reached.precision * np.arange(1, len(ranked) + 1)].max()
    )
    assert result.kept.metrics == fitted().kept.metrics  # The guard judges the scores before the cut.
    assert set(kept.score) <= set(fitted().model.rescore(found).score)


def test_calibrated_scores_are_the_chance_of_a_hit_and_keep_ap():
    truth, found = pair(1600, seed=6)
    better = fitted(calibrated=True).model.rescore(found)
    bins, hit = (better.score * 10).astype(int), hits(truth, better)
    gaps = [abs((hit - better.score)[bins == number].sum()) for number in range(1, 10)]
    assert sum(gaps) / (bins > 0).sum() < 0.02
    assert ap(truth, better) == pytest.approx(ap(truth, fitted().model.rescore(found)), abs=1e-6)


def test_thresholds_serve_a_detector_whose_scores_cannot_be_bettered():
    truth, found = pair(25)
    result = reopt.fit(truth, found, precision=0.8)
    kept = result.model.rescore(found)
    assert result.model.method == "thresholds" and result.verdict.startswith("The model only sets thresholds")
    assert 0 < len(kept) < len(found) and set(kept.score) <= set(found.score)
    assert any("95% interval" in note and "precision is" in note for note in result.notes)


def test_a_precision_that_nothing_reaches_is_refused():
    truth, found = pair(25)
    with pytest.raises(reopt.SettingError, match=r"No threshold can be shown to reach precision=0\.99"):
        reopt.fit(truth, found, precision=0.99)


def test_thresholds_that_miss_their_precision_or_drop_whole_classes_say_so(data):
    truth, found = reopt.read_pair(data / "voc07/test-truth.json.gz", data / "voc07/gemma.json.gz")
    said = []
    for first in range(0, 350, 35):
        few = truth.take_images(slice(first, first + 35))
        try:
            result = reopt.fit(few, found, precision=0.7, ignore_unknown=True)
        except reopt.SettingError:
            continue
        said.append("Do not rely on its thresholds" in result.verdict)
        assert said[-1] == (result.shipped.precision.value < 0.67)
        kept = set(result.model.rescore(result.detections, check=False).names)
        assert kept.isdisjoint(result.shipped.never_kept)
        assert all(name in " ".join(result.notes) for name in result.shipped.never_kept[:3])
    assert any(said) and not all(said)
