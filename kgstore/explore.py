"""Looking around the graph."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

import neo4j

from kgstore.database import Database
from kgstore.knowledge.concepts import Concepts
from kgstore.knowledge.names import LabelMap, forms
from kgstore.runs import View
from kgstore.support.errors import NotFoundError, QueryError
from kgstore.table import Table
from reopt.support.errors import SettingError

log = logging.getLogger(__name__)

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_STATEMENT = re.compile(rf"""(?:{_COMMENT}|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|[^;])+""", re.DOTALL)


def statements(script: str) -> list[str]:
    """A script's statements: it is cut at each semicolon outside text, names and comments.

    >>> statements("RETURN ';'; // the end;")
    ["RETURN ';'"]
    """
    return [
        text for text in _STATEMENT.findall(script) if re.sub(_COMMENT, "", text, flags=re.DOTALL).strip()
    ]


def query(database: Database, script: str, parameters: Mapping[str, Any], write: bool) -> Table:
    """The last statement's rows. Several statements share one transaction."""
    if not (parts := statements(script)):
        raise QueryError("There is no statement to run.")
    with database.session(write) as session:
        # Alone, a statement may commit as it goes, or change the schema.
        runner = session if len(parts) == 1 else session.begin_transaction()
        for part in parts:
            try:
                result = runner.run(part, dict(parameters))
            except (OverflowError, TypeError, ValueError) as error:
                raise QueryError(f"Neo4j cannot take one of the parameters: {error}") from None
            table = Table(tuple(result.keys()), [tuple(record) for record in result])
            if changes := {
                name: count for name, count in vars(result.consume().counters).items() if name[0] != "_"
            }:
                log.info(
                    "Done: %s.",
                    ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in changes.items()),
                )
        if isinstance(runner, neo4j.Transaction):
            runner.commit()
    return table


def labels(view: View, names: Sequence[str], mapping: LabelMap | None) -> Table:
    concepts = Concepts(view)
    concepts.require_any()
    meanings = concepts.meanings(names, mapping)
    close = concepts.suggestions([meaning.term for meaning in meanings if not meaning.concept])
    rows = [(m.label, m.concept, m.how, "" if m.concept else " ".join(close[m.term])) for m in meanings]
    return Table(("label", "concept", "how", "suggestions"), rows)


def neighbors(view: View, term: str, limit: int) -> Table:
    rows = view.read("lookup/neighbors", name=_concept(view, term), limit=_checked(limit))
    return Table(("start", "relation", "end", "weight", "links"), list(map(tuple, rows)))


def why(view: View, one: str, other: str, limit: int) -> Table:
    ends = {"a": _concept(view, one), "b": _concept(view, other), "limit": _checked(limit)}
    if ends["a"] == ends["b"]:
        raise SettingError(
            f"Both terms mean {ends['a']}. Give two different ones, or try `kgstore neighbors`."
        )
    rows = []
    for found in view.read("lookup/short_paths", **ends) or view.read("lookup/long_paths", **ends):
        path = found["names"][0]
        for name, (start, relation) in zip(found["names"][1:], found["facts"], strict=True):
            path += f" <-{relation}- {name}" if start == name else f" -{relation}-> {name}"
        rows.append((path, len(found["facts"]), found["strength"]))
    return Table(("path", "steps", "strength"), rows)


def _checked(limit: int) -> int:
    if not 1 <= limit < 2**31:
        raise SettingError(f"--limit is {limit}. It must be from 1 to {2**31 - 1:,}.")
    return limit


def _concept(view: View, term: str) -> str:
    concepts = Concepts(view)
    same, *others = (name for name, _ in forms(term))
    known = concepts.named([term, same, *others])
    if name := next((name for name in (term, same, *others) if name in known), None):
        if name not in (term, same):
            log.info("Read %s as %s.", term, name)
        return name
    concepts.require_any()
    close = concepts.suggestions([term])[term]
    raise NotFoundError(
        f"There is no concept {term!r}." + (f" Perhaps {' or '.join(close)}?" if close else "")
    )
