"""An import is written beside the one that it replaces, and one transaction switches between them."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from kgstore.db import schema
from kgstore.db.database import Database
from kgstore.db.runs import Import, Kind, View
from kgstore.db.spelling import check_printable
from kgstore.imports.batches import in_batches
from kgstore.support.errors import ServerError
from reopt.support.errors import SettingError
from reopt.support.files import AnyPath

log = logging.getLogger(__name__)

CONCEPTNET, WORDNET = "conceptnet", "wordnet"
_WRITER = "writer"


def check_name(name: str) -> None:
    """Refuse a name that the user's own import cannot have."""
    if name.lower() == CONCEPTNET:
        raise SettingError(f"The name {name!r} is kept for ConceptNet's dump. Choose another --name.")
    check_printable(name, "--name")


def first_run(name: str, kind: Kind, source: AnyPath, nodes: int, edges: int, images: int = 0) -> Import:
    """A finished import, numbered as the first of an empty store."""
    date = datetime.now(UTC).isoformat(timespec="seconds")
    file_name = Path(source).name.encode(errors="replace").decode()
    return Import(f"{name}/0", 0, name, kind, "served", file_name, date, nodes, edges, images)


@contextlib.contextmanager
def only_writer(database: Database) -> Iterator[None]:
    """Wait for any other import to finish, and keep the next one waiting."""
    schema.typed_concepts(database)
    schema.claim(database)
    if _WRITER in database.leases(of_writers=True):
        log.info("Waiting for another import to finish.")
    with database.lease(_WRITER, lock="imports/lock"):
        yield


def replace_import(
    database: Database,
    new: Import,
    write: Callable[[Import], None],
    is_stored: Callable[[Import], bool] = lambda old: False,
) -> Import:
    """As the `only_writer`, call `write` with a new run, and serve that run if it ends well."""
    view = View.of(database)
    if (old := view.served.get(new.name)) and old.kind != new.kind:
        cure = "Import that one again under another name, and run `kgstore drop wordnet`."
        if new.kind != "wordnet":
            cure = "Choose another --name, or `kgstore drop` that one first."
        raise SettingError(
            f"{new.name!r} is already the name of an import of another kind ({old.kind}). {cure}"
        )
    _clear_hidden_runs(database)
    if old and is_stored(old):
        log.info("The store already holds exactly these facts as %s.", new.name)
        return old
    details = asdict(replace(new, state="loading"))
    del details["id"], details["number"]
    run = Import.of(database.write("imports/begin", name=new.name, details=details)[0]["run"])
    write(run)
    if not database.write("imports/switch", run=run.id):
        raise ServerError("Another command cleared this import away before it was whole. Run it again.")
    _clear_hidden_runs(database)
    return replace(run, state="served")


def drop(database: Database, name: str) -> None:
    """As the `only_writer`, remove an import, or what is left of one that was cut off."""
    view = View.of(database)
    if name in view.served or not any(run.name == name for run in view.hidden):
        database.write("imports/retire", runs=[view.named(name).id])
    _clear_hidden_runs(database)


def _clear_hidden_runs(database: Database) -> None:
    """Delete every run that is not served, and the concepts that only those runs needed."""
    hidden = View.of(database).hidden
    of_facts = [run.id for run in hidden if run.holds_facts]
    of_nodes = [run.id for run in hidden if not run.holds_facts]
    if not (runs := of_facts + of_nodes):
        return
    database.write("imports/retire", runs=runs)
    (found,) = database.read("imports/stale_relationships", of_facts=of_facts, of_nodes=of_nodes)
    _delete(database, "relationships", found["ids"], runs=runs)
    database.write("imports/clear_nodes", runs=of_nodes)
    if any(run.kind != "dataset" for run in hidden):
        database.write("imports/unlink_labels")  # Or those links would keep their concepts.
        _delete(database, "concepts", database.read("imports/lone_concepts")[0]["ids"])
    database.write("imports/forget", runs=runs)


def _delete(database: Database, what: str, ids: list[int], **parameters: object) -> None:
    in_batches(
        f"Clearing away earlier {what}",
        len(ids),
        lambda batch: database.write(f"imports/delete_{what}", ids=ids[batch], **parameters),
    )
