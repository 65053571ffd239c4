"""`kgstore serve` on loopback, with the client on the same cores."""

import asyncio
import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Row
from benchmarks.rescoring import frames_of, models
from tests.kgstore.service.running import as_results, serving

_CALLS, _WARM_UP, _CONNECTIONS = 100_000, 5_000, 4
_HEAD = "POST /models/m/rescore HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


async def _latencies(port: int, bodies: list[bytes], calls: int) -> list[float]:
    """Each connection sends its next frame when it has the answer to the last."""
    requests = [f"{_HEAD}Content-Length: {len(body)}\r\n\r\n".encode() + body for body in bodies]
    numbers, seconds = iter(range(calls)), []

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number in numbers:
            started = time.perf_counter()
            writer.write(requests[number % len(requests)])
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            seconds.append(time.perf_counter() - started)
        writer.close()

    await asyncio.gather(*(client() for _ in range(_CONNECTIONS)))
    return seconds


def measure(data: Path, work: Path) -> Iterator[Row]:
    new, model, _ = models(data, work)
    best = frames_of(new)
    frames = [as_results(best.take_images([at])) for at in range(len(best.images))]
    bodies = [json.dumps(frame).encode() for frame in frames]
    with serving(work / "home", "--model", f"m={work / 'model.json'}") as service:
        scores = [
            row["score"] for each in frames for row in service.ok("/models/m/rescore", each)["detections"]
        ]
        np.testing.assert_allclose(scores, model.rescore(best, check=False).score, atol=1e-6)
        asyncio.run(_latencies(service.port, bodies, _WARM_UP))
        process = psutil.Process(service.process.pid)
        before, started = process.memory_info().rss, time.perf_counter()
        seconds = asyncio.run(_latencies(service.port, bodies, _CALLS))
        each, after = (time.perf_counter() - started) / _CALLS, process.memory_info().rss
    yield Row(
        f"A frame of 20 boxes over HTTP, {_CALLS:,} calls on {_CONNECTIONS} connections",
        each,
        note=f"{1 / each:,.0f} a second; 99% within {1000 * np.quantile(seconds, 0.99):.1f} ms; "
        f"{before / 2**20:,.0f} MiB before and {after / 2**20:,.0f} after",
    )
