"""Which databases kgstore may use, and the mark that it leaves on them."""

from kgstore.db.database import Database
from kgstore.support.errors import ForeignDataError

FORMAT = 1
CONSTRAINTS = {"kgstore_concept": "store/unique_concepts", "kgstore_store": "store/unique_store"}


def is_claimed(database: Database) -> bool:
    """Whether this is a kgstore database. One of a newer format is refused."""
    return _state(database)[0]


def is_free(database: Database) -> bool:
    """Whether kgstore could claim it, and has not yet."""
    return _state(database) == (False, [])


def _state(database: Database) -> tuple[bool, list[str]]:
    (state,) = database.read("store/state")
    if state["format"] is None:
        # The offline importer leaves a finished import, which is claimed at the next start.
        return False, [] if state["has_imports"] else state["in_use"]
    if not isinstance(state["format"], int) or state["format"] > FORMAT:
        raise ForeignDataError(
            f"The graph at {database.uri} has format {state['format']}, and this kgstore knows formats "
            f"up to {FORMAT}. Upgrade kgstore."
        )
    return True, []


def check(database: Database) -> None:
    """Refuse a database that uses kgstore's node labels for something else."""
    if in_use := _state(database)[1] or database.read("store/foreign_labels")[0]["in_use"]:
        raise _foreign(database, in_use)


def typed_concepts(database: Database) -> list[str]:
    """The names of the concepts that no import made. A `:Concept` without a name is someone else's."""
    names = [record["name"] for record in database.read("lookup/typed_concepts")]
    if not all(isinstance(name, str) for name in names):
        raise _foreign(database, ["Concept"])
    return names


def _foreign(database: Database, node_labels: list[str]) -> ForeignDataError:
    return ForeignDataError(
        f"The database at {database.uri} already uses {' and '.join(f':{label}' for label in node_labels)} "
        "for something else, and nothing was changed. Give kgstore another database, or relabel those nodes."
    )


def claim(database: Database) -> None:
    """Make the database ready for writing."""
    check(database)
    if not is_claimed(database):
        for constraint in CONSTRAINTS.values():
            database.write(constraint)
        database.write("store/claim", format=FORMAT)
