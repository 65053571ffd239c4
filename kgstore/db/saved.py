"""Matrices S that are kept in the graph. Their nodes link to no concept, so no walk or lookup meets them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kgstore.db import schema
from kgstore.db.database import Database
from kgstore.support.errors import NotFoundError
from reopt.data.similarity import Similarity
from reopt.support.errors import InputError, SettingError
from reopt.support.limits import MAX_LABELS_TO_FIT

_READS = 3


class Origin(NamedTuple):
    """What an S was made of."""

    request: str
    """The export's arguments, as JSON."""
    fingerprint: str
    """Of the walk's settings, and of all the facts or counts that it read."""
    places: list[int]
    """Where each label stands among those, or -1."""


@dataclass(frozen=True)
class Saved:
    """An S with its origin."""

    s: Similarity
    origin: Origin

    @cached_property
    def checksum(self) -> str:
        """Any edit to the stored nodes that would change an answer changes this."""
        digest = hashlib.sha256(ascii([self.s.name, *self.s.labels, *self.origin]).encode())
        digest.update(self.s.values.astype("<f8").data)
        return digest.hexdigest()


def listed(database: Database) -> list[dict[str, Any]]:
    """The name, source, date and number of labels of each."""
    return [record.data() for record in database.read("saved/list")]


def origins(database: Database) -> dict[str, Origin]:
    """By name, the smallest S first."""
    return {found["name"]: Origin(*found.values(*Origin._fields)) for found in database.read("saved/origins")}


def read(database: Database, name: str) -> Saved | None:
    """The S of that name, or None if it has been edited or dropped."""
    # Neo4j has no snapshots, so a read may meet a save halfway. That is over by the next one.
    for _ in range(_READS):
        if saved := next((_intact(*found) for found in database.read("saved/read", name=name)), None):
            return saved
    return None


def _intact(properties: dict[str, Any], rows: list[list[Any]]) -> Saved | None:
    try:
        labels, values = zip(*rows, strict=True)
        s = Similarity(labels, np.array(values, float), properties["source"])
        saved = Saved(s, Origin(*(properties[key] for key in Origin._fields)))
    except (InputError, KeyError, TypeError, ValueError):
        return None
    return saved if saved.checksum == properties.get("checksum") else None


def unknown(name: str, known: Sequence[str] = ()) -> NotFoundError:
    """The error for a name that no saved S has."""
    return NotFoundError(
        f"The store has no saved S {name!r}. It has: {', '.join(known) or 'none'}. "
        "`kgstore export-s --save NAME` keeps one."
    )


def check_size(labels: int) -> None:
    """Refuse an S that one transaction should not hold."""
    if not 1 <= labels <= MAX_LABELS_TO_FIT:
        raise SettingError(
            f"S has {labels:,} labels, and one that is saved has 1 to {MAX_LABELS_TO_FIT:,}. "
            "Give other --labels, or leave out --save."
        )


def write(database: Database, name: str, saved: Saved, concepts: Sequence[str | None]) -> None:
    """Keep it, in the place of any by that name. Each label's concept is only for those who browse."""
    schema.claim(database)
    date = datetime.now(UTC).isoformat(timespec="seconds")
    details = {"name": name, "source": saved.s.name, "date": date, "checksum": saved.checksum}
    rows = [
        {"label": label, "position": at, "concept": concept, "values": saved.s.values[at].tolist()}
        for at, (label, concept) in enumerate(zip(saved.s.labels, concepts, strict=True))
    ]
    database.write("saved/write", name=name, saved=details | saved.origin._asdict(), rows=rows)


def drop(database: Database, name: str) -> None:
    database.write("saved/drop", name=name)
