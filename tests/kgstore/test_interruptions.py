"""Clients and servers that are killed half-way."""

import signal
import threading

import pytest

import kgstore
from kgstore.db import projections
from tests.kgstore.samples import (
    HOUSE,
    assert_serves,
    dump_file,
    facts_file,
    kgstore_on,
    random_facts,
    value,
    wait_for,
)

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

    house.up()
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


RUNNING = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'UNWIND' RETURN count(*)"
ENDLESS = "UNWIND range(1, 9999999) AS a UNWIND range(1, 9999999) AS b MATCH (n) RETURN sum(a % b)"


def test_ctrl_c_ends_a_query_on_the_server_too(store, begin):
    client = begin(store.server.home, "query", ENDLESS)
    wait_for(lambda: value(store, RUNNING))
    kill("interrupt", client, store)
    wait_for(lambda: not value(store, RUNNING), seconds=30)


def test_ctrl_c_in_python_ends_the_query_and_leaves_the_store_usable(store):
    def interrupt():
        with kgstore.connect(home=store.server.home) as watcher:
            wait_for(lambda: value(watcher, RUNNING))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        store.query(ENDLESS)
    wait_for(lambda: not value(store, RUNNING), seconds=30)
