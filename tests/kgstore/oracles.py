"""Independent answers: S straight from its definition, and the dump read a line at a time."""

import csv
import gzip
import json

import numpy as np
from scipy import sparse

NEGATIVE = "NotDesires NotHasProperty NotCapableOf NotUsedFor Antonym DistinctFrom ObstructedBy".split()  # noqa: SIM905


def walk_similarity(facts, labels, restart=0.15, directed=False, weighted=True, steps=None):
    """Step each walk's distribution far past convergence. `facts` are (start, end, weight)."""
    number = {
        name: at for at, name in enumerate(dict.fromkeys([*labels, *(n for f in facts for n in f[:2])]))
    }
    kept = [
        (number[start], number[end], weight) for start, end, weight in facts if start != end and weight > 0
    ]
    starts, ends, weights = np.array(kept, float).reshape(-1, 3).T
    edges = sparse.csr_array((weights, (starts.astype(int), ends.astype(int))), (len(number),) * 2)
    edges = edges if directed else edges + edges.T
    edges = edges if weighted else (edges > 0).astype(float)
    out = edges.sum(axis=1)
    move = (sparse.diags_array(1 / np.where(out > 0, out, 1)) @ edges).T.tocsr()
    sources = [number[label] for label in labels]
    share = np.zeros((len(number), len(labels)))
    share[sources, range(len(labels))] = 1
    for _ in range(steps or 3 * len(number) + int(60 / restart)):
        restarting = restart * share[out > 0].sum(axis=0) + share[out == 0].sum(axis=0)
        share = (1 - restart) * (move @ share)
        share[sources, range(len(labels))] += restarting
    root = np.sqrt(share[sources])
    return root * root.T


def assert_close(actual, exact):
    """Each entry is within 0.1% of its own exact value, so zeros are exact."""
    np.testing.assert_allclose(actual, exact, rtol=1e-3, atol=0)


def published(data, name):
    with (data / "published" / name).open() as file:
        header, *rows = csv.reader(file)
    return header[1:], np.array([row[1:] for row in rows], float)


def dump_facts(path):
    """(relation, start, end, weight) of each row that an import keeps."""
    facts = []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="\n") as lines:
        for line in filter(lambda line: line.count("\t/c/en/") >= 2, lines):
            _, relation, start, end, details = line.split("\t")
            if start.startswith("/c/en/") and end.startswith("/c/en/"):
                facts.append(
                    (relation[3:], start.split("/")[3], end.split("/")[3], json.loads(details)["weight"])
                )
    return [fact for fact in facts if fact[0] not in NEGATIVE and fact[1] != fact[2] and fact[3] > 0]
