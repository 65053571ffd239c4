"""`run`: gather the knowledge, then fit."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from typing import Any

from kgstore.knowledge.counts import Counts
from kgstore.knowledge.names import LabelMap
from kgstore.knowledge.sources import frequency, hybrid_graph
from kgstore.store import Store, connect, hybrid
from kgstore.support.errors import NoConceptsError
from kgstore.walks.settings import Engine, Walk
from reopt.data.labels import Labels
from reopt.data.similarity import Similarity
from reopt.data.translation import Translation
from reopt.data.truth import Truth
from reopt.fitting.fit import fit_prepared
from reopt.fitting.knowledge import Count, Knowledge
from reopt.fitting.preparation import prepare
from reopt.fitting.result import FitResult
from reopt.fitting.settings import Settings
from reopt.metrics import GivenGroups
from reopt.model.inputs import AnyDetections
from reopt.support.wording import some

log = logging.getLogger(__name__)

SAVED_AS = "reopt-run"
"""The name of the last run's S in a managed store, which spares the next run its walk."""


def run(
    truth: Truth,
    detections: AnyDetections,
    background: Truth | Sequence[Truth] = (),
    *,
    s: Similarity | Sequence[Similarity] = (),
    store: Store | None = None,
    mapping: LabelMap | None = None,
    engine: Engine = "gds",
    translate: Translation | None = None,
    groups: GivenGroups = None,
    ignore_unknown: bool = False,
    **options: Any,
) -> FitResult:
    """Get S from the store's concepts and from `background`, fit, and find out where the gain comes from.

    Without a background, frequency and hybrid S come from each fold's training images. The store's datasets
    are neither used nor changed. `s` takes the place of the store's S, and of any other by the same name.
    The other arguments are those of `reopt.fit`.
    """
    prepared = prepare(truth, detections, Settings(**options), translate, groups, ignore_unknown)
    labels, given = prepared.rows.labels, [s] if isinstance(s, Similarity) else list(s)
    datasets = (background,) if isinstance(background, Truth) else tuple(background)
    whole = Counts.joined([Counts.of(each) for each in datasets or (truth,)], mapping)
    if missing := whole.missing(labels.names, mapping):
        log.warning(
            "The background lacks %d of the labels, so their rows of S are zero: %s. Join them with --map, "
            "or add a --background that has them.",
            len(missing),
            some(missing),
        )
    counted = _counted(labels, mapping)
    for each in given:
        counted.pop(each.name, None)
    if not given:
        with ExitStack() as stack:
            given = _concepts(store or stack.enter_context(connect()), labels, mapping, engine)
    own = list(counted.values())
    knowledge = Knowledge(prepared.truth, labels, [*own[:1], *given, *own[1:]], datasets)
    result = fit_prepared(prepared, knowledge, analyse=True)
    return replace(
        result, graph=hybrid_graph(whole, labels.names, mapping=mapping) if "hybrid" in counted else None
    )


def _counted(labels: Labels, mapping: LabelMap | None) -> dict[str, Count]:
    """The two sources that need only counts. A graph of labels is small, so it is solved without a server."""
    shared: dict[str, Any] = {"labels": labels.names, "mapping": mapping, "allow_missing": True}

    @lru_cache(1)
    def counts(datasets: tuple[Truth, ...]) -> Counts:
        return Counts.joined([Counts.of(each) for each in datasets], mapping, quiet=True)

    return {
        "frequency": lambda datasets: frequency(counts(datasets), **shared),
        "hybrid": lambda datasets: hybrid(None, counts(datasets), walk=Walk(engine="block"), **shared),
    }


def _concepts(store: Store, labels: Labels, mapping: LabelMap | None, engine: Engine) -> list[Similarity]:
    """ConceptNet's S, or nothing where the store cannot give one."""
    if not labels.named:
        log.warning("Going on without ConceptNet: the classes are numbers. Name them with --labels.")
        return []
    if store.is_new:
        log.info("Going on without ConceptNet. To add it, run `kgstore import conceptnet` once.")
        return []
    save = SAVED_AS if store.server else None  # A server of the user's own is only read.
    try:
        s = store.export_s(
            "conceptnet",
            labels.names,
            mapping=mapping,
            allow_missing=True,
            walk=Walk(engine=engine),
            save=save,
        )
    except NoConceptsError as error:
        log.warning("Going on without ConceptNet. %s", error)
        return []
    return [s] if s.values.any() else []
