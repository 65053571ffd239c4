"""What the commands that use a store share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

if TYPE_CHECKING:
    from kgstore import Store

Uri = Annotated[
    str | None,
    Option(
        "--uri",
        metavar="URI",
        help="Your own Neo4j, with NEO4J_USERNAME and NEO4J_PASSWORD. Default: KGSTORE_URI, if set.",
    ),
]
MapOption = Annotated[
    Path | None,
    Option("--map", metavar="MAP.csv", help="A table of label,concept that overrides the matching."),
]
EngineOption = Annotated[
    Literal["gds", "block"],
    Option("--engine", help="Walk in Neo4j's GDS, or all labels at once in this process, which is faster."),
]


def connect_lightly(uri: str | None) -> "Store":
    """Connect, for a command that never passes an array or a DataFrame through the driver.

    The driver loads NumPy, pandas and pyarrow wherever it finds them, which takes longer than most queries.
    """
    unseen = [name for name in ("numpy", "pandas", "pyarrow") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unseen))  # type: ignore[arg-type]
    try:
        import neo4j  # noqa: F401
    finally:
        for name in unseen:
            del sys.modules[name]
    import kgstore

    return kgstore.connect(uri)
