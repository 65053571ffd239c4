"""The managed server's life, its jars, and servers of the user's own."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import neo4j
import psutil
import pytest

import kgstore
from kgstore import ServerError, Walk
from kgstore.imports import offline
from kgstore.server import jars, managed
from reopt import UserError
from tests.commands import environment, run
from tests.kgstore.samples import HOUSE, LABELS, dump_file, facts_file, kgstore_on, value, wait_for
from tests.kgstore.test_imports import assert_serves


@pytest.fixture
def fresh(tmp_path):
    """A store that has never run, in a folder with a space and an accent."""
    store = kgstore.connect(home=tmp_path / "my hôme")
    yield store
    store.down()


def test_gds_is_found_in_a_cache_with_a_space_and_an_accent(fresh, tmp_path, monkeypatch):
    cached = jars.install()
    shutil.copytree(cached, tmp_path / "my câche" / cached.name)
    monkeypatch.setenv("KGSTORE_CACHE", str(tmp_path / "my câche"))
    fresh.up()
    assert fresh.server.jars.parent.name == "my câche"
    assert fresh.status()["gds"].startswith("2.13")


def test_it_listens_on_loopback_alone_with_telemetry_off_and_a_private_password(store):
    process = store.server.process()
    listening = [link.laddr for link in process.net_connections() if link.status == psutil.CONN_LISTEN]
    assert [address.ip.removeprefix("::ffff:") for address in listening] == ["127.0.0.1"] * 2
    settings = dict(store.query("SHOW SETTINGS YIELD name, value").rows)
    for name in ("dbms.usage_report.enabled", "client.allow_telemetry", "server.bolt.telemetry.enabled"):
        assert settings[name] == "false"
    assert store.server.password not in " ".join(process.cmdline()) + json.dumps(store.status())
    if os.name == "posix":
        assert store.server.password_file.stat().st_mode & 0o077 == 0
    with pytest.raises(UserError):
        store.query("LOAD CSV FROM $url AS row RETURN row", {"url": store.server.password_file.as_uri()})


def test_your_own_server(store, tmp_path):
    own = {"KGSTORE_URI": store.database.uri, "KGSTORE_HOME": tmp_path / "unused"}
    assert (
        "refused the user name or password"
        in run("kgstore", "status", ok=False, NEO4J_PASSWORD="wrong", **own).stderr
    )
    own["NEO4J_PASSWORD"] = store.server.password
    assert "no database 'other'" in run("kgstore", "status", ok=False, NEO4J_DATABASE="other", **own).stderr
    run("kgstore", "import", "edges", facts_file(tmp_path / "own.csv", HOUSE), "--name", "own", **own)
    assert "never stops it" in run("kgstore", "down", ok=False, **own).stderr
    assert_serves(store, HOUSE)
    uri = own.pop("KGSTORE_URI")
    for line in (("--uri", uri, "status"), ("status", "--uri", uri)):
        assert "own.csv" in run("kgstore", *line, **own).stdout
    assert not (tmp_path / "unused").exists()


@pytest.mark.parametrize("listens", [False, True], ids=["closed", "silent"])
def test_a_server_that_does_not_answer(monkeypatch, listens):
    monkeypatch.setattr("kgstore.database._SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        with pytest.raises(ServerError, match="No Neo4j answers"):
            kgstore.connect(f"bolt://127.0.0.1:{ours.getsockname()[1]}").status()


def test_addresses_that_are_not_bolt(store):
    browser = store.status()["browser"]
    for uri, message in (
        (browser, "not a Bolt address"),
        (browser.replace("http", "bolt"), "No Neo4j answers"),
    ):
        with pytest.raises(ServerError, match=message):
            kgstore.connect(uri).status()
    with pytest.raises(ServerError, match=r"^Leave the password out") as refusal:
        kgstore.connect(store.database.uri.replace("//", "//neo4j:secret@")).status()
    assert "secret" not in str(refusal.value)


def test_the_environment_redirects_only_as_documented(monkeypatch, tmp_path):
    monkeypatch.delenv("KGSTORE_URI", raising=False)
    monkeypatch.setenv("KGSTORE_HOME", str(tmp_path))
    monkeypatch.setenv("NEO4J_URI", "bolt://never-used.invalid")
    assert kgstore.connect().server.home == tmp_path
    monkeypatch.setenv("KGSTORE_URI", "bolt://never-used.invalid")
    assert kgstore.connect().server is None
    assert kgstore.connect(home=tmp_path / "other").server.home == tmp_path / "other"
    with kgstore.temporary_store() as temporary:
        assert tmp_path not in temporary.server.home.parents


def test_two_commands_start_one_server_whatever_the_pid_file_says(fresh, begin):
    assert "not running" in kgstore_on(fresh, "status").stdout
    fresh.server.folder.mkdir(parents=True)
    pid_file = fresh.server.folder / "pid"
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        pid_file.write_text(str(other.pid))
        assert "was not running" in kgstore_on(fresh, "down").stdout
        clients = [begin(fresh.server.home, "query", "RETURN 1") for _ in range(2)]
        said = "".join(client.communicate(timeout=300)[1] for client in clients)
        assert [client.returncode for client in clients] == [0, 0], said
        assert said.count("Starting Neo4j") == 1

        server = fresh.server.process()
        for hint in ("", "-5", "999999999999", str(other.pid)):
            pid_file.write_text(hint)
            assert fresh.server.process() == server
        assert "has stopped" in kgstore_on(fresh, "down").stdout
        assert fresh.server.process() is None
        assert other.poll() is None
        other.communicate(b"\n")


def test_a_server_without_gds_on_taken_ports(fresh, tmp_path, monkeypatch):
    bare = tmp_path / "jars é"
    (bare / "plugins").mkdir(parents=True)
    (bare / "lib").symlink_to(jars.install() / "lib")
    fresh.server.jars = bare
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port, free_ports = taken.getsockname()[1], managed._free_ports
        monkeypatch.setattr(managed, "USUAL_PORTS", {"bolt": port, "http": port})
        # At first the port is taken only after it was found free.
        answers = [{"bolt": port}]
        monkeypatch.setattr(
            managed, "_free_ports", lambda wanted: free_ports(wanted) | (answers.pop() if answers else {})
        )
        fresh.import_edges(facts_file(tmp_path / "own.csv", HOUSE), "own")
    assert fresh.status()["gds"] is None
    for attempt in (fresh.up, lambda: fresh.export_s("conceptnet", LABELS, walk=Walk())):
        with pytest.raises(ServerError, match=r"no Graph Data Science.*engine=.block."):
            attempt()
    assert_serves(fresh, HOUSE)


IN_USE = {
    "a node": ("CREATE (:Note)", "MATCH (n:Note) DELETE n"),
    "an index": ("CREATE INDEX notes FOR (n:Note) ON n.text", "DROP INDEX notes"),
    "a projection": (
        "RETURN gds.graph.project('theirs', 1, 2).nodeCount",
        "CALL gds.graph.drop('theirs') YIELD graphName RETURN 1",
    ),
}


def test_the_offline_importer_takes_only_an_empty_store_that_nobody_is_using(store, tmp_path, monkeypatch):
    monkeypatch.setattr(offline, "MIN_FACTS", 0)
    facts = [*HOUSE, ('"a,\\', "it's \"`", ' né;x\\"', 1e-7), ("null", "0", "nan", 3.0)]
    path, server = dump_file(tmp_path / "house.csv", facts), store.server.process()

    def goes_over_bolt():
        number = store.import_conceptnet(path).number
        store.drop("conceptnet")
        return number > 0 and store.server.process() == server

    for case, (make, remove) in IN_USE.items():
        store.query(make, write=True)
        assert goes_over_bolt(), case
        store.query(remove, write=True)
    with neo4j.GraphDatabase.driver(store.database.uri, auth=("neo4j", store.server.password)) as someone:
        someone.verify_connectivity()
        assert goes_over_bolt()

    write_tables = offline._write_tables
    with monkeypatch.context() as patch:
        patch.setattr(
            offline,
            "_write_tables",
            lambda *given: (store.query("CREATE (:Note)", write=True), write_tables(*given)),
        )
        assert goes_over_bolt(), "something was written while the database was being built"
    store.query(IN_USE["a node"][1], write=True)

    assert store.import_conceptnet(path).number == 0
    stored = store.query("MATCH (a:Concept)-[r]->(b:Concept) RETURN a.name, type(r), b.name, r.weight")
    assert sorted(stored.rows) == sorted(facts)
    assert value(store, "SHOW CONSTRAINTS YIELD name RETURN count(*)") == 2
    assert not list(store.server.folder.glob("import*"))


def test_an_offline_import_that_is_killed_leaves_an_empty_store_and_can_be_repeated(fresh, begin, tmp_path):
    path = dump_file(tmp_path / "dump.csv", HOUSE * (offline.MIN_FACTS // len(HOUSE) + 1))
    client = begin(fresh.server.home, "import", "conceptnet", path)
    wait_for(lambda: list(fresh.server.folder.glob("import*/data")))
    (importer,) = psutil.Process(client.pid).children()
    importer.kill()
    client.kill()
    client.wait()
    assert not fresh.server.database_folder.exists()
    assert fresh.import_conceptnet(path).number == 0
    assert_serves(fresh, HOUSE)
    assert not list(fresh.server.folder.glob("import*"))


@pytest.fixture
def mirrored(web, tmp_path, monkeypatch):
    """The file behind the only pinned jar, on a loopback mirror."""
    folder, address = web
    served = folder / "org" / "example" / "tool" / "1.0" / "tool-1.0.jar"
    served.parent.mkdir(parents=True)
    served.write_bytes(b"sound")
    jar = jars.Jar("org.example", "tool", "1.0", "", hashlib.sha256(b"sound").hexdigest())
    monkeypatch.setattr(jars, "pinned", lambda: [jar])
    monkeypatch.setenv("KGSTORE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("KGSTORE_MAVEN_MIRROR", address)
    return served


def test_a_damaged_jar_is_fetched_again_and_a_sound_one_needs_no_network(mirrored):
    (cached,) = jars.install().rglob("*.jar")
    cached.write_bytes(b"so")
    jars.install()
    assert cached.read_bytes() == b"sound"
    mirrored.unlink()
    assert list(jars.install().rglob("*.jar")) == [cached]


@pytest.mark.parametrize(
    ("content", "message"), [(b"forged", "wrong SHA-256"), (None, "Cannot fetch tool 1.0")]
)
def test_a_mirror_with_a_wrong_jar_or_none(mirrored, tmp_path, content, message):
    mirrored.write_bytes(content) if content else mirrored.unlink()
    with pytest.raises(ServerError, match=message):
        jars.install()
    assert not list((tmp_path / "cache").rglob("*.jar"))


def test_a_server_that_cannot_start_says_why(fresh, monkeypatch):
    monkeypatch.setenv("KGSTORE_HEAP", "lots")
    with pytest.raises(ServerError, match="Invalid maximum heap size"):
        fresh.up()


def compose():
    for line in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(line[0]) and subprocess.run([*line, "version"], capture_output=True).returncode == 0:
            return [
                *line,
                "-f",
                Path(__file__).parents[2] / "docker" / "compose.yaml",
                "--env-file",
                os.devnull,
            ]
    pytest.skip("needs Docker Compose on PATH")


def test_the_compose_file_needs_a_password_and_publishes_on_loopback():
    line = [*compose(), "config", "--format", "json"]
    refused = subprocess.run(line, env=environment(), capture_output=True, text=True)
    assert refused.returncode
    assert "set NEO4J_PASSWORD" in refused.stderr
    service = json.loads(subprocess.check_output(line, env=environment(NEO4J_PASSWORD="long enough")))[
        "services"
    ]["neo4j"]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"] * 2
    assert service["environment"]["NEO4J_AUTH"] == "neo4j/long enough"
    assert "gds.version()" in service["healthcheck"]["test"][1]
