import contextlib
import os
import signal
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

import kgstore

ROOT = Path(__file__).parents[1]

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Kernels check their indices here, in commands too.
# A shell's background job ignores Ctrl-C, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """The whole suite takes up to four cores. Tests that are named run in one process, as with `-n 0`."""
    whole_suite = config.args_source != pytest.Config.ArgsSource.ARGS
    return min(os.cpu_count() or 1, 4) if whole_suite else 0


@pytest.fixture(scope="session")
def data():
    """The folder of real detections and graphs, which is not part of the project."""
    folder = Path(os.environ.get("KGSTORE_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real data; set KGSTORE_TEST_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def session_store(tmp_path_factory):
    """One real Neo4j for a worker's tests, in a folder with a space and an accent. It starts on first use."""
    with contextlib.ExitStack() as stack:
        with mock.patch("tempfile.tempdir", str(tmp_path_factory.mktemp("my hôme"))):
            store = stack.enter_context(kgstore.temporary_store(small=True))
        yield store


@pytest.fixture
def store(session_store):
    """That store, emptied. Commands reach it with `KGSTORE_HOME=store.server.home`."""
    for clearing in (
        "MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS",
        "MATCH (n WHERE NOT n:Kgstore) CALL (n) { DELETE n } IN TRANSACTIONS",
    ):
        session_store.query(clearing, write=True)
    return session_store
