"""Looking around the graph."""

import logging
from collections.abc import Sequence

from kgstore.db.runs import View
from kgstore.db.table import Table
from kgstore.knowledge.concepts import Concepts
from kgstore.knowledge.names import LabelMap, forms
from kgstore.support.errors import NotFoundError
from reopt.support.errors import SettingError

log = logging.getLogger(__name__)


def labels(view: View, names: Sequence[str], mapping: LabelMap | None) -> Table:
    concepts = Concepts(view)
    concepts.require_any()
    matches = concepts.matches(names, mapping)
    close = concepts.suggestions([match.term for match in matches if not match.concept])
    rows = [(m.label, m.concept, m.how, "" if m.concept else " ".join(close[m.term])) for m in matches]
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
