"""Measure the accuracy tables, and write them into docs/accuracy.md."""

import argparse
import importlib
import re
import tempfile
from pathlib import Path

from benchmarks.accuracy import sets

TABLES = (
    "gains",
    "ablation",
    "fusion",
    "few_images",
    "claims",
    "working_point",
    "other_output",
    "label_mistakes",
    "papers",
)
PAGE = Path(__file__).parents[2] / "docs" / "accuracy.md"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"default: {' '.join(TABLES)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of real data")
    parser.add_argument("--work", type=Path, help="keep the matrices here, and reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        loaded = sets.load(options.data, options.work or Path(scratch))
    for name in options.tables or TABLES:
        table = importlib.import_module(f"benchmarks.accuracy.{name}").measure(loaded)
        print(table, flush=True)
        before, _, after = re.split(f"(?s)(<!-- {name} -->.*<!-- /{name} -->)", PAGE.read_text("utf-8"))
        PAGE.write_text(f"{before}<!-- {name} -->\n\n{table}\n<!-- /{name} -->{after}", "utf-8")


if __name__ == "__main__":
    main()
