"""Print the speed table, as Markdown. Run it while the machine is otherwise idle."""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.harness import Row

TOPICS = (
    "starting",
    "update",
    "evaluation",
    "diagnosis",
    "readers",
    "rescoring",
    "fitting",
    "shards",
    "service",
    "graph",
    "meaning",
)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    for unit, scale in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds:.3g} s" if seconds < 999.5 else f"{seconds:,.0f} s"


def line(row: Row) -> str:
    ratio = f"{row.peer_seconds / row.seconds:.2f}" if row.peer_seconds else ""
    cells = (row.work, duration(row.seconds), row.peer, duration(row.peer_seconds), ratio, row.note)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"default: {' '.join(TOPICS)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of real data")
    parser.add_argument("--work", type=Path, help="keep generated inputs here, and reuse them")
    options = parser.parse_args()
    print("| Work | Time | Peer | Peer's time | Peer ÷ ours | Note |\n|---|--:|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for topic in options.topics or TOPICS:
            work = (options.work or Path(scratch)).resolve() / topic
            work.mkdir(parents=True, exist_ok=True)
            for row in importlib.import_module(f"benchmarks.{topic}").measure(options.data.resolve(), work):
                print(line(row), flush=True)


if __name__ == "__main__":
    main()
