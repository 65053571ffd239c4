"""The runs of imports that a store knows, and reading only what they serve."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, TypeVar

from kgstore.db.database import Database
from kgstore.db.spelling import is_negative
from kgstore.support.errors import NotFoundError
from reopt.support.wording import counted

Result = TypeVar("Result")
Kind = Literal["conceptnet", "edges", "dataset", "wordnet"]


@dataclass(frozen=True)
class Import:
    """One run of one import, as its `:KgstoreImport` node has it."""

    id: str
    """`name/number`. Everything that the run wrote has this as `imported_by`."""
    number: int
    name: str
    kind: Kind
    state: Literal["loading", "served", "retired"]
    source: str
    """The file's name."""
    date: str
    nodes: int
    """Concepts, labels or senses."""
    edges: int
    """Facts, pairs of labels, or links between senses."""
    images: int = 0

    @classmethod
    def of(cls, properties: dict[str, Any]) -> "Import":
        return cls(
            **{field.name: properties[field.name] for field in fields(cls) if field.name in properties}
        )

    @property
    def holds_facts(self) -> bool:
        """Whether it links concepts to each other. The other kinds have nodes of their own."""
        return self.kind in ("conceptnet", "edges")

    def __str__(self) -> str:
        if self.kind == "wordnet":
            return f"{counted(self.edges, 'link')} between {counted(self.nodes, 'sense')}"
        if self.kind == "dataset":
            return ", ".join(map(counted, (self.images, self.nodes, self.edges), ("image", "label", "pair")))
        return f"{counted(self.edges, 'fact')} between {counted(self.nodes, 'concept')}"


@dataclass(frozen=True)
class View:
    """A database, with its runs as they were at one moment."""

    database: Database
    runs: tuple[Import, ...]
    relations: list[str]
    """All that it holds, whoever wrote them."""

    @classmethod
    def of(cls, database: Database) -> "View":
        runs = tuple(Import.of(record["run"]) for record in database.read("imports/runs"))
        return cls(database, runs, [record["relation"] for record in database.read("store/relations")])

    @cached_property
    def negative(self) -> list[str]:
        return list(filter(is_negative, self.relations))

    @property
    def served(self) -> dict[str, Import]:
        return {run.name: run for run in self.runs if run.state == "served"}

    @property
    def hidden(self) -> list[Import]:
        """The runs that are still loading, were cut off, or are being cleared away."""
        return [run for run in self.runs if run.state != "served"]

    @property
    def wordnet(self) -> Import | None:
        """The run whose senses are served."""
        return next((run for run in self.served.values() if run.kind == "wordnet"), None)

    def named(self, name: str, kind: Kind | None = None) -> Import:
        known = {other: run for other, run in self.served.items() if kind in (None, run.kind)}
        if name not in known:
            raise NotFoundError(
                f"The store has no {kind or 'import'} {name!r}. It has: {', '.join(known) or 'none'}."
            )
        return known[name]

    def read(self, name: str, /, **parameters: Any) -> list[Any]:
        """Run a statement that may use `parts/is_fact.cypher`."""
        hidden = [run.id for run in self.hidden if run.holds_facts]
        return self.database.read(name, hidden=hidden, negative=self.negative, **parameters)


def consistently(database: Database, read: Callable[[View], Result]) -> Result:
    """Read from served runs alone. Neo4j has no snapshots, so read again if they changed meanwhile."""
    view = View.of(database)
    while True:
        result = read(view)
        before, view = view, View.of(database)
        if view == before:
            return result
