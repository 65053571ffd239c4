"""Importing WordNet, `translate` and `prompts`, as whole commands on a server that has just started."""

import json
from collections.abc import Iterator
from pathlib import Path

import reopt
from benchmarks.accuracy.broad_classes import SIX
from benchmarks.accuracy.sense_weights import LVIS
from benchmarks.graph import Home, memory
from benchmarks.harness import Row
from kgstore.imports.wordnet.files import official_jar

OPEN_IMAGES = "formats/vocabularies/class-descriptions-boxable.csv"
REPEATS = 3


def measure(data: Path, work: Path) -> Iterator[Row]:
    official_jar()
    (work / "broad.txt").write_text("\n".join(SIX))
    with Home(work / "home") as home:
        home.run("up")
        done = home.run("import", "wordnet")
        assert home.store.query("MATCH (s:Sense) RETURN count(*)").rows[0][0] == 82_115
        yield Row("`kgstore import wordnet`, without the download", done.seconds, note=memory(done))

        for work_done, words, expected in (
            (
                f"`kgstore translate`, LVIS's {len(json.loads((data / LVIS).read_text())):,} to Open Images",
                ["translate", data / LVIS, data / OPEN_IMAGES],
                {("bat_(animal)", "Bat"), ("fireplug", "Fire hydrant"), ("dalmatian", "Dog")},
            ),
            ("`kgstore prompts`, six broad classes", ["prompts", work / "broad.txt"], {("bus", "vehicle")}),
        ):
            first, *later = (home.run(*words, "-o", work / "map.csv").seconds for _ in range(REPEATS))
            assert expected <= {entry[:2] for entry in reopt.read_translation(work / "map.csv").entries}
            yield Row(work_done, first, note=f"The first run. Later ones take {min(later):.1f} s")
