"""Both engines against S straight from its definition."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgstore import ServerError, Walk
from kgstore.db import projections
from kgstore.walks import block, relaxation, series, solve
from kgstore.walks.reduction import adjacency, reduce
from reopt import SettingError
from tests.kgstore.oracles import assert_close, walk_similarity
from tests.kgstore.samples import (
    edges_of,
    random_facts,
)


def chain(length):
    there = [(at, at + 1, 1 + at % 3) for at in range(length)]
    return there + [(end, start, 0.5) for start, end, _ in there]


def chain_of_cliques(cliques):
    """No node here is cheap to eliminate, so the walk must go all the way."""
    inside = [(6 * k + a, 6 * k + b, 1 + a) for k in range(cliques) for a, b in combinations(range(7), 2)]
    return inside + [(end, start, 1) for start, end, _ in inside]


GRAPHS = {
    "dead ends": ([(0, 1, 2), (1, 0, 1), (1, 2, 5), (0, 3, 1), (2, 0, 0.5), (2, 4, 3)], [0, 1, 2, 3]),
    "an isolated label": ([(0, 1, 1), (1, 0, 3), (1, 3, 1)], [0, 1, 2]),
    "no edge at all": ([(0, 0, 1)], [0, 1]),
    "two components": ([(0, 1, 1), (1, 2, 2), (2, 0, 3), (3, 4, 1), (4, 3, 9), (4, 5, 1)], [0, 2, 3, 5, 4]),
    "parallel edges and a loop": (
        [(0, 1, 1), (0, 1, 2), (1, 0, 4), (1, 1, 9), (1, 2, 1), (2, 0, 1)],
        [0, 1, 2],
    ),
    "a long chain": (chain(300), [0, 1, 150, 300]),
    "a chain of labels": (chain(25), list(range(26))),
    "a chain of cliques": (chain_of_cliques(40), [0, 3, 120, 240]),
    "a weak short cut beside a long way": ([*chain_of_cliques(12), (0, 72, 1e-18), (72, 0, 1e-18)], [0, 72]),
    "huge and tiny weights": ([(0, 1, 1e12), (1, 0, 1), (1, 2, 1e-12), (2, 1, 1), (2, 3, 1)], [0, 2, 3]),
    "hubs and leaves": (
        [(int(a[1:]), int(b[1:]), weight) for a, b, weight in edges_of(random_facts(1, 600, 2500))],
        [0, 1, 5, 77, 300, 599],
    ),
}


def matrix(facts, labels, walk):
    starts, ends, weights = map(np.array, zip(*facts, strict=True))
    return adjacency(starts, ends, weights.astype(float), max(*starts, *ends, *labels) + 1, walk)


def check(facts, labels, walk, database=None):
    s = solve.similarities(matrix(facts, labels, walk), np.array(labels), walk, database)
    assert_close(s, walk_similarity(facts, labels, walk.restart, walk.directed, walk.weighted))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("graph", GRAPHS)
class TestAwkwardGraphs:
    def test_gds(self, session_store, graph, directed):
        check(*GRAPHS[graph], Walk(directed=directed), session_store.database)
        assert projections.names(session_store.database) == []

    def test_block_solved_directly(self, graph, directed):
        check(*GRAPHS[graph], Walk(directed=directed, engine="block"))

    def test_block_iterated(self, monkeypatch, graph, directed):
        monkeypatch.setattr(block, "DENSE_NODES", 0)
        check(*GRAPHS[graph], Walk(directed=directed, engine="block"))


@pytest.mark.parametrize("restart", [0.03, 0.5, 0.99])
@pytest.mark.parametrize("directed", [False, True])
def test_gds_at_other_restarts(session_store, restart, directed):
    check(*GRAPHS["hubs and leaves"], Walk(restart, directed, weighted=False), session_store.database)


@given(
    st.lists(
        st.tuples(st.integers(0, 24), st.integers(0, 24), st.floats(1e-3, 1e3)), min_size=1, max_size=120
    ),
    st.lists(st.integers(0, 24), min_size=1, max_size=6),
    st.builds(Walk, st.floats(0.05, 0.95), st.booleans(), st.booleans(), st.sampled_from(["gds", "block"])),
)
def test_any_graph(session_store, facts, labels, walk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(block, "DENSE_NODES", 0)
        check(facts, labels, walk, session_store.database)


@pytest.mark.parametrize("directed", [False, True])
def test_relaxation_keeps_within_its_own_bound_when_memory_holds_one_block(monkeypatch, directed):
    monkeypatch.setattr(relaxation, "HELD_BYTES", 1)
    facts, labels = GRAPHS["hubs and leaves"][0], np.arange(130)
    system = reduce(matrix(facts, labels, Walk(directed=directed)), labels, Walk(directed=directed))
    root = np.ones(130) if directed else np.sqrt(system.diagonal[:130])
    exact = block.inverse(system) * root[:, None] / root
    for allowed in (1e-3, 1e-9):
        value, error = relaxation.relax(system, np.full(130, allowed))
        assert (abs(value - exact) <= error + 1e-15).all()
        assert error.max() < 10 * allowed


def test_walks_that_contradict_each_other_give_no_s(session_store, monkeypatch):
    total = series.total
    monkeypatch.setattr(
        series, "total", lambda system, sources, *rest: total(system, sources, *rest) * (1 + sources[:, None])
    )
    with pytest.raises(ServerError, match="contradict"):
        check(*GRAPHS["dead ends"], Walk(), session_store.database)
    assert projections.names(session_store.database) == []


def test_a_long_walk_in_gds_mentions_the_block_engine_once(session_store, monkeypatch, caplog):
    monkeypatch.setattr(solve, "_LONG_SECONDS", 0)
    with caplog.at_level("INFO", "kgstore"):
        check(*GRAPHS["a chain of labels"], Walk(), session_store.database)
    assert caplog.text.count("--engine block") == 1


@pytest.mark.parametrize("restart", [0, 1, -0.1, float("nan")])
def test_a_restart_out_of_range_is_refused(restart):
    with pytest.raises(SettingError, match="`restart`"):
        Walk(restart)
