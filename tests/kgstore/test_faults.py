"""Clients and servers that are killed half-way, and commands that meet."""

import signal

import pytest

from kgstore import projections
from tests.kgstore.oracles import assert_close, walk_similarity
from tests.kgstore.samples import (
    HOUSE,
    dump_file,
    edges_of,
    facts_file,
    kgstore_on,
    random_facts,
    value,
    wait_for,
)
from tests.kgstore.test_imports import assert_serves

VICTIMS = pytest.mark.parametrize("victim", ["client", "server", "interrupt"])


def kill(victim, client, store):
    """End a command in one of three ways, and check what it said."""
    if victim == "server":
        store.server.process().kill()
    else:
        client.kill() if victim == "client" else client.send_signal(signal.SIGINT)
    _, said = client.communicate(timeout=60)
    assert client.returncode
    assert "Traceback" not in said
    assert {"server": "Neo4j has stopped", "interrupt": "Stopped.", "client": ""}[victim] in said


@VICTIMS
def test_an_import_that_is_cut_off_is_never_served_and_is_cleared_away(house, begin, tmp_path, victim):
    big = [
        (start, kind, "cat" if end == "c0" else end, w)
        for start, kind, end, w in random_facts(0, 500, 150_000)
    ]
    client = begin(house.server.home, "import", "conceptnet", dump_file(tmp_path / "big.csv", big))
    wait_for(lambda: value(house, "RETURN COUNT { ()-->() }") > len(HOUSE))
    kill(victim, client, house)

    assert "unfinished run of conceptnet" in kgstore_on(house, "up").stderr
    assert_serves(house, HOUSE)
    assert len(house.neighbors("cat", limit=99)) == 3
    house.import_edges(facts_file(tmp_path / "own.csv", HOUSE[:1]), "own")
    assert value(house, "RETURN COUNT { ()-->() }") == len(HOUSE) + 1
    assert value(house, "RETURN COUNT { (:Concept WHERE true) }") == len(
        {name for fact in HOUSE for name in fact[::2]}
    )
    assert house.status()["unfinished"] == []


@VICTIMS
def test_no_projection_outlives_the_command_after_a_killed_export(store, begin, tmp_path, victim):
    store.import_edges(facts_file(tmp_path / "own.csv", random_facts(0, 3000, 20_000)), "own")
    (tmp_path / "labels.txt").write_text("\n".join(f"c{at}" for at in range(200)))
    slow = ["--source", "conceptnet", "--restart", 0.001, "--labels", tmp_path / "labels.txt"]
    client = begin(store.server.home, "export-s", *slow, "-o", tmp_path / "S.csv")
    wait_for(lambda: projections.names(store.database))
    kgstore_on(store, "status")
    assert projections.names(store.database), "a living command keeps its projection"

    kill(victim, client, store)
    wait_for(lambda: not store.database.leases())
    if victim == "client":
        assert projections.names(store.database)
        kgstore_on(store, "status")
    assert projections.names(store.database) == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["labels.txt", "own.csv"]


def test_two_imports_at_once_both_arrive_whole(store, begin, tmp_path):
    parts = [random_facts(seed, 300, 20_000) for seed in (1, 2)]
    clients = [
        begin(store.server.home, "import", "edges", facts_file(tmp_path / f"{at}.csv", part), "--name", at)
        for at, part in enumerate(parts)
    ]
    for client in clients:
        assert client.wait(180) == 0, client.stderr.read()
    labels = ["c0", "c9", "c299"]
    assert_close(
        store.export_s("conceptnet", labels).values, walk_similarity(edges_of(parts[0] + parts[1]), labels)
    )


def test_ctrl_c_ends_a_query_on_the_server_too(store, begin):
    running = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'UNWIND' RETURN count(*)"
    client = begin(
        store.server.home,
        "query",
        "UNWIND range(1, 9999999) AS a UNWIND range(1, 9999999) AS b MATCH (n) RETURN sum(a % b)",
    )
    wait_for(lambda: value(store, running))
    kill("interrupt", client, store)
    wait_for(lambda: not value(store, running))
