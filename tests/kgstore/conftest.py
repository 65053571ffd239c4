import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.commands import command_line, environment
from tests.kgstore.samples import HOUSE, dump_file


@pytest.fixture
def house(store, tmp_path):
    """The store, with a dozen synthetic facts imported as the dump."""
    store.import_conceptnet(dump_file(tmp_path / "house.csv", HOUSE))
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
    """A folder, and the loopback address that serves it."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    folder = tmp_path / "web"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
