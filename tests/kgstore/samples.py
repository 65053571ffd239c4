"""Small synthetic graphs and datasets, and the files that hold them."""

import csv
import gzip
import json
import shutil
import time

import numpy as np

from kgstore import Walk
from tests.commands import call
from tests.kgstore.oracles import assert_close, walk_similarity

HOUSE = [
    ("cup", "AtLocation", "kitchen", 3.0),
    ("cup", "AtLocation", "dining_table", 2.0),
    ("dining_table", "AtLocation", "kitchen", 1.0),
    ("cat", "AtLocation", "couch", 2.0),
    ("dog", "AtLocation", "couch", 1.0),
    ("cat", "IsA", "pet", 4.0),
    ("dog", "IsA", "pet", 4.0),
    ("pet", "IsA", "animal", 1.0),
    ("dog", "RelatedTo", "cat", 0.5),
    ("couch", "AtLocation", "house", 1.0),
    ("kitchen", "PartOf", "house", 1.0),
    ("car", "AtLocation", "road", 1.0),
]
LABELS = ["cat", "dog", "cup", "dining_table", "car"]
OWN = [("car", "parked at", "house", 2.0)]
SCENES = [["cat", "cat", "sofa"], ["cat", "dog"], ["cup"], ["cup", "Dining Table"]]
BLOCK = Walk(engine="block")


def edges_of(facts):
    return [(start, end, weight) for start, _, end, weight in facts]


def random_facts(seed, concepts, count):
    """Facts with a few hubs and many leaves."""
    rng = np.random.default_rng(seed)
    starts, ends = ((concepts * rng.random(count) ** power).astype(int) for power in (1, 3))
    weights = rng.choice([0.25, 1.0, 2.0, 7.5], count).tolist()
    return [
        (f"c{a}", "RelatedTo", f"c{b}", w) for a, b, w in zip(starts, ends, weights, strict=True) if a != b
    ]


def facts_file(path, facts):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("start", "relation", "end", "weight"), *facts])
    return path


def dump_text(facts):
    return "".join(
        f"/a/\t/r/{relation}\t/c/en/{start}/n\t/c/en/{end}\t{json.dumps({'weight': weight})}\n"
        for start, relation, end, weight in facts
    )


def dump_file(path, facts):
    text = dump_text(facts).encode()
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)
    return path


def truth_file(path, scenes, labels=None):
    """COCO JSON with an image for each list of names."""
    labels = labels or list(dict.fromkeys(name for scene in scenes for name in scene))
    content = {
        "images": [{"id": at, "width": 99, "height": 99} for at in range(len(scenes))],
        "categories": [{"id": at + 1, "name": name} for at, name in enumerate(labels)],
        "annotations": [
            {"id": 1, "image_id": at, "category_id": labels.index(name) + 1, "bbox": [5, 5, 20, 20]}
            for at, scene in enumerate(scenes)
            for name in scene
        ],
    }
    path.write_text(json.dumps(content))
    return path


def kgstore_on(store, *arguments, **options):
    """Run the `kgstore` command on a test's store."""
    return call("kgstore", *arguments, KGSTORE_HOME=store.server.home, **options)


def forget(store):
    """Stop the store's server, and delete all that it has."""
    store.down()
    shutil.rmtree(store.server.folder, ignore_errors=True)


def value(store, cypher, **parameters):
    """The one value that a query returns."""
    ((found,),) = store.query(cypher, parameters).rows
    return found


def assert_serves(store, facts, labels=LABELS):
    assert_close(
        store.export_s("conceptnet", labels, walk=BLOCK).values, walk_similarity(edges_of(facts), labels)
    )


def fact_rows(facts):
    names, relations = facts.concepts.to_pylist(), facts.relations.to_pylist()
    columns = zip(facts.starts, facts.relation_of, facts.ends, facts.weights, strict=True)
    return [(names[start], relations[kind], names[end], weight) for start, kind, end, weight in columns]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
