"""What a query gives back, and its forms for people and programs."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from neo4j.graph import Node, Path, Relationship

from reopt.io.tables.sheet import to_csv
from reopt.support.errors import MissingExtraError

if TYPE_CHECKING:
    import pandas as pd
    import py2neo


@dataclass(frozen=True)
class Table:
    """Named columns and their rows. Iterating gives a dict a row."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=list(self.columns))

    def to_json(self) -> str:
        """A list with an object a row. A node is its properties, and a number that is not finite is null."""
        return json.dumps([_plain(row) for row in self], indent=1)

    def to_csv(self) -> str:
        """CSV that a spreadsheet will not run."""
        return to_csv([self.columns, *self.cells()])

    def cells(self) -> list[list[str | int | float]]:
        """Rows of numbers and text, with nodes, relationships and paths written as in Cypher."""
        return [
            [cell if type(cell) in (str, int, float) else _text(cell) for cell in row] for row in self.rows
        ]

    def to_py2neo(self) -> "py2neo.Subgraph | None":
        """Every node and relationship in the rows as one subgraph, or None if there is none."""
        try:
            import py2neo
        except ImportError:
            raise MissingExtraError("to_py2neo()", "py2neo") from None
        found = list(_entities(self.rows))
        nodes = {node.element_id: py2neo.Node(*node.labels) for node in found if isinstance(node, Node)}
        links = {}
        for entity in found:
            if isinstance(entity, Node):
                nodes[entity.element_id].update(dict(entity))
            elif entity.element_id not in links:
                start, end = (nodes[node.element_id] for node in entity.nodes if node is not None)
                links[entity.element_id] = py2neo.Relationship(start, entity.type, end)
                links[entity.element_id].update(dict(entity))
        return py2neo.Subgraph(nodes.values(), links.values()) if nodes else None

    def _repr_html_(self) -> str:
        return str(Table(self.columns, list(map(tuple, self.cells()))).to_pandas().to_html(max_rows=60))


def _entities(value: Any) -> Iterator[Node | Relationship]:
    if isinstance(value, Node):
        yield value
    elif isinstance(value, Relationship):
        yield from _entities(value.nodes)
        yield value
    elif isinstance(value, Path):
        yield from _entities([value.nodes, value.relationships])
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _entities(item)


def _plain(value: Any) -> Any:
    if isinstance(value, Relationship):
        start, end = map(_plain, value.nodes)
        return {"start": start, "type": value.type, "end": end, "properties": _plain(dict(value))}
    if isinstance(value, Path):
        return _plain(value.relationships or value.nodes)
    if isinstance(value, dict | Node):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "iso_format"):
        return value.iso_format()
    if isinstance(value, list | tuple | bytes):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, Node):
        shown = {"name": value["name"]} if "name" in value else _plain(value)
        return f"({''.join(f':{label}' for label in sorted(value.labels))} {_text(shown)})".replace(
            "( {})", "()"
        )
    if isinstance(value, Relationship):
        return f"{_text(value.start_node)}-[:{value.type}]->{_text(value.end_node)}"
    if isinstance(value, Path):
        text = _text(value.start_node)
        for link, node in zip(value.relationships, value.nodes[1:], strict=True):
            text += (f"-[:{link.type}]->" if link.end_node == node else f"<-[:{link.type}]-") + _text(node)
        return text
    plain = _plain(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
