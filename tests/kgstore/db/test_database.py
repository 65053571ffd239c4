"""Servers of the user's own: addresses, logins, TLS and routing."""

import contextlib
import select
import socket
import socketserver
import ssl
import threading
from urllib.parse import urlsplit

import pytest
import trustme

import kgstore
from kgstore import ServerError
from kgstore.db import projections
from tests.commands import call
from tests.kgstore.oracles import assert_close, walk_similarity
from tests.kgstore.samples import HOUSE, LABELS, assert_serves, edges_of, facts_file, value


def test_your_own_server(store, tmp_path):
    own = {"KGSTORE_URI": store.database.uri, "KGSTORE_HOME": tmp_path / "unused"}
    assert (
        "refused the user name or password"
        in call("kgstore", "status", ok=False, NEO4J_PASSWORD="wrong", **own).stderr
    )
    own["NEO4J_PASSWORD"] = store.server.password
    assert "no database 'other'" in call("kgstore", "status", ok=False, NEO4J_DATABASE="other", **own).stderr
    call("kgstore", "import", "edges", facts_file(tmp_path / "own.csv", HOUSE), "--name", "own", **own)
    assert "never stops it" in call("kgstore", "down", ok=False, **own).stderr
    assert_serves(store, HOUSE)
    uri = own.pop("KGSTORE_URI")
    for line in (("--uri", uri, "status"), ("status", "--uri", uri)):
        done = call("kgstore", *line, **own)
        assert "own.csv" in done.stdout
        assert done.stderr.endswith(f" --uri {uri}\n"), "the next command goes to the same server"
    call("kgstore", "--uri", uri, "import", "edges", tmp_path / "own.csv", "--name", "own", **own)
    assert not (tmp_path / "unused").exists()


@pytest.mark.parametrize("listens", [False, True], ids=["closed", "silent"])
def test_a_server_that_does_not_answer(monkeypatch, listens):
    monkeypatch.setattr("kgstore.db.database._SECONDS_TO_CONNECT", 0.5)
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
        (store.database.uri.replace("bolt", "bolt+s"), "does not speak TLS"),
    ):
        with pytest.raises(ServerError, match=message):
            kgstore.connect(uri).status()
    with pytest.raises(ServerError, match=r"^Leave the password out") as refusal:
        kgstore.connect(store.database.uri.replace("//", "//neo4j:secret@")).status()
    assert "secret" not in str(refusal.value)


@contextlib.contextmanager
def relay(store, tls=None):
    """The address of a loopback relay to the store, and a list: each text put in it cuts one connection."""
    target, cuts = urlsplit(store.database.uri), []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                contextlib.suppress(OSError),
                socket.create_connection((target.hostname, target.port)) as server,
                tls.wrap_socket(self.request, server_side=True) if tls else self.request as client,
            ):
                while True:
                    for source in select.select([client, server], [], [])[0]:
                        if not (data := source.recv(2**16)) or (cuts and cuts[0] in data and cuts.pop(0)):
                            return
                        (server if source is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=[0.02]).start()
        try:
            yield f"127.0.0.1:{listener.server_address[1]}", cuts
        finally:
            listener.shutdown()


def as_own(store, uri):
    return kgstore.connect(uri, auth=("neo4j", store.server.password))


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_untrusted_certificate_is_named_and_both_cures_work(store, tmp_path, monkeypatch, scheme):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with relay(store, tls) as (address, _):
        with pytest.raises(ServerError, match=r"certificate.*not trusted.*SSL_CERT_FILE") as refusal:
            as_own(store, f"{scheme}+s://{address}").status()
        with as_own(store, str(refusal.value).split()[-1]) as own:
            assert own.status()["gds"]
        with pytest.raises(ServerError, match="If it requires TLS") as refusal:
            as_own(store, f"{scheme}://{address}").status()
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        with as_own(store, str(refusal.value).split()[-1]) as own:
            assert own.status()["gds"]


def test_with_routing_an_import_outlasts_a_lost_connection_and_walks_stay_on_one_server(store, tmp_path):
    with relay(store) as (address, cuts), as_own(store, f"neo4j://{address}") as own:
        cuts.append(b"CREATE (start)")
        own.import_edges(facts_file(tmp_path / "own.csv", HOUSE), "own")
        assert cuts == []
        assert_close(own.export_s("conceptnet", LABELS).values, walk_similarity(edges_of(HOUSE), LABELS))
        member = own.database.gds_member
        assert member.uri == f"bolt://{address}"
        with projections.temporary(own.database):
            holders = "SHOW TRANSACTIONS YIELD metaData AS m WHERE m.kgstore <> '' RETURN m.kgstore_client"
            assert value(store, holders) == member.agent
