"""An import is written beside the one that it replaces, and one transaction switches between them."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from kgstore import schema
from kgstore.database import Database
from kgstore.imports.batches import in_batches
from kgstore.knowledge.concepts import Concepts
from kgstore.runs import Import, Kind, View
from kgstore.support.errors import ServerError
from reopt.support.errors import SettingError

log = logging.getLogger(__name__)

CONCEPTNET = "conceptnet"
_MAX_NAME = 100
_WRITER = "writer"


def check_name(name: str) -> None:
    """Refuse a name that the user's own import cannot have."""
    if name.lower() == CONCEPTNET:
        raise SettingError(f"The name {name!r} is kept for ConceptNet's dump. Choose another --name.")
    if not (name.strip() and name.isprintable() and len(name) <= _MAX_NAME):
        raise SettingError(f"--name must be 1 to {_MAX_NAME} printable characters.")


def described(name: str, kind: Kind, source: str, nodes: int, edges: int, images: int = 0) -> Import:
    """A finished import as the first of an empty store."""
    date = datetime.now(UTC).isoformat(timespec="seconds")
    file_name = Path(source).name.encode(errors="replace").decode()
    return Import(f"{name}/0", 0, name, kind, "served", file_name, date, nodes, edges, images)


def replace_import(
    database: Database,
    new: Import,
    write: Callable[[str], None],
    is_stored: Callable[[Import], bool] = lambda old: False,
) -> Import:
    """Call `write` with the id of a new run, and serve that run if it ends well."""
    with _as_only_writer(database):
        view = View.of(database)
        if (old := view.served.get(new.name)) and old.kind != new.kind:
            raise SettingError(
                f"{new.name!r} is already the name of an import of another kind ({old.kind}). "
                "Choose another --name, or `kgstore drop` that one first."
            )
        if view.hidden:
            _tidy(database)
        if old and is_stored(old):
            log.info("The store already holds exactly these facts as %s.", new.name)
            return old
        details = asdict(replace(new, state="loading"))
        del details["id"], details["number"]
        run = database.write("imports/begin", name=new.name, details=details)[0]["id"]
        write(run)
        if not database.write("imports/switch", run=run):
            raise ServerError("Another command cleared this import away before it was whole. Run it again.")
        _tidy(database)
        return View.of(database).named(new.name)


def drop(database: Database, name: str) -> None:
    """Remove an import, or what is left of one that was cut off."""
    view = View.of(database)
    if not any(run.name == name for run in view.hidden):
        view.named(name)
    with _as_only_writer(database):
        if served := View.of(database).served.get(name):
            database.write("imports/retire", run=served.id)
        _tidy(database)


@contextlib.contextmanager
def _as_only_writer(database: Database) -> Iterator[None]:
    schema.typed_concepts(database)
    schema.claim(database)
    if _WRITER in database.leases():
        log.info("Waiting for another import to finish.")
    with database.lease(_WRITER, holding="imports/lock"):
        yield


def _tidy(database: Database) -> None:
    """Clear away every run that is not served, and link each label to its concept."""
    stale = View.of(database).hidden
    of_facts = [run.id for run in stale if run.kind != "dataset"]
    of_datasets = [run.id for run in stale if run.kind == "dataset"]
    runs = of_facts + of_datasets
    if runs:
        for run in runs:
            database.write("imports/retire", run=run)
        (found,) = database.read("imports/stale_relationships", of_facts=of_facts, of_datasets=of_datasets)
        _delete(database, "relationships", found["ids"], runs=runs)
        database.write("imports/clear_labels", runs=of_datasets)
    if labels := [record["name"] for record in database.read("imports/label_names")]:
        meanings = Concepts(View.of(database)).meanings(labels)
        database.write("imports/meanings", concepts={meaning.label: meaning.node for meaning in meanings})
    if of_facts:
        _delete(database, "concepts", database.read("imports/lone_concepts")[0]["ids"])
    database.write("imports/forget", runs=runs)


def _delete(database: Database, what: str, ids: list[int], **parameters: object) -> None:
    in_batches(
        f"Clearing away earlier {what}",
        len(ids),
        lambda batch: database.write(f"imports/delete_{what}", ids=ids[batch], **parameters),
    )
