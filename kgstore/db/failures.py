"""The driver's errors, as messages that name the cause and the cure."""

import ssl

from neo4j import exceptions

from kgstore.server.managed import ManagedServer
from kgstore.support.errors import QueryError, ServerError
from reopt.support.errors import UserError

_OUT_OF_MEMORY = "Neo4j ran out of memory. Run `kgstore down`, set KGSTORE_HEAP=8g, and try again."


def refusal(
    error: exceptions.Neo4jError, uri: str, name: str | None, server: ManagedServer | None
) -> UserError:
    """The server at `uri` has answered with an error. `server` is None for the user's own."""
    code, message = error.code or "", error.message or ""
    if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
        cure = "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        if server:
            cure = f"If you changed it, write the new one in {server.password_file}"
        return ServerError(f"The server at {uri} refused the user name or password. {cure}")
    if code.endswith("DatabaseNotFound"):
        return ServerError(f"The server at {uri} has no database {name!r}. Check NEO4J_DATABASE.")
    if code.endswith("Statement.AccessMode"):
        return QueryError("This statement writes, and nothing was changed. Add --write to allow it.")
    if code.endswith("ParameterMissing"):
        return QueryError(f"{message}. Give each with --param.")
    if "OutOfMemory" in code and server:
        return ServerError(_OUT_OF_MEMORY)
    if isinstance(error, exceptions.ClientError) and ".Security." not in code:
        return QueryError(f"Neo4j refused the statement: {message}")
    return ServerError(f"Neo4j could not go on: {message}")


def no_answer(error: exceptions.DriverError, uri: str, server: ManagedServer | None) -> ServerError:
    """The server at `uri` could not be reached, or has gone."""
    if server:
        stopped = "Neo4j has stopped. Run the command again, which starts it."
        return ServerError(_OUT_OF_MEMORY if server.ran_out_of_memory() else stopped)
    if isinstance(error, exceptions.ConfigurationError):
        return ServerError(f"The server at {uri} is too old. kgstore needs Neo4j 5.26 or later.")
    scheme, _, address = uri.partition("://")
    plain = scheme.partition("+")[0]
    if isinstance(tls := _tls_error(error), ssl.SSLCertVerificationError):
        return ServerError(
            f"The TLS certificate of {uri} is not trusted ({tls.verify_message}). Use the host name that it "
            "was issued for, and name its authority's file in SSL_CERT_FILE. "
            f"To encrypt without checking who answers, use {plain}+ssc://{address}"
        )
    if tls:
        return ServerError(f"The server at {uri} does not speak TLS. If it has none, use {plain}://{address}")
    hint = f" If it requires TLS, use {plain}+s://{address}" if scheme == plain else ""
    return ServerError(f"No Neo4j answers at {uri}. Check the address, and that the server is running.{hint}")


def _tls_error(error: BaseException | None) -> ssl.SSLError | None:
    """The TLS error among the causes of this one."""
    if error is None or isinstance(error, ssl.SSLError):
        return error
    causes = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    return next(filter(None, map(_tls_error, causes)), None)
