"""Measure the accuracy tables, and write them into the manual."""

import argparse
import importlib
import re
import tempfile
from pathlib import Path

import kgstore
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
OF_MEANING = ("senses", "translation", "prompts")
"""These go to docs/translation.md. They are measured only when named, since some need the `detect` extra."""
DOCS = Path(__file__).parents[2] / "docs"


def write(name: str, table: str, page: Path) -> None:
    print(table, flush=True)
    before, _, after = re.split(f"(?s)(<!-- {name} -->.*<!-- /{name} -->)", page.read_text("utf-8"))
    page.write_text(f"{before}<!-- {name} -->\n\n{table}\n<!-- /{name} -->{after}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    choices = f"default: {' '.join(TABLES)}; also: {' '.join(OF_MEANING)}"
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=choices)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of real data")
    parser.add_argument("--work", type=Path, help="keep the matrices and embeddings here, and reuse them")
    options = parser.parse_args()
    modules = {
        name: importlib.import_module(f"benchmarks.accuracy.{name}") for name in options.tables or TABLES
    }
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        if names := [name for name in modules if name not in OF_MEANING]:
            loaded = sets.load(options.data, work)
            for name in names:
                write(name, modules[name].measure(loaded), DOCS / "accuracy.md")
        if names := [name for name in modules if name in OF_MEANING]:
            with kgstore.temporary_store() as store:
                store.import_wordnet()
                for name in names:
                    write(name, modules[name].measure(store, options.data, work), DOCS / "translation.md")


if __name__ == "__main__":
    main()
