"""What the store says to each call, as JSON. These run in the workers."""

import msgspec

from kgstore.service.messages import LabelList, PromptsCall, SCall, TranslateCall
from kgstore.store import Store
from kgstore.walks.settings import Walk
from reopt.data.builtin_labels import BUILTIN
from reopt.data.labels import Labels
from reopt.data.similarity import Similarity
from reopt.data.translation import Translation
from reopt.io.tables.translation import COLUMNS


def s(store: Store, call: SCall) -> bytes:
    found = store.export_s(
        call.source,
        call.labels and _labels(call.labels),
        datasets=call.datasets,
        mapping=call.mapping,
        allow_missing=call.allow_missing,
        gamma=call.gamma,
        walk=Walk(call.restart, call.directed, not call.unweighted, call.engine),
    )
    return _matrix(found)


def saved_s(store: Store, name: str) -> bytes:
    return _matrix(store.saved_s(name))


def translate(store: Store, call: TranslateCall) -> bytes:
    return _map(store.translate(_labels(call.source), _labels(call.target), call.mapping))


def prompts(store: Store, call: PromptsCall) -> bytes:
    return _map(store.prompts(_labels(call.labels), call.limit, call.mapping))


def neighbors(store: Store, term: str, limit: int) -> bytes:
    return store.neighbors(term, limit).to_json().encode()


def why(store: Store, one: str, other: str, limit: int) -> bytes:
    return store.why(one, other, limit).to_json().encode()


def _labels(given: LabelList) -> Labels | list[str]:
    """Never text, which a store would take for the path of a file."""
    return BUILTIN[given] if isinstance(given, str) else given


def _matrix(found: Similarity) -> bytes:
    return msgspec.json.encode({"labels": found.labels, "values": found.values.tolist()})


def _map(found: Translation) -> bytes:
    return msgspec.json.encode([dict(zip(COLUMNS, entry, strict=True)) for entry in found.entries])
