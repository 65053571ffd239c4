"""What the rest of a vocabulary says about each label's senses.

A vocabulary's labels lie near each other, so a walk from all their senses favours the right ones: this is
personalized PageRank as in Agirre and Soroa (EACL 2009). It runs on the candidates, all above them, and the
words that their definitions share. The labels are dealt into groups, and each is judged by the walks from the
other groups, since a sense would otherwise vote for itself.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from kgstore.db import projections
from kgstore.db.database import Database
from kgstore.knowledge.meaning.evidence import Evidence, is_electronic, text_of
from kgstore.knowledge.meaning.taxonomy import Sense
from reopt.support.arrays import Floats, Ints, offsets_of

_GROUPS = 6
_DAMPING, _STEPS = 0.8, 5
"""Longer walks chose no better: what counts is near."""
_SHARED_WORD = 0.3
"""The weight of an edge to a word of the definition, where one to a parent has 1."""
_LEAST_SEED = 0.01
_USUAL_SHARES = {"artifact": 0.45, "animal": 0.15, "food": 0.15, "person": 0.05, "plant": 0.05}
_RARE_SHARE = 0.03
_LABELS_OF_DOUBT = 3
"""The usual shares count as much as so many labels."""

Candidates = dict[Sense, float]


def context_evidence(database: Database, labels: Sequence[Candidates]) -> list[list[Evidence]]:
    """For each label's candidates. Their values are their chances by the label alone."""
    claimed: Candidates = defaultdict(float)
    for sense, chance in (pair for candidates in labels for pair in candidates.items()):
        claimed[sense] += chance
    shares = _by_category(claimed)
    electronics, evidence = _electronics(claimed), []
    for candidates, visits in zip(labels, _visits(database, labels), strict=True):
        own, company = _by_category(candidates), min(electronics - _electronics(candidates), 1)
        evidence.append(
            [
                {
                    "walk": math.log(visited / (max(visits) or 1) + 0.01),
                    "category": _surplus(
                        sense.category, shares[sense.category] - own[sense.category], len(labels) - 1
                    ),
                    "taken": min(claimed[sense] - chance, 1),
                    "among electronics": company * is_electronic(sense),
                }
                for (sense, chance), visited in zip(candidates.items(), visits, strict=True)
            ]
        )
    return evidence


def _electronics(chances: Candidates) -> float:
    return sum(chance for sense, chance in chances.items() if is_electronic(sense))


def _by_category(chances: Candidates) -> dict[str, float]:
    sums: dict[str, float] = {}
    for sense, chance in chances.items():
        sums[sense.category] = sums.get(sense.category, 0) + chance
    return sums


def _surplus(category: str, found: float, labels: int) -> float:
    """The log of how much commoner than usual a category is among the other labels."""
    usual = _USUAL_SHARES.get(category, _RARE_SHARE)
    share = (found + _LABELS_OF_DOUBT * usual) / (labels + _LABELS_OF_DOUBT)
    return math.log((share + _RARE_SHARE) / (usual + _RARE_SHARE))


def _visits(database: Database, labels: Sequence[Candidates]) -> list[list[float]]:
    """How often the other groups' walks come to each candidate, for each unit of its edges' weight."""
    group = _dealt(labels)
    node = {sense: at for at, sense in enumerate(dict.fromkeys(each for its in labels for each in its))}
    watched = len(node)
    for sense in list(node):
        for above in sense.above:
            node.setdefault(above, len(node))
    edges = [(node[sense], node[parent], 1.0) for sense in node for parent in sense.parents]
    holders = Counter(stem for sense in node for stem in text_of(sense))
    shared = sorted(stem for stem, count in holders.items() if count > 1)
    word = {stem: len(node) + at for at, stem in enumerate(shared)}
    edges += [
        (node[sense], word[stem], _SHARED_WORD) for sense in node for stem in text_of(sense) if stem in word
    ]
    sources = len(node) + len(word) + np.arange(group.max() + 1)
    seeds = [
        (sources[group[at]], node[sense], chance)
        for at, candidates in enumerate(labels)
        for sense, chance in candidates.items()
        if chance > _LEAST_SEED * max(candidates.values())
    ]
    both_ways = np.array(edges).reshape(-1, 3)
    starts, ends, weights = np.vstack([both_ways, both_ways[:, [1, 0, 2]], seeds]).T
    starts, ends = starts.astype(np.int64), ends.astype(np.int64)
    degree = np.bincount(starts, weights)
    walk = _in_gds if database.gds_version else _in_this_process
    scores = walk(database, starts, ends, weights, sources, watched) * degree[sources, None]
    others = np.maximum(scores.sum(axis=0) - scores, 0) / np.maximum(degree[:watched], 1)
    return [others[group[at], [node[sense] for sense in its]].tolist() for at, its in enumerate(labels)]


def _dealt(labels: Sequence[Candidates]) -> Ints:
    """Each label's group. Those of one word share theirs, or two `bow`s would vote for each other."""
    first: dict[frozenset[Sense], int] = {}
    places = [first.setdefault(frozenset(its), at) % _GROUPS for at, its in enumerate(labels)]
    return np.unique(places, return_inverse=True)[1]


def _in_gds(
    database: Database, starts: Ints, ends: Ints, weights: Floats, sources: Ints, watched: int
) -> Floats:
    """PageRank from each source, at the first `watched` nodes."""
    order, scores = np.lexsort((ends, starts)), np.zeros((len(sources), watched))
    rows = {"offsets": offsets_of(starts, sources[-1] + 1), "ends": ends[order], "weights": weights[order]}
    settings = {"sources": sources.tolist(), "damping": _DAMPING, "terms": _STEPS + 1, "watched": watched}
    with projections.temporary(database) as name:
        server = database.gds_member
        server.read("export/project", graph=name, **{key: column.tolist() for key, column in rows.items()})
        for walk, nodes, values in server.read("export/walk", graph=name, **settings):
            scores[walk, nodes] = values
    return scores


def _in_this_process(
    database: Database, starts: Ints, ends: Ints, weights: Floats, sources: Ints, watched: int
) -> Floats:
    """The same sums, for a server without GDS."""
    shares, nodes = _DAMPING * weights / np.bincount(starts, weights)[starts], sources[-1] + 1
    scores = np.zeros((len(sources), nodes))
    for walk, source in enumerate(sources):
        arriving = (1 - _DAMPING) * (np.arange(nodes) == source)
        for _ in range(_STEPS):
            scores[walk] += (arriving := np.bincount(ends, shares * arriving[starts], nodes))
    return scores[:, :watched]
