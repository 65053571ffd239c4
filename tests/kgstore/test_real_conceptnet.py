"""The real part of ConceptNet, through the offline importer and both engines."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from kgstore import Walk
from tests.kgstore.oracles import assert_close, dump_facts, published, walk_similarity
from tests.kgstore.samples import forget, value


@pytest.fixture(scope="module")
def path(data):
    return data / "conceptnet" / "conceptnet-5.7-en-part.csv.gz"


@pytest.fixture(scope="module")
def facts(path):
    return [fact[1:] for fact in dump_facts(path)]


@pytest.fixture(scope="module")
def real(path, session_store):
    forget(session_store)
    session_store.import_conceptnet(path)
    yield session_store
    forget(session_store)


def test_every_fact_arrives(real, facts):
    assert [run["id"] for run in real.status()["imports"]] == ["conceptnet/0"], "by the offline importer"
    stored = value(real, "MATCH (a:Concept)-[r]->(b:Concept) RETURN collect([a.name, b.name, r.weight])")
    assert sorted(map(tuple, stored)) == sorted(facts)


@pytest.mark.parametrize(("directed", "correlation"), [(False, 0.80), (True, 0.82)])
def test_s_is_exact_and_ranks_pairs_like_the_published_matrix(real, facts, data, directed, correlation):
    labels, matrix = published(data, "coco-conceptnet-5.7.csv")
    s = real.export_s("conceptnet", labels, walk=Walk(directed=directed, engine="block")).values
    apart = ~np.eye(len(labels), dtype=bool)
    assert spearmanr(s[apart], matrix[apart]).statistic == pytest.approx(correlation, abs=0.01)

    some = [row["concept"] for row in real.labels(labels)][::7]
    exact = walk_similarity(facts, some, directed=directed, steps=220)
    assert_close(s[::7, ::7], exact)
    assert_close(real.export_s("conceptnet", some[:4], walk=Walk(directed=directed)).values, exact[:4, :4])


@pytest.mark.parametrize("labels", ["coco", "voc", "cityscapes"])
def test_every_built_in_label_has_a_concept(real, labels):
    assert [row["label"] for row in real.labels(labels) if row["concept"] is None] == []


@pytest.mark.parametrize(
    ("vocabulary", "found"),
    [
        ("lvis_v1_train_cat_info.json", 1111),
        ("class-descriptions-boxable.csv", 543),
        ("Objects365_names_fix.csv", 325),
    ],
)
def test_large_vocabularies_are_covered_as_the_manual_says(real, data, vocabulary, found):
    table = real.labels(data / "formats" / "vocabularies" / vocabulary)
    assert sum(row["concept"] is not None for row in table) == found
