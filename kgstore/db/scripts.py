"""Running the user's own Cypher."""

import logging
import re
from collections.abc import Mapping
from typing import Any

from kgstore.db.database import Database
from kgstore.db.table import Table
from kgstore.support.errors import QueryError

log = logging.getLogger(__name__)

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_STATEMENT = re.compile(rf"""(?:{_COMMENT}|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|[^;])+""", re.DOTALL)
_COUNTERS = [
    "nodes_created", "nodes_deleted", "relationships_created", "relationships_deleted", "properties_set",
    "labels_added", "labels_removed", "indexes_added", "indexes_removed", "constraints_added",
    "constraints_removed", "system_updates",
]  # fmt: skip


def statements(script: str) -> list[str]:
    """A script's statements: it is cut at each semicolon outside text, names and comments.

    >>> statements("RETURN ';'; // the end;")
    ["RETURN ';'"]
    """
    return [
        text for text in _STATEMENT.findall(script) if re.sub(_COMMENT, "", text, flags=re.DOTALL).strip()
    ]


def run_script(database: Database, script: str, parameters: Mapping[str, Any], write: bool) -> Table:
    """The last statement's rows. What the statements changed is logged once it is committed."""
    if not (texts := statements(script)):
        raise QueryError("There is no statement to run.")
    try:
        results = database.run(texts, parameters, write)
    except (OverflowError, TypeError, ValueError) as error:
        raise QueryError(f"Neo4j cannot take one of the parameters: {error}") from None
    counts = {name: sum(getattr(each.summary.counters, name) for each in results) for name in _COUNTERS}
    if changes := [f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items() if count]:
        log.info("Done: %s.", ", ".join(changes))
    return Table(tuple(results[-1].keys), list(map(tuple, results[-1].records)))
