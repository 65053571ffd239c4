"""`run`: gather the knowledge, then fit."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Literal

from kgstore.knowledge.counts import Counts
from kgstore.knowledge.names import LabelMap
from kgstore.knowledge.sources import frequency, hybrid_graph
from kgstore.pipeline.background import Background
from kgstore.store import Store, connect, hybrid
from kgstore.support.errors import NoConceptsError
from kgstore.walks.settings import Walk
from reopt.data.detections import Detections
from reopt.data.labels import Labels
from reopt.data.similarity import Similarity
from reopt.data.truth import Truth
from reopt.fitting.fit import fit
from reopt.fitting.given import as_knowledge
from reopt.fitting.preparation import model_labels
from reopt.fitting.result import FitResult
from reopt.fitting.settings import Settings
from reopt.support.arrays import Bools
from reopt.support.wording import some

log = logging.getLogger(__name__)

_LONG_WALK_SECONDS = 30


def run(
    truth: Truth,
    detections: Detections,
    background: Truth | Sequence[Truth] = (),
    *,
    s: Similarity | Sequence[Similarity] = (),
    store: Store | None = None,
    mapping: LabelMap | None = None,
    engine: Literal["gds", "block"] = "gds",
    ignore_unknown: bool = False,
    **options: Any,
) -> FitResult:
    """Get S from the store's concepts and from `background`, fit, and find out where the gain comes from.

    Without a background, frequency and hybrid S come from each fold's training images. The store's datasets
    are neither used nor changed. `s` takes the place of the store: those matrices are used, and any that a
    background adds. `options` are those of `reopt.fit`.
    """
    Settings(**options)  # A mistake should show before the walks, not after them.
    labels = model_labels(truth, detections, ignore_unknown)
    s = [s] if isinstance(s, Similarity) else s
    datasets = [background] if isinstance(background, Truth) else list(background)
    wanted = [name for name in ("frequency", "hybrid") if name not in {each.name for each in s}]
    counted = Background(truth, datasets, mapping) if wanted and (datasets or not s) else None
    if counted and (missing := counted.whole.missing(labels.names, mapping)):
        log.warning(
            "The background lacks %d of the labels, so their rows of S are zero: %s. Join them with --map, "
            "or add a --background that has them.",
            len(missing),
            some(missing),
        )

    def from_counts(counts: Counts, store: Store | None) -> list[Similarity]:
        shared: dict[str, Any] = {"labels": labels.names, "mapping": mapping, "allow_missing": True}
        walk = Walk(engine=engine if store else "block")
        return [
            frequency(counts, **shared) if name == "frequency" else hybrid(store, counts, walk=walk, **shared)
            for name in wanted
        ]

    with ExitStack() as stack:
        store = None if s else store or stack.enter_context(connect())
        given = as_knowledge(_concepts(store, labels, mapping, engine) if store else s, truth)
        whole = from_counts(counted.whole, store) if counted else []

    def knowledge(training: Bools) -> list[Similarity]:
        own = whole
        if counted and (counts := counted.counts(training)) is not counted.whole:
            # The folds' own label graphs are solved directly: there are 25, and they are never kept.
            own = from_counts(counts, None)
        return [*own[:1], *given(training), *own[1:]]

    result = fit(truth, detections, knowledge, ignore_unknown=ignore_unknown, analyse=True, **options)
    graph = hybrid_graph(counted.whole, labels.names, mapping=mapping) if counted else None
    return replace(result, graph=graph)


def _concepts(
    store: Store, labels: Labels, mapping: LabelMap | None, engine: Literal["gds", "block"]
) -> list[Similarity]:
    """ConceptNet's S, or nothing where the store cannot give one."""
    if not labels.named:
        log.warning("Going on without ConceptNet: the classes are numbers. Name them with --labels.")
        return []
    store.database  # noqa: B018  Starting the server is no part of the walk's time.
    started = time.monotonic()
    try:
        s = store.export_s(
            "conceptnet", labels.names, mapping=mapping, allow_missing=True, walk=Walk(engine=engine)
        )
    except NoConceptsError as error:
        log.warning("Going on without ConceptNet. %s", error)
        return []
    if time.monotonic() - started > _LONG_WALK_SECONDS:
        log.info("To spare this walk next time, give --s with s/conceptnet.csv from this run's results.")
    return [s] if s.values.any() else []
