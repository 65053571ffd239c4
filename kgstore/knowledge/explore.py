"""Looking around the graph. Columns and rows about senses are there only once WordNet is."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from kgstore.db.runs import View
from kgstore.db.table import Table
from kgstore.knowledge import by_sense
from kgstore.knowledge.concepts import OTHER_SENSE, Concepts
from kgstore.knowledge.meaning.senses import Meaning
from kgstore.knowledge.meaning.taxonomy import Sense, Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.names import QUALIFIED, SENSE_NAME, LabelMap, forms
from kgstore.support.errors import NotFoundError
from reopt.support.errors import SettingError

log = logging.getLogger(__name__)


class Term(NamedTuple):
    """What a user's term stands for: a concept, a sense or both."""

    concept: str | None
    sense: Sense | None


def labels(view: View, vocabulary: Sequence[Label], mapping: LabelMap | None) -> Table:
    concepts = Concepts(view)
    if not view.wordnet:
        concepts.require_any()
    matches, meanings = by_sense.matches(concepts, vocabulary, mapping)
    close = concepts.suggestions([m.term for m in matches if not m.concept and m.how != OTHER_SENSE])
    rows = [
        (m.label, m.concept, m.how, "" if m.concept else " ".join(close.get(m.term, ()))) for m in matches
    ]
    columns = ("label", "concept", "how", "suggestions")
    if not view.wordnet:
        return Table(columns, rows)
    return Table(
        (*columns, "sense", "unsure", "definition"),
        [
            (*row, each.sense and each.sense.name, each.doubt, each.sense.definition if each.sense else "")
            for row, each in zip(rows, meanings, strict=True)
        ],
    )


def neighbors(view: View, text: str, limit: int) -> Table:
    (term,), columns = _terms(view, [text]), ("start", "relation", "end", "weight", "links")
    facts = view.read("lookup/neighbors", name=term.concept, limit=_checked(limit))
    if not view.wordnet:
        return Table(columns, list(map(tuple, facts)))
    rows = [(*fact, "") for fact in facts]
    if term.sense:
        rows += _words(view, text, term.sense)
        links = view.read("lookup/sense_neighbors", id=term.sense.node, run=view.wordnet.id, limit=limit)
        rows += map(tuple, links)
    return Table((*columns, "definition"), rows)


def _words(view: View, text: str, sense: Sense) -> list[tuple[Any, ...]]:
    """Rows for all words of a sense that was named, and otherwise for all senses of the word."""
    if SENSE_NAME.fullmatch(text.strip()):
        pairs = [(sense, word) for word in dict.fromkeys(sense.names)]
    else:
        word = next((form for form, _ in forms(text) if form in sense.names), sense.names[0])
        pairs = [(usage.sense, word) for usage in Taxonomy(view).usages([word]).get(word, ())]
    return [(each.name, "HAS_WORD", word, None, len(pairs), each.definition) for each, word in pairs]


def why(view: View, one: str, other: str, limit: int) -> Table:
    a, b = _terms(view, [one, other])
    ends = {"a": a.concept, "b": b.concept, "limit": _checked(limit)}
    if a == b or (a.concept and a.concept == b.concept and not (a.sense and b.sense)):
        raise SettingError(
            f"Both terms mean {a.concept or (a.sense and a.sense.name)}. "
            "Give two different ones, or try `kgstore neighbors`."
        )
    paths = []
    if a.concept and b.concept and a.concept != b.concept:
        paths = view.read("lookup/short_paths", **ends) or view.read("lookup/long_paths", **ends)
    if a.sense and b.sense:
        paths += view.read("lookup/sense_path", a=a.sense.node, b=b.sense.node)
    rows = [
        (_drawn(path["names"], path["facts"]), len(path["facts"]), path.get("strength")) for path in paths
    ]
    return Table(("path", "steps", "strength"), rows)


def _drawn(names: list[str], links: list[list[str]]) -> str:
    steps = (
        f" <-{relation}- {name}" if start == name else f" -{relation}-> {name}"
        for name, (start, relation) in zip(names[1:], links, strict=True)
    )
    return names[0] + "".join(steps)


def _checked(limit: int) -> int:
    if not 1 <= limit < 2**31:
        raise SettingError(f"--limit is {limit}. It must be from 1 to {2**31 - 1:,}.")
    return limit


def _terms(view: View, texts: Sequence[str]) -> list[Term]:
    """A word is its own concept. A sense, or a word with a qualifier, has the one that it would in S."""
    concepts = Concepts(view)
    stated = {text: found[0] for text in texts if (found := SENSE_NAME.fullmatch(text.strip()))}
    named = Taxonomy(view).named(stated.values())
    for text, name in stated.items():
        if name not in named and not concepts.named([text]):
            raise _no_sense(view, name)
    if not view.wordnet:
        return [_checked_term(concepts, text, _by_name(concepts, text), None) for text in texts]
    mapping = {text: name for text, name in stated.items() if name in named}
    matches, meanings = by_sense.matches(concepts, list(map(Label, texts)), mapping)
    terms = []
    for text, match, meaning in zip(texts, matches, meanings, strict=True):
        is_plain = not (text in mapping or QUALIFIED.fullmatch(text.strip()))
        concept = (_by_name(concepts, text) if is_plain else None) or match.concept
        terms.append(_checked_term(concepts, text, concept, meaning))
        if not concept and match.how == OTHER_SENSE:
            log.info("No facts are shown for %s, since %s.", text, OTHER_SENSE)
    return terms


def _by_name(concepts: Concepts, text: str) -> str | None:
    names = [text, *(name for name, _ in forms(text))]
    known = concepts.named(names)
    return next((name for name in names if name in known), None)


def _checked_term(concepts: Concepts, text: str, concept: str | None, meaning: Meaning | None) -> Term:
    """Raise if the graph knows nothing of it, and otherwise log how it was read."""
    sense = meaning.sense if meaning and not meaning.modifier else None
    if not (concept or sense):
        if not concepts.view.wordnet:
            concepts.require_any()
        close = concepts.suggestions([text])[text]
        if meaning and meaning.sense and not close:
            close = [meaning.sense.name]
        what = "concept or sense" if concepts.view.wordnet else "concept"
        raise NotFoundError(
            f"There is no {what} {text!r}." + (f" Perhaps {' or '.join(close)}?" if close else "")
        )
    if concept and concept not in (text, next(forms(text))[0]):
        log.info("Read %s as %s.", text, concept)
    if meaning and sense and not meaning.stated and len(meaning.chances) > 1:
        log.info("Took %s in the sense %s: %s.", text, sense.name, sense.definition)
    return Term(concept, sense)


def _no_sense(view: View, name: str) -> NotFoundError:
    cure = "`kgstore neighbors WORD` lists a word's." if view.wordnet else "Run `kgstore import wordnet`."
    return NotFoundError(f"The store has no sense {name!r}. {cure}")
