"""S from what a store holds, with messages about every choice made on the way."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from kgstore.db.database import Database
from kgstore.db.runs import View, consistently
from kgstore.knowledge import sources
from kgstore.knowledge.concepts import ConceptMatch, Concepts
from kgstore.knowledge.counts import Counts
from kgstore.knowledge.edges import Edges, read_edges
from kgstore.knowledge.names import LabelMap
from kgstore.support.errors import MissingLabelsError, NotFoundError
from kgstore.walks.reduction import adjacency
from kgstore.walks.settings import Walk
from kgstore.walks.solve import similarities
from reopt.data.similarity import Similarity
from reopt.support.errors import SettingError
from reopt.support.wording import counted, some

log = logging.getLogger(__name__)

_SUGGESTED = 12


SourceName = Literal["conceptnet", "frequency", "hybrid"]


@dataclass(frozen=True)
class ExportOptions:
    """The arguments of `Store.export_s`, read and checked."""

    source: SourceName
    labels: Sequence[str] | None
    datasets: Sequence[str]
    mapping: LabelMap | None
    allow_missing: bool
    gamma: float | None
    walk: Walk

    def __post_init__(self) -> None:
        if self.source not in get_args(SourceName):
            raise SettingError(
                f"There is no source {self.source!r}. Choose {', '.join(get_args(SourceName))}."
            )
        if self.gamma is not None and self.source != "hybrid":
            raise SettingError("--gamma goes only with --source hybrid.")
        if self.walk.directed and self.source != "conceptnet":
            raise SettingError("--directed goes only with --source conceptnet: counts have no direction.")


def similarity(database: Database, options: ExportOptions) -> Similarity:
    labels, mapping = options.labels, options.mapping
    if options.source != "frequency" and options.walk.engine == "gds":
        database.require_gds()
    if options.source == "conceptnet" and labels is not None and not options.datasets:
        return _conceptnet(database, labels, options)
    counts = Counts.joined(
        consistently(database, lambda view: _dataset_counts(view, options.datasets)), mapping
    )
    if options.source == "conceptnet":
        return _conceptnet(database, labels or counts.labels, options)
    if options.allow_missing and (missing := counts.missing(labels or (), mapping)):
        log.warning("Not in %s, so their rows of S are zero: %s.", counts.name, some(missing))
    if options.source == "frequency":
        return sources.frequency(counts, labels, mapping=mapping, allow_missing=options.allow_missing)
    _report_gamma(counts, options.gamma)
    return sources.hybrid(
        counts,
        labels,
        options.gamma,
        options.walk,
        database,
        mapping=mapping,
        allow_missing=options.allow_missing,
    )


def _dataset_counts(view: View, names: Sequence[str]) -> list[Counts]:
    """The named datasets, or all of them in the order of their imports."""
    runs = [view.named(name, "dataset") for name in dict.fromkeys(names)]
    if not (runs := runs or [run for run in view.served.values() if run.kind == "dataset"]):
        raise NotFoundError(
            "The store has no dataset. Add one with `kgstore import dataset TRUTH --name NAME`; "
            "for --source conceptnet, --labels is enough."
        )
    return [Counts.stored(view, run) for run in runs]


def _report_gamma(counts: Counts, gamma: float | None) -> None:
    edges = sources.linked(counts, gamma)
    used = counts.default_gamma() if gamma is None else gamma
    log.info("γ = %g joins %s of %s.", used, counted(edges.sum() // 2, "pair"), counted(len(edges), "label"))
    if isolated := [counts.labels[at] for at in np.flatnonzero(~edges.any(axis=1))]:
        log.warning("These labels are isolated, and go only with themselves: %s.", some(isolated, 40))


def _concept_graph(
    view: View, labels: Sequence[str], options: ExportOptions
) -> tuple[list[ConceptMatch], Edges]:
    """Each label's concept, and all facts between Neo4j's ids."""
    concepts = Concepts(view)
    matches = concepts.matches(labels, options.mapping)
    concepts.require_any()
    if not options.allow_missing and any(match.concept is None for match in matches):
        raise _unknown(concepts, matches)
    return matches, read_edges(view, concepts.aliases)


def _unknown(concepts: Concepts, matches: list[ConceptMatch]) -> MissingLabelsError:
    unknown = [match for match in matches if not match.concept]
    close = concepts.suggestions([match.term for match in unknown[:_SUGGESTED]])
    described = [
        f"{m} (perhaps {' or '.join(close[m.term])})" if close.get(m.term) else str(m) for m in unknown
    ]
    return MissingLabelsError(
        f"No concept for {len(unknown)} of {counted(len(matches), 'label')}: {some(described, _SUGGESTED)}.\n"
        "Name their concepts with --map (see `kgstore labels`), or give them zero rows with --allow-missing."
    )


def _conceptnet(database: Database, labels: Sequence[str], options: ExportOptions) -> Similarity:
    """Walks on ConceptNet and the user's own facts."""
    matches, (starts, ends, weights) = consistently(
        database, lambda view: _concept_graph(view, labels, options)
    )
    guessed = [match for match in matches if match.concept and match.how not in ("same name", "map")]
    if guessed:
        log.info("Read %s.", some([f"{match.label} as {match.concept}" for match in guessed], 40))
    if missing := [str(match) for match in matches if not match.concept]:
        log.warning(
            "These labels have no concept, so S is zero: %s. `kgstore labels` suggests some, for --map.",
            some(missing),
        )
    # Ids have gaps where the database holds other nodes.
    used = np.zeros(max(starts.max(), ends.max()) + 1, bool)
    used[starts] = used[ends] = True
    number = np.cumsum(used, dtype=np.int32) - 1
    edges = adjacency(number[starts], number[ends], weights, int(number[-1]) + 1, options.walk)
    del starts, ends, weights
    nodes = [match.node for match in matches]
    return sources.filled(
        "conceptnet", labels, nodes, lambda known: similarities(edges, number[known], options.walk, database)
    )
