"""The main job on synthetic scenes, through a real server of its own."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from kgstore.pipeline import scenes
from kgstore.pipeline.job import run
from kgstore.store import temporary_store
from reopt.data.detections import Detections
from reopt.data.translation import Translation
from reopt.data.truth import Truth
from reopt.fitting.result import FitResult
from reopt.io.reading import read_pair, read_truth
from reopt.io.tables.sheet import to_csv
from reopt.io.tables.translation import write_translation
from reopt.metrics.evaluation import evaluate
from reopt.support.files import AnyPath, write_bytes

_IMAGES, _BACKGROUND_IMAGES = 600, 2000


class Demo(NamedTuple):
    """What the demo found."""

    result: FitResult
    translation: Translation
    """From the detector's labels to those of `broad-truth.json`. It is saved as `broad-map.csv`."""


def write_synthetic(folder: AnyPath) -> None:
    """Write the synthetic truth, detections, background and facts, and the truth in broad classes."""
    truth = scenes.truth(_IMAGES, seed=1)
    contents = {
        "truth": truth,
        "detections": scenes.detections(truth, seed=3),
        "background": scenes.truth(_BACKGROUND_IMAGES, seed=2, first_id=_IMAGES + 1),
        "broad-truth": scenes.in_broad_classes(truth),
    }
    for name, content in contents.items():
        write_bytes(Path(folder, f"{name}.json"), json.dumps(content).encode())
    facts = [("start", "relation", "end", "weight"), *scenes.facts()]
    write_bytes(Path(folder, "facts.csv"), to_csv(facts).encode())


def demo(folder: AnyPath) -> Demo:
    """Write the synthetic files into `folder`, translate, and run. No server is left running."""
    folder = Path(folder)
    write_synthetic(folder)
    with temporary_store(small=True) as store, ThreadPoolExecutor(1) as meanwhile:
        reading = meanwhile.submit(_read_and_compile, folder)
        store.import_edges(folder / "facts.csv", "demo")
        translation = store.translate(scenes.LABELS, folder / "broad-truth.json")
        s = store.export_s("conceptnet", scenes.LABELS)
    write_translation(translation, folder / "broad-map.csv")
    result = run(*reading.result(), s=s)
    result.notes.insert(
        0, "The scenes, the detector and the facts are synthetic: this gain says nothing about yours."
    )
    return Demo(result, translation)


def _read_and_compile(folder: Path) -> tuple[Truth, Detections, Truth]:
    """What can be done while Java starts."""
    truth, detections = read_pair(folder / "truth.json", folder / "detections.json")
    evaluate(truth, detections, baseline=detections, resamples=100)
    return truth, detections, read_truth(folder / "background.json")
