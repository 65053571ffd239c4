"""S from what a store holds, with messages about every choice made on the way."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from kgstore.database import Database
from kgstore.knowledge.concepts import Concepts, Meaning
from kgstore.knowledge.facts import Edges, read_facts
from kgstore.knowledge.names import LabelMap
from kgstore.runs import View, consistently
from kgstore.support.errors import MissingLabelsError, NotFoundError
from kgstore.walks.settings import Walk
from reopt.data.similarity import Similarity
from reopt.support.errors import SettingError
from reopt.support.wording import some

if TYPE_CHECKING:
    from kgstore.knowledge.counts import Counts
    from kgstore.store import Store

log = logging.getLogger(__name__)

_SUGGESTED = 12


Source = Literal["conceptnet", "frequency", "hybrid"]


@dataclass(frozen=True)
class Request:
    """The arguments of `Store.export_s`, read and checked."""

    source: Source
    labels: Sequence[str] | None
    datasets: Sequence[str]
    mapping: LabelMap | None
    allow_missing: bool
    gamma: float | None
    walk: Walk

    def __post_init__(self) -> None:
        if self.source not in get_args(Source):
            raise SettingError(f"There is no source {self.source!r}. Choose {', '.join(get_args(Source))}.")
        if self.gamma is not None and self.source != "hybrid":
            raise SettingError("--gamma goes only with --source hybrid.")
        if self.walk.directed and self.source != "conceptnet":
            raise SettingError("--directed goes only with --source conceptnet: counts have no direction.")


def similarity(store: "Store", request: Request) -> Similarity:
    database, labels, mapping = store.database, request.labels, request.mapping
    if request.source != "frequency" and request.walk.engine == "gds":
        database.require_gds()
    if request.source == "conceptnet" and labels is not None and not request.datasets:
        return _conceptnet(database, labels, request)

    from kgstore.knowledge import sources
    from kgstore.knowledge.counts import Counts

    counts = Counts.joined(
        consistently(database, lambda view: _dataset_counts(view, request.datasets)), mapping
    )
    if request.source == "conceptnet":
        return _conceptnet(database, labels or counts.labels, request)
    if request.allow_missing and (missing := counts.missing(labels or (), mapping)):
        log.warning("Not in %s, so their rows of S are zero: %s.", counts.name, some(missing))
    if request.source == "frequency":
        return sources.frequency(counts, labels, mapping=mapping, allow_missing=request.allow_missing)
    _report_gamma(counts, request.gamma)
    return sources.hybrid(
        database,
        counts,
        labels,
        gamma=request.gamma,
        walk=request.walk,
        mapping=mapping,
        allow_missing=request.allow_missing,
    )


def _dataset_counts(view: View, names: Sequence[str]) -> "list[Counts]":
    """The named datasets, or all of them in the order of their imports."""
    from kgstore.imports import datasets

    runs = [view.named(name, "dataset") for name in dict.fromkeys(names)]
    if not (runs := runs or [run for run in view.served.values() if run.kind == "dataset"]):
        raise NotFoundError(
            "The store has no dataset. Add one with `kgstore import dataset TRUTH --name NAME`; "
            "for --source conceptnet, --labels is enough."
        )
    return [datasets.read(view, run) for run in runs]


def _report_gamma(counts: "Counts", gamma: float | None) -> None:
    from kgstore.knowledge.sources import linked

    edges = linked(counts, gamma)
    used = counts.default_gamma() if gamma is None else gamma
    log.info("γ = %g joins %s pairs of the %s labels.", used, f"{edges.sum() // 2:,}", f"{len(edges):,}")
    if isolated := [counts.labels[at] for at in np.flatnonzero(~edges.any(axis=1))]:
        log.warning("These labels are isolated, and go only with themselves: %s.", some(isolated, 40))


def _concept_graph(view: View, labels: Sequence[str], request: Request) -> tuple[list[Meaning], Edges]:
    """Each label's concept, and all facts between Neo4j's ids."""
    concepts = Concepts(view)
    meanings = concepts.meanings(labels, request.mapping)
    concepts.require_any()
    if not request.allow_missing and any(meaning.concept is None for meaning in meanings):
        raise _unknown(concepts, meanings)
    return meanings, read_facts(view, concepts.twins)


def _unknown(concepts: Concepts, meanings: list[Meaning]) -> MissingLabelsError:
    unknown = [meaning for meaning in meanings if not meaning.concept]
    close = concepts.suggestions([meaning.term for meaning in unknown[:_SUGGESTED]])
    described = [
        f"{m} (perhaps {' or '.join(close[m.term])})" if close.get(m.term) else str(m) for m in unknown
    ]
    return MissingLabelsError(
        f"No concept for {len(unknown)} of the {len(meanings)} labels: {some(described, _SUGGESTED)}.\n"
        "Name their concepts with --map (see `kgstore labels`), or give them zero rows with --allow-missing."
    )


def _conceptnet(database: Database, labels: Sequence[str], request: Request) -> Similarity:
    """Walks on ConceptNet and the user's own facts."""
    meanings, (starts, ends, weights) = consistently(
        database, lambda view: _concept_graph(view, labels, request)
    )
    from kgstore.knowledge.sources import filled
    from kgstore.walks.reduction import adjacency
    from kgstore.walks.solve import similarities

    guessed = [meaning for meaning in meanings if meaning.concept and meaning.how not in ("same name", "map")]
    if guessed:
        log.info("Read %s.", some([f"{meaning.label} as {meaning.concept}" for meaning in guessed], 40))
    if missing := [str(meaning) for meaning in meanings if not meaning.concept]:
        log.warning(
            "No concept for %s, so their rows of S are zero. `kgstore labels` suggests some, for --map.",
            some(missing),
        )
    # Ids have gaps where the database holds other nodes.
    used = np.zeros(max(starts.max(), ends.max()) + 1, bool)
    used[starts] = used[ends] = True
    number = np.cumsum(used, dtype=np.int32) - 1
    edges = adjacency(number[starts], number[ends], weights, int(number[-1]) + 1, request.walk)
    del starts, ends, weights
    nodes = [meaning.node for meaning in meanings]
    return filled(
        "conceptnet", labels, nodes, lambda known: similarities(edges, number[known], request.walk, database)
    )
