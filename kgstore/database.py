"""The one door to Neo4j. The driver's errors leave it as plain messages."""

import asyncio
import contextlib
import logging
import re
import secrets
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import neo4j
from neo4j import exceptions

from kgstore.support.errors import QueryError, ServerError
from kgstore_cypher import statement

if TYPE_CHECKING:
    from graphdatascience import GraphDataScience

# Otherwise Python prints what the driver logs about a lost connection, ahead of our own message.
logging.getLogger("neo4j").addHandler(logging.NullHandler())

MIN_NEO4J = (5, 26)
_SECONDS_TO_CONNECT = 8
_DEADLOCK_ATTEMPTS = 20


class Database:
    """A connection to one database. Statements are named after their files in `cypher/`."""

    def __init__(self, uri: str, auth: tuple[str, str] | None, name: str | None, managed: bool) -> None:
        self.uri, self.name, self.managed = uri, name, managed
        self.agent = f"kgstore/{secrets.token_hex(8)}"
        if "@" in uri:
            raise ServerError("Leave the password out of the URI: set NEO4J_USERNAME and NEO4J_PASSWORD.")
        not_bolt = ServerError(f"{uri} is not a Bolt address. Give one like bolt://HOST:7687.")
        if not uri.lower().startswith(("bolt", "neo4j")):
            raise not_bolt
        try:
            self.driver = neo4j.GraphDatabase.driver(
                uri,
                auth=auth,
                user_agent=self.agent,
                # The managed server is known to be there, however busy the machine is.
                connection_acquisition_timeout=120 if managed else _SECONDS_TO_CONNECT,
                max_transaction_retry_time=0,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                fetch_size=-1,
            )
        except (exceptions.ConfigurationError, ValueError):
            raise not_bolt from None
        try:
            self.version: str = self.read("store/neo4j_version")[0]["version"]
            if tuple(map(int, re.findall(r"\d+", self.version)[:2])) < MIN_NEO4J:
                raise ServerError(
                    f"The server at {uri} is Neo4j {self.version}. kgstore needs 5.26 or later."
                )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.driver.close()

    @contextlib.contextmanager
    def session(self, write: bool, **options: Any) -> Iterator[neo4j.Session]:
        mode = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS
        # With one manager of bookmarks, a read sees every earlier write, on a cluster too.
        options |= {"bookmark_manager": self.driver.execute_query_bookmark_manager, "database": self.name}
        with self.plain_errors(), self.driver.session(default_access_mode=mode, **options) as session:
            try:
                yield session
            except KeyboardInterrupt:
                # Closing would wait for the running statement. A cancelled session hangs up, which ends it.
                session.__exit__(asyncio.CancelledError, None, None)
                raise

    def read(self, name: str, /, **parameters: Any) -> list[neo4j.Record]:
        with self.session(write=False) as session:
            return list(session.run(statement(name), parameters))

    def write(self, name: str, /, **parameters: Any) -> list[neo4j.Record]:
        """Run a statement that is committed only if this process lives to ask for that."""
        with self.session(write=True) as session:
            for _ in range(_DEADLOCK_ATTEMPTS - 1):
                with contextlib.suppress(exceptions.TransientError):
                    return _committed(session, name, parameters)
            return _committed(session, name, parameters)

    @contextlib.contextmanager
    def lease(self, name: str, holding: str = "store/ping") -> Iterator[None]:
        """Show other clients, in `leases()`, that this one is at work. `holding` may take locks."""
        with contextlib.ExitStack() as held:
            session = held.enter_context(self.session(write=True))
            transaction = session.begin_transaction(metadata={"kgstore": name}, timeout=0)
            transaction.run(statement(holding)).consume()
            yield
            # A network may have dropped the idle connection. The work is done all the same.
            with contextlib.suppress(ServerError, QueryError):
                held.close()

    def leases(self) -> list[str]:
        # Leases are write transactions, which a cluster keeps on its leader.
        return [record["name"] for record in self.write("store/leases")]

    @cached_property
    def gds_version(self) -> str | None:
        try:
            return str(self.read("store/gds_version")[0]["version"])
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

        with self.plain_errors():
            return GraphDataScience(self.driver, database=self.name, arrow=False, show_progress=False)

    @contextlib.contextmanager
    def plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise self._explained(error) from None
        except UnicodeEncodeError as error:
            raise QueryError(f"{error.object[:80]!a} is not UTF-8 text. Type or save it as UTF-8.") from None

    def _explained(self, error: Exception) -> Exception:
        if isinstance(error, exceptions.ConfigurationError):
            return ServerError(f"The server at {self.uri} is too old. kgstore needs Neo4j 5.26 or later.")
        if not isinstance(error, exceptions.Neo4jError):
            if self.managed:
                return ServerError("Neo4j has stopped. Run the command again, which starts it.")
            return ServerError(
                f"No Neo4j answers at {self.uri}. Check the address, and that the server is running."
            )
        code, message = error.code or "", error.message or ""
        if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
            cure = "If you changed it, write the new one in the file that `kgstore status` names."
            if not self.managed:
                cure = "Check NEO4J_USERNAME and NEO4J_PASSWORD."
            return ServerError(f"The server at {self.uri} refused the user name or password. {cure}")
        if code.endswith("DatabaseNotFound"):
            return ServerError(
                f"The server at {self.uri} has no database {self.name!r}. Check NEO4J_DATABASE."
            )
        if code.endswith("Statement.AccessMode"):
            return QueryError("This statement writes, and nothing was changed. Add --write to allow it.")
        if code.endswith("ParameterMissing"):
            return QueryError(f"{message}. Give each as --param NAME=VALUE.")
        if "OutOfMemory" in code and self.managed:
            return ServerError(
                "Neo4j ran out of memory. Run `kgstore down`, set KGSTORE_HEAP=8g, and try again."
            )
        if isinstance(error, exceptions.ClientError) and ".Security." not in code:
            return QueryError(f"Neo4j refused the statement: {message}")
        return ServerError(f"Neo4j could not go on: {message}")


def _committed(session: neo4j.Session, name: str, parameters: dict[str, Any]) -> list[neo4j.Record]:
    transaction = session.begin_transaction()
    records = list(transaction.run(statement(name), parameters))
    transaction.commit()
    return records
