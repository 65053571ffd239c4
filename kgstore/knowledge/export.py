"""S from what a store holds, with messages about every choice made on the way."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kgstore.database import Database
from kgstore.errors import MissingLabelsError, NotFoundError
from kgstore.knowledge.concepts import Concepts, Meaning
from kgstore.knowledge.facts import Edges, read_facts
from kgstore.knowledge.names import LabelMap, mapper, some
from kgstore.runs import View, consistently
from kgstore.walks.settings import Walk
from reopt.similarity import Similarity

if TYPE_CHECKING:
    from kgstore.knowledge.counts import Counts

log = logging.getLogger(__name__)

_SUGGESTED = 12


def dataset_counts(view: View, names: Sequence[str]) -> "list[Counts]":
    """The named datasets, or all of them in the order of their imports."""
    from kgstore.imports import datasets

    runs = [view.named(name, "dataset") for name in dict.fromkeys(names)]
    if not (runs := runs or [run for run in view.served.values() if run.kind == "dataset"]):
        raise NotFoundError(
            "The store has no dataset. Add one with `kgstore import dataset TRUTH --name NAME`; "
            "for --source conceptnet, --labels is enough."
        )
    return [datasets.read(view, run) for run in runs]


def report_gamma(counts: "Counts", gamma: float | None) -> None:
    from kgstore.knowledge.sources import linked

    edges = linked(counts, gamma)
    used = counts.default_gamma() if gamma is None else gamma
    log.info("γ = %g joins %s pairs of the %s labels.", used, f"{edges.sum() // 2:,}", f"{len(edges):,}")
    if isolated := [counts.labels[at] for at in np.flatnonzero(~edges.any(axis=1))]:
        log.warning("These labels are isolated, and go only with themselves: %s.", some(isolated, 40))


def _concept_graph(
    view: View, labels: Sequence[str], mapping: LabelMap | None, allow_missing: bool
) -> tuple[list[Meaning], Edges]:
    """Each label's concept, and all facts between Neo4j's ids."""
    concepts = Concepts(view)
    meanings = concepts.meanings(labels, mapping)
    concepts.require_any()
    if not allow_missing and any(meaning.concept is None for meaning in meanings):
        raise _unknown(concepts, meanings, mapping)
    return meanings, read_facts(view, concepts.twins)


def _unknown(concepts: Concepts, meanings: list[Meaning], mapping: LabelMap | None) -> MissingLabelsError:
    mapped = mapper(mapping)
    terms = {
        meaning.label: mapped(meaning.label) or meaning.label for meaning in meanings if not meaning.concept
    }
    close = concepts.suggestions(list(terms.values())[:_SUGGESTED])
    described = [
        label
        + (f" → {term}" if term != label else "")
        + (f" (perhaps {' or '.join(close[term])})" if close.get(term) else "")
        for label, term in terms.items()
    ]
    return MissingLabelsError(
        f"No concept for {len(terms)} of the {len(meanings)} labels: {some(described, _SUGGESTED)}.\n"
        "Name their concepts with --map (see `kgstore labels`), or give them zero rows with --allow-missing."
    )


def conceptnet(
    database: Database, labels: Sequence[str], mapping: LabelMap | None, allow_missing: bool, walk: Walk
) -> Similarity:
    """Walks on ConceptNet and the user's own facts."""
    meanings, (starts, ends, weights) = consistently(
        database, lambda view: _concept_graph(view, labels, mapping, allow_missing)
    )
    from kgstore.knowledge.sources import filled
    from kgstore.walks.reduction import adjacency
    from kgstore.walks.solve import similarities

    guessed = [meaning for meaning in meanings if meaning.concept and meaning.how not in ("same name", "map")]
    if guessed:
        log.info("Read %s.", some([f"{meaning.label} as {meaning.concept}" for meaning in guessed], 40))
    if missing := [meaning.label for meaning in meanings if not meaning.concept]:
        log.warning(
            "No concept for %s, so their rows of S are zero. `kgstore labels` suggests some, for --map.",
            some(missing),
        )
    # Ids have gaps where the database holds other nodes.
    used = np.zeros(max(starts.max(), ends.max()) + 1, bool)
    used[starts] = used[ends] = True
    number = np.cumsum(used, dtype=np.int32) - 1
    edges = adjacency(number[starts], number[ends], weights, int(number[-1]) + 1, walk)
    del starts, ends, weights
    nodes = [meaning.node for meaning in meanings]
    return filled(
        "conceptnet", labels, nodes, lambda known: similarities(edges, number[known], walk, database)
    )
