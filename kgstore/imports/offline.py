"""The quick way into an empty managed store: build a database aside with Neo4j's importer, and swap it in."""

import contextlib
import secrets
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from kgstore.db import projections, schema
from kgstore.db.database import Database
from kgstore.db.runs import Import
from kgstore.imports.facts import Facts
from kgstore.server import java
from kgstore.server.managed import ManagedServer
from kgstore.support.errors import ServerError
from reopt.support.progress import progress

# Below this, Bolt is done before the importer and a restart would be.
MIN_FACTS = 200_000


def imported(server: ManagedServer, connect: Callable[[], Database], facts: Facts, run: Import) -> bool:
    """Import these facts offline if that is quicker and loses nothing. Returns whether it did."""
    if len(facts) < MIN_FACTS:
        return False

    def unused() -> bool:
        return not server.database_folder.exists() or _is_unused(connect())

    with server.locked():
        for leftover in server.folder.glob("import-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        if not unused():
            return False
        with _built_aside(server, facts, run) as built:
            if not unused():
                return False
            server.stop()
            _swap_in(server, built)
        return True


def _is_unused(database: Database) -> bool:
    """Whether a restart with another database would lose nothing, and cut nobody off."""
    schema_names = {
        record["name"] for name in ("indexes", "constraints") for record in database.read(f"store/{name}")
    }
    return (
        not projections.names(database)
        and schema_names <= schema.CONSTRAINTS.keys()
        and all(record["agent"] == database.agent for record in database.read("store/connections"))
        and schema.is_claimed(database)
        and tuple(database.read("store/sizes")[0].values("nodes", "relationships")) == (1, 0)
    )


@contextlib.contextmanager
def _built_aside(server: ManagedServer, facts: Facts, run: Import) -> Iterator[Path]:
    """A database folder that holds these facts alone."""
    # A name of its own, since the importer of a killed command may still be at work in another.
    aside = server.folder / f"import-{secrets.token_hex(4)}"
    try:
        with progress("Building the database"):
            (aside / "conf").mkdir(parents=True)
            (aside / "conf" / "neo4j.conf").write_text(
                "server.directories.transaction.logs.root=databases\ndb.tx_log.preallocate=false\n"
            )
            _write_tables(aside, facts, run)
            inputs = [
                "--nodes=Concept=concepts.csv",
                "--nodes=KgstoreImport=run.csv",
                "--relationships=facts.csv",
            ]
            # Only a cap. It takes 1 GB, but with less room it links the facts in a pass a relation.
            options = ["--max-off-heap-memory=4g", "--id-type=actual", "--bad-tolerance=0"]
            java.admin(server.jars, aside, ["database", "import", "full", *options, *inputs, "--", "neo4j"])
        yield aside / "data" / "databases" / "neo4j"
    except OSError as error:
        raise ServerError(f"Cannot build the database in {aside}: {error.strerror}.") from None
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _swap_in(server: ManagedServer, built: Path) -> None:
    """Replace the stopped server's empty database. Cut off at any point, it is empty or whole."""
    target = server.database_folder
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        # Kept, in case a client outside kgstore wrote to it in the instant before the stop.
        replaced = server.folder / "replaced"
        shutil.rmtree(replaced, ignore_errors=True)
        target.rename(replaced)
    built.rename(target)


def _write_tables(folder: Path, facts: Facts, run: Import) -> None:
    count = len(facts.concepts)
    details = {
        key if isinstance(value, str) else f"{key}:long": [value] for key, value in asdict(run).items()
    }
    tables = {
        "concepts": {
            ":ID": np.arange(count),
            "name": facts.concepts,
            "imported_by": pa.repeat(run.id, count),
        },
        "run": {":ID": [count], **details},
    }
    # A concept's facts then lie together on disk.
    order = np.argsort(facts.starts, kind="stable")
    tables["facts"] = {
        ":START_ID": facts.starts[order],
        ":END_ID": facts.ends[order],
        ":TYPE": facts.relations.take(facts.relation_of[order]),
        "weight:double": facts.weights[order],
        "imported_by": pa.repeat(run.id, len(facts)),
    }
    for name, columns in tables.items():
        csv.write_csv(pa.table(columns), folder / f"{name}.csv")
