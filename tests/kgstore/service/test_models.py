"""The calls that need no Neo4j, and the guards."""

import socket
from dataclasses import replace

import numpy as np
import pytest

from kgstore.service.limits import MAX_BODY_BYTES, MAX_LABELS
from tests.commands import call
from tests.kgstore.service.running import as_results, frame, serving, sized
from tests.synthetic import fitted, fresh, fused, in_file_order, two_detectors

TOKEN = "sixteen-letters-or-more"
RESCORE = "/models/street/rescore"
UNSCORED = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10]}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    options = []
    for name, result in (("street", fitted(second_labels=True)), ("both", fused())):
        result.model.save(folder / name)
        options += ["--model", f"{name}={folder / name}"]
    with serving(folder / "home", *options) as running:
        yield running
    assert not (folder / "home").exists()


@pytest.mark.parametrize("images", [[3], np.arange(400), []], ids=["frame", "batch", "nothing"])
def test_results_equal_pythons_and_keep_their_other_keys(service, images):
    found = sized(fresh()[1]).take_images(np.array(images, int))
    found = replace(found, row=np.arange(len(found)))
    body, expected = as_results(found), fitted(second_labels=True).model.rescore(found)
    for at, record in enumerate(body["detections"]):
        record["track"] = {"row": at}
    better, order = service.ok(RESCORE, body)["detections"], np.argsort(expected.row, kind="stable")
    assert [each["score"] for each in better] == pytest.approx(in_file_order(expected).tolist())
    assert [each["track"]["row"] for each in better] == expected.row[order].tolist()
    assert [each["category_id"] for each in better] == [found.labels.ids[at] for at in expected.label[order]]


def test_several_detectors_go_by_name_in_any_order(service):
    bold, shy = (sized(each).take_images([1, 2]) for each in two_detectors(40, seed=6)[1])
    parts = {"shy": as_results(shy)["detections"], "bold": as_results(bold)["detections"]}
    better = service.ok("/models/both/rescore", as_results(bold) | {"detections": parts})["detections"]
    expected = as_results(fused().model.rescore([bold, shy]))["detections"]
    assert sorted(better, key=str) == sorted(expected, key=str)
    assert "bold, shy" in service.refused(422, "/models/both/rescore", as_results(bold))


def test_health_lists_the_models(service):
    models = service.ok("/health")["models"]
    assert list(models["both"]["detectors"]) == ["bold", "shy"]
    assert models["both"]["detectors"]["shy"]["person"] == models["street"]["labels"]["person"] == 1


@pytest.mark.parametrize(
    ("status", "path", "body", "message"),
    [
        (404, "/models/other/rescore", frame, "no model 'other', only ['street', 'both']"),
        (422, RESCORE, lambda: frame(bbox=[1, 2, 3]), "detections[0].bbox: List should have at least 4"),
        (422, RESCORE, lambda: frame(score="high"), "detections[0].score: Input should be a valid number"),
        (422, RESCORE, lambda: frame(score=7), "row 0"),
        (422, RESCORE, lambda: {"detections": [UNSCORED]}, "row 0: has no score"),
        (422, RESCORE, lambda: frame(category_id=99), "category id 99"),
        (422, RESCORE, lambda: frame(image_id="x"), "image sizes"),
        (422, RESCORE, lambda: frame() | {"imgs": []}, "imgs: Extra inputs"),
        (422, RESCORE, lambda: {"detections": frame()["detections"][:1] * 20_001}, "limit is 20,000"),
        (400, RESCORE, lambda: frame(score=float("nan")), "cannot be read"),
        (400, RESCORE, lambda: b"[" * 100_000, "cannot be read"),
        (413, RESCORE, lambda: iter([b" " * (MAX_BODY_BYTES // 2)] * 2 + [b" "]), "16 MiB"),
        (422, "/s", lambda: {"source": "hybrid", "labels": ["a"] * (MAX_LABELS + 1)}, "at most 2000"),
        (422, "/s", lambda: {"source": "hybrid", "labels": "labels.txt"}, "labels: Input should be"),
    ],
)
def test_bad_input_gets_a_plain_message(service, status, path, body, message):
    assert message in service.refused(status, path, body())


def test_a_large_body_is_refused_before_it_is_sent(service):
    assert "16 MiB" in service.refused(413, RESCORE, b"", Content_Length=str(MAX_BODY_BYTES + 1))


def test_a_web_page_can_neither_call_nor_read(service):
    for host in ("rebound.example", "127.0.0.1.example", "192.0.2.1", "[", ""):
        assert "Host" in service.refused(400, "/health", Host=host)
    for host in ("localhost:1", "LOCALHOST", "[::1]:80"):
        service.ok("/health", Host=host)
    assert "Content-Type" in service.refused(415, RESCORE, frame(), Content_Type="text/plain")
    for method in ("GET", "OPTIONS"):
        headers = service.request(method, "/health", Origin="http://page.example")[2]
        assert not any(name.lower().startswith("access-control") for name in headers)
    service.refused(404, "/docs")


def test_a_token_is_asked_of_every_call(tmp_path):
    with serving(tmp_path, "--allow-host", "Store.example", KGSTORE_TOKEN=TOKEN) as service:
        for header in ("", TOKEN, f"Bearer {TOKEN[:-1]}", "Bearer é"):
            assert "Bearer" in service.refused(401, "/openapi.json", Authorization=header)
        service.ok("/health", Authorization=f"bearer {TOKEN}", Host="store.example:80")


def test_it_does_not_start_open_to_others_or_on_a_taken_port(tmp_path):
    def refusal(*options, token=""):
        return call("kgstore", "serve", *options, ok=False, KGSTORE_TOKEN=token, KGSTORE_HOME=tmp_path).stderr

    assert "needs a token" in refusal("--host", "0.0.0.0", "--port", 0)
    assert "16 or more" in refusal("--port", 0, token="short")
    assert "NAME=FILE" in refusal("--model", "model.json")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --host or --port" in refusal("--port", taken.getsockname()[1])
