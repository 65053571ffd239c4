"""The managed server's life."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import kgstore
from kgstore import ServerError, Walk
from kgstore.server import jars, java, managed
from reopt import UserError
from tests.kgstore.samples import HOUSE, LABELS, assert_serves, facts_file, kgstore_on, wait_for


def test_it_listens_on_loopback_alone_with_telemetry_off_and_a_private_password(store, web):
    process = store.server.process()
    listening = [link.laddr for link in process.net_connections() if link.status == psutil.CONN_LISTEN]
    assert [address.ip.removeprefix("::ffff:") for address in listening] == ["127.0.0.1"] * 2
    settings = dict(store.query("SHOW SETTINGS YIELD name, value").rows)
    for name in ("dbms.usage_report.enabled", "client.allow_telemetry", "server.bolt.telemetry.enabled"):
        assert settings[name] == "false"
    assert store.server.password not in " ".join(process.cmdline()) + json.dumps(store.status())
    if os.name == "posix":
        assert store.server.password_file.stat().st_mode & 0o077 == 0
    (web.folder / "rows.csv").write_text("a,b")
    for url in ((web.folder / "rows.csv").as_uri(), f"{web.address}/rows.csv"):
        with pytest.raises(UserError, match=r"allow_csv_import_from_file_urls|blocked"):
            store.query("LOAD CSV FROM $url AS row RETURN row", {"url": url})
    assert web.requests == []


def test_the_environment_redirects_only_as_documented(monkeypatch, tmp_path):
    monkeypatch.delenv("KGSTORE_URI", raising=False)
    monkeypatch.setenv("KGSTORE_HOME", str(tmp_path))
    monkeypatch.setenv("NEO4J_URI", "bolt://never-used.invalid")
    assert kgstore.connect().server.home == tmp_path
    monkeypatch.setenv("KGSTORE_URI", "bolt://never-used.invalid")
    assert kgstore.connect().server is None
    assert kgstore.connect(home=tmp_path / "other").server.home == tmp_path / "other"
    with kgstore.temporary_store() as temporary:
        assert not temporary.server.home.is_relative_to(tmp_path)
        assert temporary.is_new
    assert not temporary.server.home.exists()
    assert not kgstore.connect().is_new, "nothing is known of the user's own server"


def test_two_commands_start_one_server_whatever_the_pid_file_says(fresh, begin, tmp_path, monkeypatch):
    cached = jars.install()
    shutil.copytree(cached, tmp_path / "my câche" / cached.name)
    monkeypatch.setenv("KGSTORE_CACHE", str(tmp_path / "my câche"))
    assert "not running" in kgstore_on(fresh, "status").stdout
    fresh.server.folder.mkdir(parents=True)
    pid_file = fresh.server.folder / "pid"
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        pid_file.write_text(str(other.pid))
        assert "was not running" in kgstore_on(fresh, "down").stdout
        clients = [begin(fresh.server.home, "query", "RETURN gds.version()") for _ in range(2)]
        said = "".join(client.communicate(timeout=300)[1] for client in clients)
        assert [client.returncode for client in clients] == [0, 0], said
        assert said.count("Starting Neo4j") == 1

        server = fresh.server.process()
        assert "my câche" in " ".join(server.cmdline())
        for hint in ("", "-5", "999999999999", str(other.pid)):
            pid_file.write_text(hint)
            assert fresh.server.process() == server
        assert "has stopped" in kgstore_on(fresh, "down").stdout
        assert fresh.server.process() is None
        assert other.poll() is None
        other.communicate(b"\n")


def test_a_server_without_gds_on_taken_ports(fresh, tmp_path, monkeypatch, request):
    bare = tmp_path / "jars é"
    (bare / "plugins").mkdir(parents=True)
    (bare / "lib").symlink_to(jars.install() / "lib")
    monkeypatch.setattr(fresh.server, "jars", bare)
    request.addfinalizer(fresh.down)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port, free_ports = taken.getsockname()[1], managed._free_ports
        # At first the port is taken only after it was found free.
        answers = [{"bolt": port}]
        monkeypatch.setattr(
            managed,
            "_free_ports",
            lambda wanted: free_ports(dict.fromkeys(wanted, port)) | (answers.pop() if answers else {}),
        )
        fresh.import_edges(facts_file(tmp_path / "own.csv", HOUSE), "own")
    assert fresh.status()["gds"] is None
    for attempt in (fresh.up, lambda: fresh.export_s("conceptnet", LABELS, walk=Walk())):
        with pytest.raises(ServerError, match=r"no Graph Data Science.*engine=.block."):
            attempt()
    assert_serves(fresh, HOUSE)


def test_a_server_that_cannot_start_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("KGSTORE_HEAP", "lots")
    with pytest.raises(ServerError, match="Invalid maximum heap size"):
        kgstore.connect(home=tmp_path).up()


OWNER = """
import threading, kgstore
with kgstore.temporary_store(small=True) as store:
    print(store.server.home, flush=True)
    store.up()
    threading.Event().wait()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGKILL"])
def test_a_temporary_store_does_not_outlive_its_owner(ending):
    line = [sys.executable, "-c", OWNER]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, start_new_session=True) as owner:
        try:
            server = managed.ManagedServer(Path(owner.stdout.readline().strip()))
            wait_for(server.process)
        finally:
            os.killpg(owner.pid, getattr(signal, ending))
    wait_for(lambda: not server.process() and not server.home.exists(), seconds=30)


def test_the_first_password_is_on_no_command_line(tmp_path, monkeypatch):
    def launch(cache, home, arguments, log):
        hidden = (home / arguments[-1].removeprefix("@")).read_text().split()
        assert hidden[-2] == "set-initial-password"
        assert hidden[-1] not in " ".join(arguments)
        raise InterruptedError

    monkeypatch.setattr(java, "launch", launch)
    with pytest.raises(InterruptedError):
        kgstore.connect(home=tmp_path).up()
