"""OWL-ViT asked for its labels' names, and for the words of `Store.prompts`.

The pictures go through the model once, at about 2 s of a core each. All else is as in `reopt detect`.
"""

from pathlib import Path

import numpy as np
from PIL import Image

import kgstore
import reopt
from benchmarks.accuracy.broad_classes import GROUPINGS, regrouped, right_map
from benchmarks.accuracy.sets import table
from benchmarks.accuracy.translation import ap
from reopt.detect.detectors import Seen, load_detector
from reopt.detect.prompts import Prompts
from reopt.detect.running import gathered
from reopt.metrics import points, signed


class Asker:
    """OWL-ViT on the pictures. What it saw in each is kept in `work`, at half precision."""

    def __init__(self, data: Path, work: Path) -> None:
        self.truth = reopt.read_truth(data / "coco/pictures-truth.json.gz")
        self._model, self._seen = load_detector("owlvit", None, self.truth.labels, None), []
        (work / "owlvit").mkdir(parents=True, exist_ok=True)
        for key in self.truth.images.ids:
            if not (path := work / "owlvit" / f"{key}.npz").exists():
                picture = Image.open(data / "coco/pictures" / f"{key:012d}.jpg").convert("RGB")
                (seen,) = self._model.see([picture])
                np.savez(path, **seen._replace(weights=seen.weights.astype(np.float16))._asdict())
            seen = Seen(**np.load(path))
            self._seen.append(seen._replace(weights=seen.weights.astype(np.float32)))

    def __call__(self, asked: reopt.Labels | reopt.Translation) -> reopt.Detections:
        prompts = Prompts(asked)
        queries = self._model.embed(prompts.texts)
        found = [seen.answer(prompts, queries) for seen in self._seen]
        return gathered(found, self.truth.images, prompts.labels, "OWL-ViT")


def held_out(truth: reopt.Truth, found: reopt.Detections, words: reopt.Translation | None = None) -> float:
    return ap(truth, reopt.fit(truth, found, translate=words).rescored)


def measure(store: kgstore.Store, data: Path, work: Path) -> str:
    ask, rows = Asker(data, work), []
    cocos = ask(ask.truth.labels)
    for name, grouping in [*GROUPINGS.items(), ("COCO's 80 names", None)]:
        truth = regrouped(ask.truth, grouping) if grouping else ask.truth
        words = store.prompts(truth.labels)
        by_names, by_words = ask(truth.labels), ask(words)
        cells = [name[0].upper() + name[1:]]
        for before, after in (
            (ap(truth, by_names), ap(truth, by_words, words)),
            (held_out(truth, by_names), held_out(truth, by_words, words)),
        ):
            cells += [points(before), f"{points(after)} (**{signed(after - before)}**)"]
        rows.append([*cells, points(ap(truth, cocos, right_map(grouping))) if grouping else ""])
    return table(["AP", "Names", "Prompts", "Names, fitted", "Prompts, fitted", "COCO's own names"], rows)
