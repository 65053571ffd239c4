"""A store: one Neo4j database, and all that kgstore does with it."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

import reopt
from kgstore.db import projections, saved, schema
from kgstore.db.database import Database
from kgstore.db.runs import Import, View, consistently
from kgstore.db.scripts import run_script
from kgstore.db.spelling import check_printable
from kgstore.db.table import Table
from kgstore.imports import datasets, dump, facts, offline, switching
from kgstore.imports.own_facts import read_own_facts
from kgstore.imports.wordnet import files as wordnet_files
from kgstore.imports.wordnet import senses
from kgstore.knowledge import explore, rules
from kgstore.knowledge.by_sense import link_labels
from kgstore.knowledge.counts import Counts
from kgstore.knowledge.meaning import maps
from kgstore.knowledge.meaning.prompts import prompts
from kgstore.knowledge.meaning.vocabulary import Label, LabelSet, read_vocabulary
from kgstore.knowledge.names import LabelMap, read_map
from kgstore.knowledge.request import Request, SourceName
from kgstore.server.managed import USER, ManagedServer, default_home
from kgstore.server.watchdog import temporary_home
from kgstore.support.errors import NotFoundError
from kgstore.walks.settings import Walk
from reopt.data.labels import Labels
from reopt.data.rules import Rules
from reopt.data.similarity import Similarity
from reopt.data.translation import Translation
from reopt.data.truth import Truth
from reopt.support.errors import InputError, SettingError
from reopt.support.files import AnyPath

log = logging.getLogger(__name__)


class Store:
    """Made by `connect`. The server is reached, and if need be started, on first use."""

    def __init__(
        self,
        server: ManagedServer | None,
        uri: str = "",
        auth: tuple[str, str] | None = None,
        name: str | None = None,
    ) -> None:
        self.server = server
        self._own = uri, auth, name
        self._database: Database | None = None
        self._connecting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. The server keeps running."""
        if self._database:
            self._database.close()
        self._database = None

    def down(self) -> bool:
        """Stop the managed server. Returns whether it was running."""
        if not self.server:
            raise SettingError(f"The server at {self._own[0]} is your own, and kgstore never stops it.")
        self.close()
        return self.server.stop()

    @property
    def database(self) -> Database:
        """The connection, with the driver as `.driver` and the `graphdatascience` client as `.gds`."""
        with self._connecting:
            if not self._database or (self.server and not self.server.is_running_as_last_seen()):
                self.close()
                self._database = self._connect()
            return self._database

    def _connect(self) -> Database:
        with self.server.locked() if self.server else contextlib.nullcontext():
            if self.server:
                self.server.start()
                database = Database(
                    self.server.address("bolt"), (USER, self.server.password), "neo4j", self.server
                )
            else:
                database = Database(*self._own)
            with contextlib.ExitStack() as on_error:
                on_error.callback(database.close)
                if schema.is_free(database) and self.server:
                    schema.claim(database)
                projections.drop_abandoned(database)
                on_error.pop_all()
        return database

    @property
    def is_new(self) -> bool:
        """Whether this is a managed store that has never held anything. Asking starts no server."""
        return self.server is not None and not self.server.database_folder.exists()

    def _checked(self) -> Database:
        schema.check(database := self.database)
        return database

    def up(self) -> None:
        """Make sure that the server runs, has GDS, and is ready for facts typed in Cypher."""
        self.database.require_gds()
        schema.claim(self.database)

    def status(self) -> dict[str, Any]:
        """The server, its imports, saved S and sizes, as plain data. This never starts the server."""
        status: dict[str, Any] = {
            "managed": bool(self.server),
            "running": not self.server or bool(self.server.process()),
        }
        if self.server:
            status |= {
                "home": str(self.server.home),
                "user": USER,
                "password_file": str(self.server.password_file),
            }
        if not status["running"]:
            return status
        database = self._checked()
        view = View.of(database)
        return status | {
            "uri": database.uri,
            "browser": self.server.address("http") if self.server else None,
            "neo4j": database.version,
            "gds": database.gds_version,
            **database.read("store/sizes")[0].data(),
            "imports": [asdict(run) for run in view.served.values()],
            "unfinished": [run.name for run in view.hidden],
            "saved": saved.listed(database),
        }

    def import_conceptnet(self, path: AnyPath | None = None) -> Import:
        """Import the English facts of ConceptNet's dump. Without a path, download the official one."""
        # A server that has never run is started only once its database is built.
        if not self.is_new:
            self._checked()
        path = path or dump.official_dump()
        found = dump.read_dump(path)
        log.info(dump.CREDIT)
        run = switching.first_run(switching.CONCEPTNET, "conceptnet", path, len(found.concepts), len(found))
        if self.server and offline.imported(self.server, lambda: self.database, found, run):
            return View.of(self.database).named(run.name)
        return self._import_facts(found, run)

    def import_wordnet(self, folder: AnyPath | None = None) -> Import:
        """Import WordNet 3.0's nouns, from a folder of its files or else from a download."""
        source = folder or wordnet_files.official_jar()
        read = wordnet_files.read_folder if folder else wordnet_files.read_jar
        with ThreadPoolExecutor(1) as meanwhile:
            reading = meanwhile.submit(lambda: senses.Senses(read(source)))
            # The download is known to be sound, so the server may start while it is read.
            if not folder:
                self._checked()
            found = reading.result()
        log.info(wordnet_files.CREDIT)
        new = switching.first_run(switching.WORDNET, "wordnet", source, len(found), found.link_count)
        with self._writing() as database:
            write = partial(senses.write, database, found)
            return switching.replace_import(database, new, write, partial(senses.are_stored, database, found))

    def import_edges(self, path: AnyPath, name: str) -> Import:
        """Import own facts from a table of start, relation, end and perhaps weight."""
        switching.check_name(name)
        found = read_own_facts(path)
        return self._import_facts(
            found, switching.first_run(name, "edges", path, len(found.concepts), len(found))
        )

    def _import_facts(self, found: facts.Facts, new: Import) -> Import:
        with self._writing() as database:
            write, is_stored = (
                partial(facts.write, database, found),
                partial(facts.are_stored, database, found),
            )
            return switching.replace_import(database, new, write, is_stored)

    def import_dataset(
        self, truth: Truth | AnyPath, name: str, sample: int | None = None, seed: int = 0
    ) -> Import:
        """Import how often a dataset's labels occur together, on all images or a random `sample` of them."""
        switching.check_name(name)
        truth = truth if isinstance(truth, Truth) else reopt.read_truth(truth)
        if not truth.labels.named:
            raise InputError(
                truth.origin, "has numbers for its classes, but no names. Give them with --labels."
            )
        counts = Counts.of(truth, name, sample, seed)
        if not counts.total:
            raise InputError(truth.origin, "has no objects to count. Import ground truth with annotations.")
        pairs = int(np.count_nonzero(np.triu(counts.pairs)))
        new = switching.first_run(name, "dataset", truth.origin, len(counts.labels), pairs, counts.images)
        with self._writing() as database:
            write = partial(datasets.write, database, counts.labels, counts.instances, counts.pairs)
            return switching.replace_import(database, new, write)

    def drop(self, name: str) -> None:
        """Remove an import or a saved S, and nothing else. `import/NAME` and `s/NAME` say which."""
        database = self._checked()
        name, is_saved = _to_drop(name, View.of(database), list(saved.origins(database)))
        if is_saved:
            saved.drop(database, name)
            return
        with self._writing() as database:
            switching.drop(database, name)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[Database]:
        with switching.only_writer(database := self.database):
            yield database
            link_labels(database)

    def export_s(
        self,
        source: SourceName,
        labels: LabelSet | None = None,
        *,
        datasets: Sequence[str] = (),
        mapping: LabelMap | AnyPath | None = None,
        allow_missing: bool = False,
        gamma: float | None = None,
        walk: Walk | None = None,
        save: str | None = None,
    ) -> Similarity:
        """S from one source. Without `datasets` all are used, and without `labels`, their labels.

        It is kept in the graph under the name `save`, if that is given. Whenever a saved S holds the answer
        and the graph has not changed since, it is read from there.
        """
        from kgstore.knowledge import export  # Walks need Numba, which most commands can do without.

        if save is not None:
            check_printable(save, "--save")
        vocabulary = None if labels is None else _vocabulary(labels)
        request = Request(
            source, vocabulary, datasets, _mapping(mapping), allow_missing, gamma, walk or Walk()
        )
        return export.similarity(self._checked(), request, save)

    def saved_s(self, name: str) -> Similarity:
        """The S that was saved under this name. Raises `StaleError` if it no longer fits the graph."""
        from kgstore.knowledge import export

        if self.is_new:
            raise saved.unknown(name)
        return export.still_true(self._checked(), name)

    def export_rules(self, labels: LabelSet, mapping: LabelMap | AnyPath | None = None) -> Rules:
        """The rules that own facts make for these labels: never with, and needs."""
        vocabulary, mapping = read_vocabulary(labels), _mapping(mapping)
        if self.is_new:
            raise rules.no_facts()
        return consistently(self._checked(), lambda view: rules.rules(view, vocabulary, mapping))

    def labels(self, labels: LabelSet, mapping: LabelMap | AnyPath | None = None) -> Table:
        """Which concept each label means and how it was found, or else suggestions.

        With WordNet also its sense, where that is unsure, and its definition.
        """
        vocabulary, mapping = _vocabulary(labels), _mapping(mapping)
        return consistently(self._checked(), lambda view: explore.labels(view, vocabulary, mapping))

    def translate(
        self,
        source: LabelSet,
        target: LabelSet,
        mapping: LabelMap | AnyPath | None = None,
        *,
        nested: bool = False,
    ) -> Translation:
        """Which of the `target` labels each of the `source` labels is, or is a kind of.

        A label leads to the nearest, or if they are `nested` also to the broader ones. Either list may be a
        file of detections or truth. Labels without a counterpart are logged.
        """
        given, wanted, mapping = read_vocabulary(source), read_vocabulary(target), _mapping(mapping)
        entries = consistently(
            self._with_meanings(), lambda view: maps.translation(view, given, wanted, mapping, nested)
        )
        return maps.reported(entries, wanted)

    def prompts(
        self, labels: LabelSet, limit: int | None = None, mapping: LabelMap | AnyPath | None = None
    ) -> Translation:
        """What to ask an open-vocabulary detector for: each label and its kinds, up to `limit` or 100."""
        wanted, mapping = read_vocabulary(labels), _mapping(mapping)
        entries = consistently(self._with_meanings(), lambda view: prompts(view, wanted, mapping, limit))
        return Translation(tuple(entries))

    def _with_meanings(self) -> Database:
        if self.is_new:
            raise maps.no_meanings()
        return self._checked()

    def neighbors(self, term: str, limit: int = 5) -> Table:
        """A concept's strongest `limit` facts of each relation, and how many `links` that relation has.

        With WordNet also the word's senses, and the links of the likeliest. The term may be a sense.
        """
        return consistently(self._checked(), lambda view: explore.neighbors(view, term, limit))

    def why(self, one: str, other: str, limit: int = 10) -> Table:
        """The strongest paths of one or two facts between two terms; failing those, the shortest ones.

        With WordNet, the last row is the shortest path between their senses.
        """
        return consistently(self._checked(), lambda view: explore.why(view, one, other, limit))

    def query(
        self, cypher: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False
    ) -> Table:
        """Run Cypher. Without `write` a statement that writes is refused, as a guard against accidents."""
        if write and schema.is_free(self.database):
            schema.claim(self.database)
        return run_script(self.database, cypher, parameters or {}, write)


def hybrid(
    store: Store | None,
    counts: Counts,
    labels: Sequence[str] | None = None,
    *,
    gamma: float | None = None,
    walk: Walk | None = None,
    mapping: LabelMap | None = None,
    allow_missing: bool = False,
) -> Similarity:
    """S from walks on the graph that joins labels seen together more than γ times (Nies, 2023).

    The block engine needs no `store`.
    """
    from kgstore.knowledge import sources

    walk, database = walk or Walk(), None
    if walk.engine == "gds":
        if store is None:
            raise SettingError("The GDS engine needs a store. Pass one, or Walk(engine='block').")
        database = store.database
    return sources.hybrid(counts, labels, gamma, walk, database, mapping=mapping, allow_missing=allow_missing)


def _vocabulary(labels: LabelSet) -> list[Label]:
    """Only a list of labels will do, and numbers may stand for its names, since a map can explain them."""
    if isinstance(labels, str | os.PathLike) and not (listed := reopt.read_labels(labels)).named:
        labels = listed
    return read_vocabulary(labels.names if isinstance(labels, Labels) else labels)


def _to_drop(name: str, view: View, matrices: list[str]) -> tuple[str, bool]:
    """The name without any prefix, and whether it is that of a saved S."""
    imports = list(dict.fromkeys(run.name for run in view.runs))
    if name in imports and name in matrices:
        raise SettingError(
            f"An import and a saved S are both called {name!r}. "
            f"Say which: {'import/' + name!r} or {'s/' + name!r}."
        )
    if name in imports or name in matrices:
        return name, name in matrices
    prefix, _, rest = name.partition("/")
    if rest in {"import": imports, "s": matrices}.get(prefix, ()):
        return rest, prefix == "s"
    raise NotFoundError(
        f"The store has no import {name!r}, and no such saved S. "
        f"It has: {', '.join([*view.served, *(f's/{each}' for each in matrices)]) or 'none'}."
    )


def _mapping(mapping: LabelMap | AnyPath | None) -> LabelMap | None:
    return read_map(mapping) if isinstance(mapping, str | os.PathLike) else mapping


def connect(
    uri: str | None = None,
    home: AnyPath | None = None,
    *,
    auth: tuple[str, str] | None = None,
    database: str | None = None,
) -> Store:
    """The store on your own server at `uri`, or else on the managed server in `home`.

    Without either, `KGSTORE_URI` and then `KGSTORE_HOME` decide. Your own server's `auth` and `database`
    default to `NEO4J_USERNAME`, `NEO4J_PASSWORD` and `NEO4J_DATABASE`.
    """
    if uri and home:
        raise SettingError("Give either the URI of your own server or a home for the managed one.")
    if home or not (uri := uri or os.environ.get("KGSTORE_URI")):
        return Store(ManagedServer(Path(home or default_home())))
    if not auth and (password := os.environ.get("NEO4J_PASSWORD")):
        auth = os.environ.get("NEO4J_USERNAME") or USER, password
    return Store(None, uri, auth, database or os.environ.get("NEO4J_DATABASE") or None)


@contextlib.contextmanager
def temporary_store(*, small: bool = False) -> Iterator[Store]:
    """An empty store in a home of its own, whatever the environment says.

    It is stopped and deleted at the end, even if this process is killed. A `small` one starts sooner, and is
    slower at large imports and walks.
    """
    with temporary_home() as home, Store(ManagedServer(home, temporary=True, small=small)) as store:
        yield store
