"""The main job on synthetic scenes, through a real server of its own."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kgstore.pipeline import scenes
from kgstore.pipeline.job import run
from kgstore.store import temporary_store
from reopt.fitting.result import FitResult
from reopt.io.reading import read_pair, read_truth
from reopt.io.tables.sheet import to_csv
from reopt.support.files import AnyPath, write_bytes

_IMAGES, _BACKGROUND_IMAGES = 600, 2000


def write_synthetic(folder: AnyPath) -> None:
    """Write the synthetic `truth.json`, `detections.json`, `background.json` and `facts.csv`."""
    truth = scenes.truth(_IMAGES, seed=1)
    background = scenes.truth(_BACKGROUND_IMAGES, seed=2, first_id=_IMAGES + 1)
    contents = {"truth": truth, "detections": scenes.detections(truth, seed=3), "background": background}
    for name, content in contents.items():
        write_bytes(Path(folder, f"{name}.json"), json.dumps(content).encode())
    facts = [("start", "relation", "end", "weight"), *scenes.facts()]
    write_bytes(Path(folder, "facts.csv"), to_csv(facts).encode())


def demo(folder: AnyPath) -> FitResult:
    """Write the synthetic files into `folder` and run on them. No server is left running."""
    folder = Path(folder)
    write_synthetic(folder)
    with temporary_store(small=True) as store, ThreadPoolExecutor(1) as meanwhile:
        # While Java starts, the readers' kernels are compiled.
        pair = meanwhile.submit(read_pair, folder / "truth.json", folder / "detections.json")
        background = meanwhile.submit(read_truth, folder / "background.json")
        store.import_edges(folder / "facts.csv", "demo")
        result = run(*pair.result(), background.result(), store=store)
    result.notes.insert(
        0, "The scenes, the detector and the facts are synthetic: this gain says nothing about yours."
    )
    return result
