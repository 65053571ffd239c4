"""A request for S, put to the graph as it is now: all that decides the answer is read, and nothing walked."""

import hashlib
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgstore.db.database import Database
from kgstore.db.runs import View, consistently
from kgstore.knowledge import by_sense, sources
from kgstore.knowledge.concepts import OTHER_SENSE, ConceptMatch, Concepts
from kgstore.knowledge.counts import Counts
from kgstore.knowledge.edges import Edges, hash_of, read_edges
from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.request import Request
from kgstore.support.errors import MissingLabelsError, NotFoundError
from kgstore.walks.reduction import adjacency
from kgstore.walks.settings import Walk
from kgstore.walks.solve import similarities
from reopt.data.similarity import Similarity
from reopt.support.wording import counted, some

log = logging.getLogger(__name__)

_SUGGESTED = 12


@dataclass(frozen=True, eq=False)
class OfFacts:
    """Walks on ConceptNet and the user's own facts. A label's place is Neo4j's id of its concept."""

    matches: list[ConceptMatch]
    edges: Edges
    walk: Walk

    @property
    def labels(self) -> list[str]:
        return [match.label for match in self.matches]

    @property
    def places(self) -> list[int]:
        return [match.node for match in self.matches]

    @property
    def concepts(self) -> list[str | None]:
        return [match.concept for match in self.matches]

    @cached_property
    def fingerprint(self) -> str:
        """With two places, this decides their entry of S."""
        return _digest("conceptnet", _settings(self.walk), hash_of(self.edges))

    def report(self) -> None:
        """Log each guess."""
        guessed = [match for match in self.matches if match.concept and match.how not in ("same name", "map")]
        if guessed:
            log.info("Read %s.", some([f"{match.label} as {match.concept}" for match in guessed], 40))
        if missing := [str(match) for match in self.matches if not match.concept]:
            log.warning(
                "These labels have no concept, so S is zero: %s. `kgstore labels` suggests some, for --map.",
                some(missing),
            )

    def answer(self, database: Database) -> Similarity:
        starts, ends, weights = self.edges
        # Ids have gaps where the database holds other nodes.
        used = np.zeros(max(starts.max(), ends.max()) + 1, bool)
        used[starts] = used[ends] = True
        number = np.cumsum(used, dtype=np.int32) - 1
        edges = adjacency(number[starts], number[ends], weights, int(number[-1]) + 1, self.walk)
        return sources.filled(
            "conceptnet",
            self.labels,
            self.places,
            lambda known: similarities(edges, number[known], self.walk, database),
        )


@dataclass(frozen=True, eq=False)
class OfCounts:
    """The frequency or the hybrid source. A label's place is its position among the datasets' labels."""

    request: Request
    counts: Counts
    chosen: list[str] | None
    places: list[int]

    @property
    def labels(self) -> Sequence[str]:
        return self.counts.labels if self.chosen is None else self.chosen

    @property
    def concepts(self) -> list[str | None]:
        return [None] * len(self.places)

    @cached_property
    def fingerprint(self) -> str:
        """With two places, this decides their entry of S."""
        counts = self.counts
        if self.request.source == "frequency":
            return _digest("frequency", counts.total, counts.instances, counts.pairs)
        return _digest("hybrid", _settings(self.request.walk), sources.linked(counts, self.request.gamma))

    def report(self) -> None:
        """Log what is missing, and what γ does."""
        counts, gamma = self.counts, self.request.gamma
        if missing := [label for label, place in zip(self.labels, self.places, strict=True) if place < 0]:
            log.warning("Not in %s, so their rows of S are zero: %s.", counts.name, some(missing))
        if self.request.source == "frequency":
            return
        edges, used = sources.linked(counts, gamma), counts.default_gamma() if gamma is None else gamma
        pairs, labels = counted(edges.sum() // 2, "pair"), counted(len(edges), "label")
        log.info("γ = %g joins %s of %s.", used, pairs, labels)
        if isolated := [counts.labels[at] for at in np.flatnonzero(~edges.any(axis=1))]:
            log.warning("These labels are isolated, and go only with themselves: %s.", some(isolated, 40))

    def answer(self, database: Database) -> Similarity:
        gamma, walk, mapping = self.request.gamma, self.request.walk, self.request.mapping
        if self.request.source == "frequency":
            return sources.frequency(self.counts, self.chosen, mapping=mapping, allow_missing=True)
        return sources.hybrid(
            self.counts, self.chosen, gamma, walk, database, mapping=mapping, allow_missing=True
        )


Question = OfFacts | OfCounts


def put(database: Database, request: Request, quiet: bool = False) -> Question:
    """Raise if the graph cannot answer it. Unless `quiet`, every choice made on the way is logged."""
    question = _put(database, request, quiet)
    if not quiet:
        question.report()
    return question


def _put(database: Database, request: Request, quiet: bool) -> Question:
    labels = request.labels
    if request.source != "conceptnet" or labels is None or request.datasets:
        parts = consistently(database, lambda view: _dataset_counts(view, request.datasets))
        counts = Counts.joined(parts, request.mapping, quiet)
        if request.source != "conceptnet":
            names = None if labels is None else [label.name for label in labels]
            places = sources.places_of(counts, names, request.mapping, request.allow_missing)
            return OfCounts(request, counts, names, places)
        labels = labels or list(map(Label, counts.labels))
    return consistently(database, lambda view: _of_facts(view, labels, request))


def _dataset_counts(view: View, names: Sequence[str]) -> list[Counts]:
    """The named datasets, or all of them in the order of their imports."""
    runs = [view.named(name, "dataset") for name in dict.fromkeys(names)]
    if not (runs := runs or [run for run in view.served.values() if run.kind == "dataset"]):
        raise NotFoundError(
            "The store has no dataset. Add one with `kgstore import dataset TRUTH --name NAME`; "
            "for --source conceptnet, --labels is enough."
        )
    return [Counts.stored(view, run) for run in runs]


def _of_facts(view: View, labels: Sequence[Label], request: Request) -> OfFacts:
    concepts = Concepts(view)
    aliases = concepts.aliases
    concepts.require_any()
    with ThreadPoolExecutor(1) as meanwhile:
        # Choosing senses takes about as long as reading the facts. Names alone take no time.
        reading = meanwhile.submit(read_edges, view, aliases) if view.wordnet else None
        matches, _ = by_sense.matches(concepts, labels, request.mapping)
    if not request.allow_missing and any(match.concept is None for match in matches):
        raise _unknown(concepts, matches)
    return OfFacts(matches, reading.result() if reading else read_edges(view, aliases), request.walk)


def _unknown(concepts: Concepts, matches: list[ConceptMatch]) -> MissingLabelsError:
    unknown = [match for match in matches if not match.concept]
    close = concepts.suggestions([match.term for match in unknown[:_SUGGESTED] if match.how != OTHER_SENSE])
    described = [
        f"{m} (perhaps {' or '.join(close[m.term])})" if close.get(m.term) else str(m) for m in unknown
    ]
    return MissingLabelsError(
        f"No concept for {len(unknown)} of {counted(len(matches), 'label')}: {some(described, _SUGGESTED)}.\n"
        "Name their concepts with --map (see `kgstore labels`), or give them zero rows with --allow-missing."
    )


def _settings(walk: Walk) -> list[float]:
    return [float(each) for each in (walk.restart, walk.directed, walk.weighted)]


def _digest(source: str, *numbers: object) -> str:
    digest = hashlib.sha256(source.encode())
    for each in numbers:
        digest.update(np.ascontiguousarray(each).data)
    return digest.hexdigest()
