import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.commands import command_line, environment
from tests.kgstore.samples import HOUSE, dump_file, forget
from tests.kgstore.small_wordnet import SENSES, write_wordnet

AMBIGUOUS = """
bow | artifact | club | a weapon that shoots arrows
bow | artifact | container | a decorative knot of ribbon
tie necktie | artifact | container | a strip of cloth around the neck
tie | act | turn | an equal score
"""


@pytest.fixture
def fresh(session_store):
    """The store, as if it had never run."""
    forget(session_store)
    return session_store


@pytest.fixture
def house(store, tmp_path):
    """The store, with a dozen synthetic facts imported as the dump."""
    store.import_conceptnet(dump_file(tmp_path / "house.csv", HOUSE))
    return store


@pytest.fixture
def wordnet(store, tmp_path):
    """The store, with a synthetic WordNet that has a few more words of several senses."""
    senses = SENSES.replace(
        "| animal | animal | a flying", "chiropteran flittermouse | animal | animal | a flying"
    )
    store.import_wordnet(write_wordnet(tmp_path / "wordnet", senses + AMBIGUOUS.lstrip()))
    return store


@pytest.fixture
def begin():
    """Start a `kgstore` command in a home, without waiting for it."""
    processes = []

    def start(home, *arguments):
        line, variables = command_line("kgstore", *arguments), environment(KGSTORE_HOME=home)
        pipe = subprocess.PIPE
        processes.append(subprocess.Popen(line, env=variables, stdout=pipe, stderr=pipe, encoding="utf-8"))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def web(tmp_path):
    """A `folder`, the loopback `address` that serves it, and its `requests`. Each of `waits` makes a 429."""
    site = SimpleNamespace(folder=tmp_path / "web", requests=[], waits=[])

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            if not site.waits:
                return super().do_GET()
            self.send_response(429)
            self.send_header("Retry-After", site.waits.pop())
            return self.end_headers()

        def log_message(self, *arguments):
            pass

    site.folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site.folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        site.address = f"http://127.0.0.1:{server.server_port}"
        yield site
        server.shutdown()
