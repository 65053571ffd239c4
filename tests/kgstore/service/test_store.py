"""The calls that reach a real Neo4j."""

from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np
import psutil
import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from kgstore.service.limits import MAX_WAITING_WALKS
from tests.kgstore.oracles import assert_close, walk_similarity
from tests.kgstore.samples import HOUSE, LABELS, edges_of, facts_file, wait_for
from tests.kgstore.service.running import frame, serving
from tests.synthetic import fitted

WALK = {"source": "conceptnet", "labels": LABELS}


@pytest.fixture(scope="module")
def service(session_store, tmp_path_factory):
    fitted().model.save(model := tmp_path_factory.mktemp("service") / "street.json")
    with serving(session_store.server.home, "--model", f"street={model}") as running:
        yield running


@pytest.fixture
def own(store, tmp_path):
    """The store, with the house's facts as the user's own, so that their kinds count."""
    store.import_edges(facts_file(tmp_path / "house.csv", HOUSE), "house")
    return store


def assert_is_the_houses(matrix):
    assert matrix["labels"] == LABELS
    assert_close(np.array(matrix["values"]), walk_similarity(edges_of(HOUSE), LABELS))


def test_s_equals_a_direct_solve(service, house):
    assert_is_the_houses(service.ok("/s", WALK))
    assert "unicorn" in service.refused(404, "/s", WALK | {"labels": ["cat", "unicorn"]})


def test_a_saved_s_is_served_until_a_fact_changes(service, house):
    assert "indoors" in service.refused(404, "/s/indoors")
    house.export_s("conceptnet", LABELS, save="indoors")
    assert_is_the_houses(service.ok("/s/indoors"))
    house.query("MATCH (:Concept {name: 'cat'})-[fact:AtLocation]->() SET fact.weight = 9.0", write=True)
    assert "indoors" in service.refused(409, "/s/indoors")


def test_lookups_and_maps(service, own):
    rows = service.ok("/translate", {"from": ["cat", "dog", "cup"], "to": ["animal"]})
    assert [(row["from"], row["to"]) for row in rows] == [("cat", "animal"), ("dog", "animal"), ("cup", "")]
    named = {"from": ["tom"], "to": ["animal"], "mapping": {"tom": "cat"}}
    assert service.ok("/translate", named)[0]["to"] == "animal"
    assert {row["from"] for row in service.ok("/prompts", {"labels": ["pet"]})} == {"pet", "cat", "dog"}
    assert service.ok("/neighbors/dining%20table") == own.neighbors("dining table").to_pandas().to_dict(
        "records"
    )
    assert "couch" in str(service.ok("/why?a=cat&b=dog"))
    assert "unicorn" in service.refused(404, "/neighbors/unicorn")


def test_labels_are_never_taken_for_a_path_or_for_cypher(service, own, tmp_path):
    (listed := tmp_path / "labels.txt").write_text("cat\n")
    assert "None of the labels" in service.refused(404, "/translate", {"from": [str(listed)], "to": ["pet"]})
    service.refused(404, "/neighbors/x'%7D)%20DETACH%20DELETE%20n%20--")
    assert_is_the_houses(service.ok("/s", WALK))


def test_waiting_walks_hold_up_no_frame_and_one_too_many_is_refused(service, house):
    service.ok("/s", WALK)
    java = house.server.process()
    with ThreadPoolExecutor(MAX_WAITING_WALKS + 2) as callers:
        java.suspend()
        try:
            walks = [
                callers.submit(service.request, "POST", "/s", WALK) for _ in range(MAX_WAITING_WALKS + 2)
            ]
            status, _, headers = next(as_completed(walks)).result()
            assert (status, headers["Retry-After"]) == (429, "5")
            assert service.ok("/models/street/rescore", frame())["detections"]
            assert sum(walk.done() for walk in walks) == 1
        finally:
            java.resume()
    assert sorted(walk.result()[0] for walk in walks) == [200] * (MAX_WAITING_WALKS + 1) + [429]


def test_it_comes_back_after_neo4j_and_its_own_workers_were_killed(service, house):
    service.ok("/s", WALK)
    java = house.server.process()
    workers = [
        each for each in psutil.Process(service.process.pid).children() if "spawn_main" in str(each.cmdline())
    ]
    java.kill()
    assert_is_the_houses(service.ok("/s", WALK))
    for worker in workers:
        worker.kill()
    assert workers
    assert_is_the_houses(service.ok("/s", WALK))


def test_its_workers_end_when_it_is_killed(house):
    with serving(house.server.home) as service:
        service.ok("/neighbors/cat")
        children = psutil.Process(service.process.pid).children()
        service.process.kill()
    assert children
    wait_for(
        lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in children), 30
    )


def test_no_call_that_the_description_allows_or_forbids_breaks_it(service, own):
    schema = schemathesis.openapi.from_url(f"http://127.0.0.1:{service.port}/openapi.json")
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    for operation in (each.ok() for each in schema.get_all_operations()):
        for mode in schemathesis.GenerationMode:
            if mode is mode.NEGATIVE and operation.path == "/health":
                continue

            @settings(max_examples=15)
            @given(operation.as_strategy(mode))
            def holds(case):
                case.call_and_validate(checks=checks)

            holds()
