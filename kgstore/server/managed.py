"""One home's server: finding it, starting it and stopping it."""

import contextlib
import logging
import os
import re
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from functools import cached_property
from importlib import resources
from pathlib import Path
from string import Template

import platformdirs
import psutil
from filelock import FileLock, Timeout

from kgstore.server import jars, java
from kgstore.support.errors import ServerError
from reopt.support.progress import progress

log = logging.getLogger(__name__)

USER = "neo4j"
USUAL_PORTS = {"bolt": 7687, "http": 7474}
_MAIN_CLASS = "org.neo4j.server.CommunityEntryPoint"
_SECONDS_TO_START = 600
_SECONDS_TO_STOP = 120
_START_ATTEMPTS = 3


def default_home() -> Path:
    return Path(os.environ.get("KGSTORE_HOME") or platformdirs.user_data_dir("kgstore"))


class ManagedServer:
    """The server whose data is in `home`. Any number of processes may use it at once."""

    def __init__(self, home: Path, temporary: bool = False, small: bool = False) -> None:
        self.home = home.expanduser().resolve()
        # All of it is in one private folder, so a home may be any folder, even one with a Neo4j of its own.
        self.folder = self.home / "server"
        self.database_folder = self.folder / "data" / "databases" / "neo4j"
        self.password_file = self.folder / "password"
        self._pid_file = self.folder / "pid"
        self._conf = self.folder / "conf" / "neo4j.conf"
        self._log = self.folder / "logs" / "console.log"
        self._temporary = temporary
        self._flags = [java.QUICK_START] if small else []
        self._lock = FileLock(self.folder / "lock")
        self._child: subprocess.Popen[bytes] | None = None
        self._last_seen: psutil.Process | None = None

    @cached_property
    def jars(self) -> Path:
        return jars.install()

    @property
    def password(self) -> str:
        try:
            return self.password_file.read_text().strip()
        except OSError as error:
            raise ServerError(f"Cannot read {self.password_file}: {error.strerror}. Put it back.") from None

    def address(self, scheme: str) -> str:
        """Where the running server answers `bolt` or `http`."""
        (address,) = re.findall(rf"{scheme}\.listen_address=(\S+)", self._conf.read_text("utf-8"))
        return f"{scheme}://{address}"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other commands from starting, stopping or joining this server."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                self._lock.acquire(timeout=1)
            except Timeout:
                log.info("Waiting for another command that is starting, stopping or loading Neo4j.")
                self._lock.acquire()
        except OSError as error:
            raise ServerError(
                f"Cannot keep a store in {self.home}: {error.strerror}. Set KGSTORE_HOME to another folder."
            ) from None
        try:
            yield
        finally:
            self._lock.release()

    def process(self) -> psutil.Process | None:
        """The running server. The pid file is only a hint: it may be stale, or name another program."""
        with contextlib.suppress(OSError, ValueError, OverflowError, psutil.Error):
            if self._is_ours(hinted := psutil.Process(int(self._pid_file.read_text()))):
                return hinted
        return next(filter(self._is_ours, psutil.process_iter()), None)

    def _is_ours(self, process: psutil.Process) -> bool:
        try:
            return {_MAIN_CLASS, f"--home-dir={self.folder}"} <= set(process.cmdline())
        except psutil.Error:
            return False

    def start(self) -> None:
        """Make sure that the server runs and answers."""
        with self.locked():
            if (running := self.process()) and self._comes_up(running):
                return
            self._configure()
            log.info(
                "Starting Neo4j in %s." + ("" if self._temporary else " `kgstore down` stops it."), self.home
            )
            if not self.password_file.exists() and not self.database_folder.with_name("system").exists():
                password = secrets.token_hex(16)
                java.admin(
                    self.jars, self.folder, ["dbms", "set-initial-password", password], [java.QUICK_START]
                )
                java.write_private(self.password_file, password)
            for _ in range(_START_ATTEMPTS):
                if self._launch():
                    return
                if "BindException" not in (logged := self._logged()) and "already in use" not in logged:
                    break
                # Another program took a port after we had found it free.
                self._configure()
            raise ServerError(f"Neo4j did not start: {java.complaint(self._log)}")

    def _configure(self) -> None:
        """Put the settings and plugins in place for the next start."""
        ports = _free_ports({scheme: 0 if self._temporary else port for scheme, port in USUAL_PORTS.items()})
        shutil.rmtree(self.folder / "tmp", ignore_errors=True)
        # Copied, not named in the settings: Neo4j garbles a path there that has an accent.
        shutil.rmtree(self.folder / "plugins", ignore_errors=True)
        shutil.copytree(self.jars / "plugins", self.folder / "plugins", copy_function=shutil.copyfile)
        (self.folder / "plugins").chmod(0o700)  # A read-only cache's mode would block the next copy.
        self._conf.parent.mkdir(exist_ok=True)
        for name in (self._conf.name, "user-logs.xml"):
            template = Template(resources.files("kgstore.server").joinpath(name).read_text())
            java.write_private(
                self._conf.with_name(name), template.substitute(ports, page_cache=java.memory_mb(1024))
            )

    def _launch(self) -> bool:
        arguments = [_MAIN_CLASS, f"--home-dir={self.folder}", f"--config-dir={self._conf.parent}"]
        self._child = java.launch(
            self.jars, self.folder, [*self._flags, *arguments, "--console-mode"], self._log
        )
        try:
            self._pid_file.write_text(str(self._child.pid))
            with progress("Starting Neo4j"):
                return self._comes_up(psutil.Process(self._child.pid))
        except BaseException:
            self._child.kill()
            raise

    def _comes_up(self, process: psutil.Process) -> bool:
        # The log, not the port, says when: until then the port may be another server's.
        deadline = time.monotonic() + _SECONDS_TO_START
        while self._log.exists() and "INFO  Started." not in self._logged():
            if not _alive(process):
                return False
            if time.monotonic() > deadline:
                raise ServerError(
                    f"Neo4j is still not up after {_SECONDS_TO_START} s. Its log is {self._log}"
                )
            time.sleep(0.05)
        self._last_seen = process
        return True

    def is_running_as_last_seen(self) -> bool:
        """Whether the process that `start` found is still there, and so on the same ports."""
        return self._last_seen is not None and _alive(self._last_seen)

    def ran_out_of_memory(self) -> bool:
        """Whether that is why the server has stopped."""
        return self._log.exists() and "OutOfMemoryError" in self._logged()

    def _logged(self) -> str:
        return self._log.read_text("utf-8", "replace")

    def stop(self) -> bool:
        """Stop the server. Returns whether it was running."""
        if not self.folder.is_dir():
            return False
        with self.locked():
            if not (process := self.process()):
                return False
            deadline = time.monotonic() + _SECONDS_TO_STOP
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
                while _alive(process):
                    if time.monotonic() > deadline:
                        process.kill()  # The next start replays the transaction log.
                    time.sleep(0.05)
            if self._child:
                self._child.poll()
            self._pid_file.unlink(missing_ok=True)
            return True


def _alive(process: psutil.Process) -> bool:
    try:
        # A zombie with threads left still holds its files and ports.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False


def _free_ports(wanted: dict[str, int]) -> dict[str, int]:
    """Each wanted port, or another where it is taken. 0 asks for any."""
    ports = {}
    with contextlib.ExitStack() as held:
        for scheme, port in wanted.items():
            try:
                listener = socket.create_server(("127.0.0.1", port))
            except OSError:
                listener = socket.create_server(("127.0.0.1", 0))
            ports[scheme] = held.enter_context(listener).getsockname()[1]
    return ports
