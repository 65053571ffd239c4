"""What can go wrong with a store, named for the user's situation."""

from reopt.support.errors import UserError


class ServerError(UserError):
    """Neo4j cannot be fetched, started, reached or logged in to, or it lacks something."""


class QueryError(UserError):
    """Neo4j refused a Cypher statement."""


class ForeignDataError(UserError):
    """The database holds something that this version of kgstore must not touch."""


class NotFoundError(UserError):
    """The store has no such import, dataset or concept."""


class NoConceptsError(NotFoundError):
    """The store has neither ConceptNet nor own facts."""


class MissingLabelsError(NotFoundError):
    """A source of S knows nothing of some labels."""


class StaleError(UserError):
    """The graph has changed since an S was saved in it."""
