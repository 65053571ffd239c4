"""Counting, joining, and S from counts."""

import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from kgstore import (
    Counts,
    MissingLabelsError,
    frequency,
    hybrid,
    hybrid_graph,
)
from tests.kgstore.oracles import assert_close, published, walk_similarity
from tests.kgstore.samples import (
    BLOCK,
    SCENES,
    truth_file,
)


@pytest.fixture(scope="module")
def counts_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("counts") / "truth.json"
    return lambda scenes, labels=None, **options: Counts.of(
        reopt.read_truth(truth_file(path, scenes, labels)), **options
    )


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=6), min_size=1, max_size=12))
def test_frequency_is_the_formula(counts_of, scenes):
    seen = [Counter(scene) for scene in scenes]
    alone = sum(seen, Counter())

    def entry(a, b):
        pairs = sum(c[a] * (c[a] - 1) // 2 if a == b else c[a] * c[b] for c in seen)
        return max(math.log(pairs * alone.total() / (alone[a] * alone[b])), 0) if pairs else 0

    expected = [[entry(a, b) for b in "abcd"] for a in "abcd"]
    np.testing.assert_allclose(frequency(counts_of(scenes, list("abcd"))).values, expected, atol=1e-14)


def test_n_is_the_sum_of_the_objects_that_were_counted(tmp_path):
    truth = reopt.read_truth(truth_file(tmp_path / "truth.json", [["cat", "dog", "dog"]]))
    counts = Counts.of(replace(truth, extra={"dont_care": np.array([False, False, True])}))
    assert (counts.instances.tolist(), counts.total) == ([1, 1], 2)


def test_the_published_counts_give_the_published_matrix(data):
    found = json.loads((data / "published" / "coco-counts.json").read_text())
    counts = Counts(
        tuple(found["labels"]), np.array(found["instances"]), np.array(found["pairs"]), found["total"], 0
    )
    labels, matrix = published(data, "coco-frequency-log10.csv")
    np.testing.assert_allclose(frequency(counts, labels).values, matrix * math.log(10), rtol=0, atol=1e-12)


def test_real_datasets_give_nearly_the_published_matrix(data, store):
    for name in ("coco/train2017-truth-normalised", "coco/val2017-truth", "voc07/trainval-truth"):
        store.import_dataset(data / f"{name}.json.gz", name)
    labels, matrix = published(data, "coco-frequency-log10.csv")
    s = store.export_s("frequency")
    assert s.labels == tuple(labels), "all of VOC's labels join COCO's"
    assert np.corrcoef(s.values.ravel(), matrix.ravel())[0, 1] >= 0.9985


def test_hybrid_in_gds_on_real_counts(data, session_store):
    counts = Counts.of(reopt.read_truth(data / "coco/val2017-truth.json.gz"))
    names, gamma = counts.labels, counts.default_gamma()
    facts = [(names[a], names[b], 1) for a, b in np.argwhere(np.triu(counts.pairs > gamma))]
    exact = walk_similarity(facts, names)
    assert_close(hybrid(session_store, counts).values, exact)
    assert_close(hybrid(None, counts, walk=BLOCK).values, exact)


def test_a_sample_is_seeded(counts_of):
    scenes = [["a"] * (1 + at) for at in range(30)]
    first, again, other = (counts_of(scenes, sample=5, seed=seed) for seed in (1, 1, 2))
    assert (first.images, first.total) == (5, again.total)
    assert first.total != other.total
    with pytest.raises(reopt.SettingError, match="1 to 30"):
        counts_of(scenes, sample=31)


@pytest.mark.parametrize(
    ("one", "other", "mapping", "labels", "instances"),
    [
        (["Dining Table", "cat"], ["dining-table"], None, ["Dining Table", "cat"], [2, 1]),
        (["couch", "tv"], ["tvmonitor", "sofa", "dog"], None, ["couch", "tv", "dog"], [2, 2, 1]),
        (["couch"], ["sofa", "couch"], None, ["couch", "sofa"], [2, 1]),
        (["sofa", "couch"], ["couch"], None, ["sofa", "couch"], [1, 2]),
        (["person"], ["Pedestrian"], {"pedestrian": "person"}, ["person"], [2]),
        (["car"], ["van", "truck"], {"van": "car", "truck": "car"}, ["car", "truck"], [2, 1]),
    ],
)
def test_datasets_join_by_name_and_never_merge_their_own_labels(
    counts_of, one, other, mapping, labels, instances
):
    joined = Counts.joined([counts_of([one]), counts_of([other])], mapping)
    assert (list(joined.labels), joined.instances.tolist()) == (labels, instances)
    assert (joined.total, joined.images) == (len(one + other), 2)


def test_labels_only_select(counts_of):
    counts = counts_of([["a", "sofa"], ["sofa", "c"], ["c", "d"], ["d"]])
    for source in (frequency, lambda *given: hybrid(None, *given, walk=BLOCK)):
        chosen = source(counts, ["D", "couch"])
        assert chosen.labels == ("D", "couch")
        np.testing.assert_allclose(chosen.values, source(counts).values[np.ix_([3, 1], [3, 1])])


def test_a_missing_label_is_an_error_or_a_zero_row(counts_of):
    counts = counts_of([["a", "b"]])
    with pytest.raises(MissingLabelsError, match=r"(?s)zebra.*allow_missing=True"):
        frequency(counts, ["a", "zebra"])
    assert hybrid(None, counts, ["zebra", "a"], walk=BLOCK, allow_missing=True).values[0].tolist() == [0, 0]
    assert not hybrid(None, counts, ["zebra"], walk=BLOCK, allow_missing=True).values.any()


def test_gamma_is_the_median_unless_that_would_cut_a_label_off(counts_of):
    busy = (
        [["a", "b"]] * 9
        + [["a", "c"]] * 7
        + [["b", "d"]] * 8
        + [["b", "c"]] * 2
        + [["c", "d"]]
        + [["a", "d"]]
    )
    assert counts_of(busy).default_gamma() == 4.5
    rare = counts_of([*busy, ["e", "a"], ["e", "a"], ["alone"]])
    assert rare.default_gamma() == 1
    assert hybrid_graph(rare, ["e", "a", "alone"]).values.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert hybrid(None, rare, ["e", "a"], gamma=2, walk=BLOCK).values[0].tolist() == [1, 0]


def test_an_edited_count_changes_the_next_export(store, tmp_path):
    store.import_dataset(truth_file(tmp_path / "truth.json", SCENES), "home")
    store.query(
        "MATCH (:Label {name: 'cat'})-[r:CO_OCCURS]-(:Label {name: 'dog'}) SET r.count = 3", write=True
    )
    assert store.export_s("frequency", ["cat", "dog"]).values[1, 0] == pytest.approx(np.log(3 * 8 / (3 * 1)))
