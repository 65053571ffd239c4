"""Reading every fact out of the store, for a walk."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from kgstore.db.runs import View
from kgstore.support.errors import ForeignDataError
from reopt.support.arrays import Floats, Ints
from reopt.support.progress import progress

Edges = tuple[Ints, Ints, Floats]
"""Starts and ends, as Neo4j's ids, and weights."""

_PARTS = 2


def read_edges(view: View, aliases: dict[int, int]) -> Edges:
    """The facts that walks follow, with the ids in `aliases` replaced."""
    (sizes,) = view.read("store/sizes")
    mostly_ours = sizes["nodes"] < 2 * sizes["concepts"] and sizes["relationships"] < 2 * sizes["facts"]
    name = "export/relationships" if mostly_ours else "export/facts"
    with progress("Reading the facts"), ThreadPoolExecutor(_PARTS) as pool:
        parts = pool.map(lambda part: _part(view, name, part), range(_PARTS))
        starts, ends, weights = map(np.concatenate, zip(*parts, strict=True))
    if mostly_ours:
        # A list of the other nodes would be shorter, but would lack any that were deleted meanwhile.
        concepts = np.array(view.read("export/concept_ids")[0]["ids"], np.int64)
        kept = np.isin(starts, concepts, kind="table") & np.isin(ends, concepts, kind="table")
        starts, ends, weights = starts[kept], ends[kept], weights[kept]
    if len(bad := np.flatnonzero(~np.isfinite(weights))):
        start, end = (
            view.read("export/concept_name", id=int(side[bad[0]]))[0]["name"] for side in (starts, ends)
        )
        raise bad_weight(start, end)
    if aliases:
        nodes = np.arange(max(starts.max(), ends.max()) + 1)
        nodes[list(aliases)] = list(aliases.values())
        starts, ends = nodes[starts], nodes[ends]
    return starts, ends, weights


def bad_weight(start: str, end: str) -> ForeignDataError:
    """The error for a fact that was given text, NaN or infinity in Cypher."""
    return ForeignDataError(
        f"The weight of a fact from {start!r} to {end!r} is no finite number. Set or remove it."
    )


def hash_of(edges: Edges) -> np.uint64:
    """64 bits that change with any fact, and not with the order in which Neo4j gave them.

    It is the sum of each fact's own hash, in which SplitMix64's steps stir one column after another.
    """
    hashes = np.zeros(len(edges[0]), np.uint64)
    for column in edges:
        hashes += column.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            hashes ^= hashes >> np.uint64(shift)
            hashes *= np.uint64(factor)
    return np.uint64(hashes.sum())


def _part(view: View, name: str, part: int) -> Edges:
    (found,) = view.read(name, part=part, parts=_PARTS)
    return (
        np.array(found["starts"], np.int64),
        np.array(found["ends"], np.int64),
        np.array(found["weights"], float),
    )
