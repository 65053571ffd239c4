"""`kgstore serve` as a real process on loopback."""

import http.client
import json
import re
import subprocess
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from tests.commands import command_line, environment
from tests.synthetic import fresh


@dataclass
class Service:
    process: subprocess.Popen
    port: int
    said: list = field(default_factory=list)

    def request(self, method, path, body=None, **headers):
        """The status, the parsed body and the headers. `body` is JSON to encode, or bytes, or chunks."""
        given = {"Content-Type": "application/json"} | {
            key.replace("_", "-"): its for key, its in headers.items()
        }
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, given)
            answer = connection.getresponse()
            return answer.status, json.loads(answer.read()), answer.headers

    def ok(self, path, body=None, **headers):
        status, answer, _ = self.request("GET" if body is None else "POST", path, body, **headers)
        assert status == 200, answer
        return answer

    def refused(self, expected, path, body=None, **headers):
        status, answer, _ = self.request("GET" if body is None else "POST", path, body, **headers)
        assert status == expected, answer
        return answer["detail"]


@contextmanager
def serving(home, *options, **variables):
    line = command_line("kgstore", "serve", "--port", 0, *options)
    given = environment(**{"KGSTORE_HOME": home, "KGSTORE_TOKEN": ""} | variables)
    with subprocess.Popen(line, env=given, stderr=subprocess.PIPE, text=True) as process:
        try:
            first = process.stderr.readline()
            found = re.match(r"Serving at http://[\d.]+:(\d+)", first)
            assert found, first + process.stderr.read()
            service = Service(process, int(found[1]))
            listening = threading.Thread(target=lambda: service.said.extend(process.stderr), daemon=True)
            listening.start()
            yield service
        finally:
            process.terminate()
        process.wait(30)
        listening.join(30)
    assert "Traceback" not in "".join(service.said), "".join(service.said)


def as_results(detections):
    """COCO's results and images."""
    ids, classes = detections.images.ids, detections.labels.ids
    columns = (detections.image, detections.label, detections.xywh, detections.score)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    sizes = zip(ids, detections.images.sizes.tolist(), strict=True)
    return {
        "detections": [
            {"image_id": ids[image], "category_id": classes[label], "bbox": box, "score": score}
            for image, label, box, score in rows
        ],
        "images": [{"id": key, "width": width, "height": height} for key, (width, height) in sizes],
    }


def sized(detections):
    return replace(
        detections, images=replace(detections.images, sizes=np.tile([640, 480], (len(detections.images), 1)))
    )


def frame(**changes):
    body = as_results(sized(fresh()[1]).take_images([3]))
    body["detections"][0] |= changes
    return body
