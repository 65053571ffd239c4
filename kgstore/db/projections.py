"""GDS keeps a projection in memory even after its client has died, so each of ours is held under a lease."""

import contextlib
import re
import secrets
from collections.abc import Iterator

from kgstore.db.database import Database
from kgstore.support.errors import QueryError, ServerError

_OURS = re.compile(r"kgstore-walk-[0-9a-f]{32}")


@contextlib.contextmanager
def temporary(database: Database) -> Iterator[str]:
    """A name to project a graph under. The projection is dropped at the end."""
    name = f"kgstore-walk-{secrets.token_hex(16)}"
    with database.gds_member.lease(name):
        try:
            yield name
        finally:
            with contextlib.suppress(ServerError):  # A server that has stopped holds no projection.
                database.gds_member.read("store/drop_projection", name=name)


def names(database: Database) -> list[str]:
    """Every projection that this user can see."""
    try:
        return [record["name"] for record in database.gds_member.read("store/projections")]
    except QueryError:  # There is no GDS.
        return []


def drop_abandoned(database: Database) -> None:
    """Drop the projections of kgstore commands that were killed."""
    if ours := set(filter(_OURS.fullmatch, names(database))):
        for name in ours.difference(database.gds_member.leases()):
            database.gds_member.read("store/drop_projection", name=name)
