"""The one door to Neo4j. The driver's errors leave it as plain messages."""

import contextlib
import logging
import re
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from kgstore.db import failures
from kgstore.server.managed import ManagedServer
from kgstore.support.errors import QueryError, ServerError
from kgstore_cypher import statement

if TYPE_CHECKING:
    from graphdatascience import GraphDataScience

# Otherwise Python prints what the driver logs about a lost connection, ahead of our own message.
logging.getLogger("neo4j").addHandler(logging.NullHandler())

Result = TypeVar("Result")

MIN_NEO4J = (5, 26)
_SECONDS_TO_CONNECT = 8
_SECONDS_TO_FIND_A_LEADER = 30
_DEADLOCK_ATTEMPTS = 20


class Database:
    """A connection to one database. Statements are named after their files in `cypher/`."""

    def __init__(
        self, uri: str, auth: tuple[str, str] | None, name: str | None, server: ManagedServer | None = None
    ) -> None:
        self.uri, self.name, self._auth, self._server = uri, name, auth, server
        self.agent = f"kgstore/{secrets.token_hex(8)}"
        self._tag = {"kgstore_client": self.agent}
        self._routed = uri.lower().startswith("neo4j")
        self._on_close = contextlib.ExitStack()
        self.driver = self._on_close.enter_context(self._new_driver())
        try:
            # Unlike `read`, this is not tried again: a wrong address should show at once.
            (found,) = self.run([statement("store/neo4j_version")], {}, write=False)
            self.version: str = found.records[0]["version"]
            if tuple(map(int, re.findall(r"\d+", self.version)[:2])) < MIN_NEO4J:
                raise ServerError(
                    f"The server at {uri} is Neo4j {self.version}. kgstore needs 5.26 or later."
                )
        except BaseException:
            self.close()
            raise

    def _new_driver(self) -> neo4j.Driver:
        if "@" in self.uri:
            raise ServerError("Leave the password out of the URI: set NEO4J_USERNAME and NEO4J_PASSWORD.")
        if self._routed or self.uri.lower().startswith("bolt"):
            with contextlib.suppress(exceptions.ConfigurationError, ValueError):
                return neo4j.GraphDatabase.driver(
                    self.uri,
                    auth=self._auth,
                    user_agent=self.agent,
                    # The managed server is known to be there, however busy the machine is.
                    connection_acquisition_timeout=120 if self._server else _SECONDS_TO_CONNECT,
                    # A projection is one message, which a slow network takes minutes to carry.
                    connection_write_timeout=3600,
                    max_transaction_retry_time=_SECONDS_TO_FIND_A_LEADER if self._routed else 0,
                    notifications_min_severity="OFF",
                    telemetry_disabled=True,
                    fetch_size=-1,
                )
        raise ServerError(f"{self.uri} is not a Bolt address. Give one like bolt://HOST:7687.")

    def close(self) -> None:
        self._on_close.close()

    def read(self, name: str, relation: str = "", /, **parameters: Any) -> list[neo4j.Record]:
        text = statement(name, relation)
        return self._attend(lambda: self._execute(text, parameters, neo4j.RoutingControl.READ))

    def write(self, name: str, relation: str = "", /, **parameters: Any) -> list[neo4j.Record]:
        """Run a statement that is committed only if this process lives to ask for that."""
        text = statement(name, relation)

        def despite_deadlocks() -> list[neo4j.Record]:
            for _ in range(_DEADLOCK_ATTEMPTS - 1):
                with contextlib.suppress(exceptions.TransientError):
                    return self._execute(text, parameters, neo4j.RoutingControl.WRITE)
            return self._execute(text, parameters, neo4j.RoutingControl.WRITE)

        return self._attend(despite_deadlocks)

    def _execute(
        self, text: str, parameters: dict[str, Any], mode: neo4j.RoutingControl
    ) -> list[neo4j.Record]:
        """One transaction. On a cluster the driver tries it again where a member has failed."""
        return self.driver.execute_query(neo4j.Query(text, self._tag), parameters, mode, self.name).records

    def run(
        self, texts: Sequence[str], parameters: Mapping[str, Any], write: bool
    ) -> list[neo4j.EagerResult]:
        """Run the user's statements, once. Several share a transaction; one alone may commit as it goes."""

        def work() -> list[neo4j.EagerResult]:
            with self._session(write) as session:
                if len(texts) == 1:
                    return [session.run(neo4j.Query(texts[0], self._tag), dict(parameters)).to_eager_result()]
                with session.begin_transaction(self._tag) as transaction:
                    return [transaction.run(text, dict(parameters)).to_eager_result() for text in texts]

        return self._attend(work)

    def _session(self, write: bool) -> neo4j.Session:
        # With one manager of bookmarks, a read sees every earlier write, on a cluster too.
        return self.driver.session(
            database=self.name,
            default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
            bookmark_manager=self.driver.execute_query_bookmark_manager,
        )

    def _attend(self, work: Callable[[], Result]) -> Result:
        """Wait for `work`, and at Ctrl-C end it on the server.

        The driver cannot be interrupted: it would wait for the statement to finish. So it works in a thread.
        """
        pool = futures.ThreadPoolExecutor(1)
        running = pool.submit(work)
        try:
            with self._plain_errors():
                return running.result()
        except KeyboardInterrupt:
            with contextlib.suppress(exceptions.Neo4jError, exceptions.DriverError):
                for _ in range(5):  # The statement may not have arrived yet.
                    with self._session(write=True) as session:
                        session.run(statement("store/terminate"), client=self.agent).consume()
                    if futures.wait([running], 0.2).done:
                        break
            raise
        finally:
            pool.shutdown(wait=False)

    @contextlib.contextmanager
    def lease(self, name: str, lock: str = "") -> Iterator[None]:
        """Show other clients, in `leases`, that this one is at work. The statement `lock` holds its locks."""

        def begin() -> neo4j.Session:
            with contextlib.ExitStack() as on_error:
                session = on_error.enter_context(self._session(write=bool(lock)))
                transaction = session.begin_transaction(self._tag | {"kgstore": name}, timeout=0)
                transaction.run(statement(lock or "store/ping")).consume()
                on_error.pop_all()
            return session

        session = self._attend(begin)
        try:
            yield
        finally:
            # A network may have dropped the idle connection. The work is done all the same.
            with contextlib.suppress(exceptions.Neo4jError, exceptions.DriverError):
                session.close()

    def leases(self, of_writers: bool = False) -> list[str]:
        """Each member of a cluster knows only its own, and the leader has those of writers."""
        return [record["name"] for record in (self.write if of_writers else self.read)("store/leases")]

    @cached_property
    def gds_member(self) -> "Database":
        """A connection to one server, since a projection lives on one: of a cluster, the first with GDS."""
        if self._routed:
            uri = urlsplit(self.uri.lower().replace("neo4j", "bolt", 1))
            address = f"{uri.netloc}:7687" if uri.port is None else uri.netloc
            for found in self.read("store/members", address=address, database=self.name):
                with contextlib.suppress(ServerError):
                    member = Database(f"{uri.scheme}://{found['address']}", self._auth, self.name)
                    self._on_close.callback(member.close)
                    if member.gds_version:
                        return member
        return self

    @cached_property
    def gds_version(self) -> str | None:
        try:
            return str(self.gds_member.read("store/gds_version")[0]["version"])
        except QueryError:
            return None

    def require_gds(self) -> None:
        if self.gds_version is None:
            raise ServerError(
                f"The server at {self.uri} has no Graph Data Science plugin (GDS). "
                "Install it there, or compute S with --engine block."
            )

    @cached_property
    def gds(self) -> "GraphDataScience":
        self.require_gds()
        from graphdatascience import GraphDataScience

        with self._plain_errors():
            return GraphDataScience(
                self.gds_member.driver, database=self.name, arrow=False, show_progress=False
            )

    def run_in_gds(self, name: str, /, **parameters: Any) -> Any:
        """A DataFrame from a statement that makes or uses a projection."""
        client = self.gds
        return self._attend(lambda: client.run_cypher(statement(name), parameters, mode="READ"))

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.Neo4jError as error:
            raise failures.refusal(error, self.uri, self.name, self._server) from None
        except exceptions.DriverError as error:
            raise failures.no_answer(error, self.uri, self._server) from None
        except UnicodeEncodeError as error:
            raise QueryError(f"{error.object[:80]!a} is not UTF-8 text. Type or save it as UTF-8.") from None
