"""S from what a store holds: computed, or read from a saved S that is still true."""

import logging

import numpy as np

from kgstore.db import saved
from kgstore.db.database import Database
from kgstore.knowledge import questions, sources
from kgstore.knowledge.request import Request
from kgstore.support.errors import ForeignDataError, NotFoundError, StaleError
from reopt.data.similarity import Similarity

log = logging.getLogger(__name__)


def similarity(database: Database, request: Request, save: str | None) -> Similarity:
    """The answer to a request, which is kept under the name `save` if there is one."""
    if request.source != "frequency" and request.walk.engine == "gds":
        database.require_gds()
    question = questions.put(database, request)
    if save:
        saved.check_size(len(question.labels))
    if not ((earlier := saved.origins(database)) or save):
        return question.answer(database)
    origin = saved.Origin(request.to_json(), question.fingerprint, question.places)
    name, s = _recalled(database, question, origin, earlier) or (None, question.answer(database))
    if save and (name, earlier.get(save)) != (save, origin):
        saved.write(database, save, saved.Saved(s, origin), question.concepts)
    return s


def _recalled(
    database: Database, question: questions.Question, origin: saved.Origin, earlier: dict[str, saved.Origin]
) -> tuple[str, Similarity] | None:
    """The answer from a saved S that has it, with the name of that."""

    def has_answer(other: saved.Origin) -> bool:
        return other.fingerprint == origin.fingerprint and {*origin.places} <= {-1, *other.places}

    for name in (name for name, other in earlier.items() if has_answer(other)):
        if not (found := saved.read(database, name)):
            log.warning("The saved S %r has been edited, so it is not used.", name)
        elif has_answer(found.origin):
            log.info("Read from the saved S %r: nothing that it was computed from has changed.", name)
            return name, _selected(found, question)
    for name, other in earlier.items():
        if other.request == origin.request and not has_answer(other):
            log.info("The graph has changed since the S %r was saved, so S is computed anew.", name)
    return None


def _selected(found: saved.Saved, question: questions.Question) -> Similarity:
    row = {place: at for at, place in enumerate(found.origin.places) if place >= 0}
    rows = [row.get(place, -1) for place in question.places]
    return sources.filled(found.s.name, question.labels, rows, lambda at: found.s.values[np.ix_(at, at)])


def still_true(database: Database, name: str) -> Similarity:
    """A saved S, if its export would give the same today."""
    cure = "Export it again with `kgstore export-s --save`."
    if not (found := saved.read(database, name)):
        if name not in (known := saved.origins(database)):
            raise saved.unknown(name, sorted(known))
        raise StaleError(f"The saved S {name!r} has been edited. {cure}")
    stale = f"The saved S {name!r} is stale"
    try:
        question = questions.put(database, Request.from_json(found.origin.request), quiet=True)
    except (NotFoundError, ForeignDataError) as error:
        raise StaleError(
            f"{stale}, and cannot be exported again as it was. {error.for_command_line}"
        ) from None
    if question.fingerprint != found.origin.fingerprint:
        changed = "facts" if found.s.name == "conceptnet" else "datasets' counts"
        raise StaleError(f"{stale}: the {changed} have changed since. {cure}")
    if (tuple(question.labels), question.places) != (found.s.labels, found.origin.places):
        raise StaleError(f"{stale}: its labels, or what they mean, have changed since. {cure}")
    return found.s
