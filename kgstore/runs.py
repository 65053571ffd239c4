"""The runs of imports that a store knows, and reading only what they serve."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from kgstore.database import Database
from kgstore.relations import NEGATIVE
from kgstore.support.errors import NotFoundError

Result = TypeVar("Result")
Kind = Literal["conceptnet", "edges", "dataset"]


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
    """Concepts, or labels."""
    edges: int
    """Facts, or pairs of labels."""
    images: int = 0

    @classmethod
    def of(cls, properties: dict[str, Any]) -> "Import":
        return cls(**{key: value for key, value in properties.items() if key in cls.__dataclass_fields__})

    def __str__(self) -> str:
        if self.kind == "dataset":
            return f"{self.images:,} images, {self.nodes:,} labels, {self.edges:,} pairs"
        return f"{self.edges:,} facts between {self.nodes:,} concepts"


@dataclass(frozen=True)
class View:
    """A database, with its runs as they were at one moment."""

    database: Database
    runs: tuple[Import, ...]

    @classmethod
    def of(cls, database: Database) -> "View":
        return cls(database, tuple(Import.of(record["run"]) for record in database.read("imports/runs")))

    @property
    def served(self) -> dict[str, Import]:
        return {run.name: run for run in self.runs if run.state == "served"}

    @property
    def hidden(self) -> list[Import]:
        return [run for run in self.runs if run.state != "served"]

    def named(self, name: str, kind: Kind | None = None) -> Import:
        known = {other: run for other, run in self.served.items() if kind in (None, run.kind)}
        if name not in known:
            raise NotFoundError(
                f"The store has no {kind or 'import'} {name!r}. It has: {', '.join(known) or 'none'}."
            )
        return known[name]

    def read(self, name: str, /, **parameters: Any) -> list[Any]:
        """Run a statement that tells facts from other relationships."""
        hidden = [run.id for run in self.hidden if run.kind != "dataset"]
        return self.database.read(name, hidden=hidden, negative=NEGATIVE, **parameters)


def consistently(database: Database, read: Callable[[View], Result]) -> Result:
    """Read from served runs alone. Neo4j has no snapshots, so read again if they changed meanwhile."""
    view = View.of(database)
    while True:
        result = read(view)
        before, view = view, View.of(database)
        if view == before:
            return result
