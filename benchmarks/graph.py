"""Import, walks and exploration on a synthetic stand-in for ConceptNet's dump, beside isal and igraph."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import igraph
import numpy as np
from isal import igzip

import kgstore
import reopt
from benchmarks.harness import Finished, Row, command, timed
from tests.kgstore.oracles import assert_close, dump_facts

SCALES_AND_SEEDS = ((1.0, 0), (0.2, 1))
# igraph walks from every seventh of COCO's labels, and its time for all 80 is scaled up from those.
EVERY = 7
FEW = 2


class Home:
    """A new managed store, and commands whose memory is counted together with its server's."""

    def __init__(self, folder: Path) -> None:
        self.store = kgstore.connect(home=folder)
        self.folder = folder
        self.__exit__()

    def __enter__(self) -> "Home":
        return self

    def __exit__(self, *error: object) -> None:
        self.store.down()
        shutil.rmtree(self.folder, ignore_errors=True)

    def run(self, *arguments: object) -> Finished:
        def server() -> list:
            return list(filter(None, [self.store.server.process()]))

        return command("kgstore", *arguments, others=server, KGSTORE_HOME=self.folder, KGSTORE_URI="")

    def export(self, labels: object, engine: str, *more: str) -> tuple[Finished, reopt.Similarity]:
        if isinstance(labels, list):
            (self.folder / "labels.txt").write_text("\n".join(labels))
            labels = self.folder / "labels.txt"
        options = (
            "--labels",
            labels,
            "--allow-missing",
            "--engine",
            engine,
            *more,
            "-o",
            self.folder / "S.csv",
        )
        return self.run("export-s", "--source", "conceptnet", *options), reopt.read_similarity(options[-1])

    def import_dump(self, path: Path, facts: list) -> Finished:
        done = self.run("import", "conceptnet", path)
        sums = "MATCH (:Concept)-[fact]->(:Concept) RETURN count(*), sum(fact.weight)"
        np.testing.assert_allclose(
            self.store.query(sums).rows[0], [len(facts), sum(fact[3] for fact in facts)]
        )
        return done


def memory(done: Finished) -> str:
    return f"{done.peak_bytes / 1e9:.1f} GB with the server"


def stand_in(data: Path, work: Path, scale: float, seed: int) -> Path:
    path = work / f"stand-in-{scale}-{seed}.csv.gz"
    if not path.exists():
        tool, draft = data.parent / "tools" / "full_size_dump.py", work / "draft.csv.gz"
        subprocess.run([sys.executable, tool, draft, f"--scale={scale}", f"--seed={seed}"], check=True)
        draft.replace(path)
    return path


def inflate(path: Path) -> None:
    with igzip.open(path) as file:
        while file.read(2**22):
            pass


def igraph_walks(facts: list, concepts: list[str], directed: bool = False) -> tuple[float, np.ndarray]:
    """The seconds that a walk takes, and S."""
    number: dict[str, int] = {}
    ends = [(number.setdefault(a, len(number)), number.setdefault(b, len(number))) for _, a, b, _ in facts]
    graph = igraph.Graph(len(number), ends, directed, edge_attrs={"weight": [fact[3] for fact in facts]})
    nodes, rows = [number[concept] for concept in concepts], []
    started = time.perf_counter()
    for node in nodes:
        scores = graph.personalized_pagerank(reset_vertices=[node], weights="weight")
        rows.append([scores[other] for other in nodes])
    return (time.perf_counter() - started) / len(nodes), np.sqrt(np.array(rows) * np.array(rows).T)


def walks(home: Home, facts: list, data: Path, size: str) -> Iterator[Row]:
    concepts = [row["concept"] for row in home.store.labels("coco")][::EVERY]
    a_walk, exact = igraph_walks(facts, concepts)

    home.export("coco", "block")  # Compiles the kernel, and fills the server's caches.
    done, s = home.export("coco", "block")
    assert_close(s.values[::EVERY, ::EVERY], exact)
    peer = f"igraph, 80 walks (scaled from {len(concepts)})"
    yield Row(
        f"`export-s --engine block`, COCO's 80 labels, {size}", done.seconds, peer, 80 * a_walk, memory(done)
    )

    a_directed_walk, exact_directed = igraph_walks(facts, concepts, directed=True)
    home.export(concepts[:FEW], "block", "--directed")
    done, s = home.export("coco", "block", "--directed")
    assert_close(s.values[::EVERY, ::EVERY], exact_directed)
    yield Row(f"The same with `--directed`, {size}", done.seconds, peer, 80 * a_directed_walk, memory(done))

    few, _ = home.export(concepts[:FEW], "gds")
    done, s = home.export(concepts, "gds")
    assert_close(s.values, exact)
    further = (done.seconds - few.seconds) / (len(concepts) - FEW)
    note = f"the whole command takes {done.seconds:.0f} s for {len(concepts)} labels; {memory(done)}"
    yield Row(f"Each further label in GDS, {size}", further, "igraph, one walk", a_walk, note)

    _, first = home.export("coco", "block", "--save", "coco")
    done, s = home.export("coco", "gds")
    assert_close(s.values[::EVERY, ::EVERY], exact)
    np.testing.assert_array_equal(s.values, first.values)  # Walks in GDS would differ in the last digits.
    yield Row(
        f"COCO's 80 labels again, after `--save`, {size}", done.seconds, peer, 80 * a_walk, memory(done)
    )
    home.run("drop", "coco")

    lvis = json.loads((data / "formats" / "vocabularies" / "lvis_v1_train_cat_info.json").read_text())
    names = list(dict.fromkeys([entry["name"] for entry in lvis] + concepts))
    done, s = home.export(names, "block")
    assert_close(s.select(concepts).values, exact)
    walked = int(np.count_nonzero(s.values.diagonal()))
    peer = f"igraph, {walked:,} walks (scaled)"
    yield Row(
        f"`export-s --engine block`, LVIS's labels, {size}", done.seconds, peer, walked * a_walk, memory(done)
    )


def exploration(home: Home, size: str) -> Iterator[Row]:
    biggest = "MATCH (c:Concept) RETURN c.name, COUNT { (c)--() } AS links ORDER BY links DESC LIMIT 2"
    (hub, links), (second, _) = home.store.query(biggest).rows
    for arguments in (("neighbors", hub), ("why", hub, second)):
        done = home.run(*arguments)
        assert arguments[-1] in done.stdout
        yield Row(f"`{arguments[0]}` on the largest hubs, {size}", done.seconds, note=f"{links:,} links")


def measure(data: Path, work: Path) -> Iterator[Row]:
    for scale, seed in SCALES_AND_SEEDS:
        path, size = stand_in(data, work, scale, seed), f"stand-in at scale {scale:g}, seed {seed}"
        facts = dump_facts(path)
        inflating, _ = timed(lambda path=path: inflate(path))
        peer = "isal, inflating alone"
        with Home(work / "home") as home:
            home.store.import_conceptnet(
                data / "conceptnet" / "official-excerpt.csv"
            )  # Fetches and compiles.
        with Home(work / "home") as home:
            home.run("import", "dataset", data / "voc07" / "trainval-truth.json.gz", "--name", "voc")
            over_bolt = home.import_dump(path, facts)
            work_done = f"Import over Bolt, into a store in use, {size}"
            yield Row(work_done, over_bolt.seconds, peer, inflating, memory(over_bolt))
            if scale < 1:
                done = home.import_dump(path, facts)
                work_done = f"The same again, which finds nothing to write, {size}"
                yield Row(work_done, done.seconds, peer, inflating, memory(done))
        with Home(work / "home") as home:
            done = home.import_dump(path, facts)
            yield Row(f"Import into an empty store, {size}", done.seconds, peer, inflating, memory(done))
            yield from exploration(home, size)
            yield from walks(home, facts, data, size)
            other = stand_in(data, work, scale, seed + 2)
            done = home.import_dump(other, dump_facts(other))
            work_done = f"Replacing that dump with another, {size}"
            yield Row(work_done, done.seconds, "the import over Bolt", over_bolt.seconds, memory(done))
