"""Writing WordNet's senses into the graph. Their words are concepts, which they share with the facts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from kgstore.db.database import Database
from kgstore.db.runs import Import
from kgstore.imports.batches import in_batches
from kgstore.imports.facts import check_written, write_concepts
from kgstore.imports.wordnet.definitions import defined_as, mentions
from kgstore.imports.wordnet.files import Nouns
from reopt.data.names import normalise


@dataclass(frozen=True, eq=False)
class Senses:
    """WordNet's nouns as the graph holds them."""

    rows: list[list[Any]]
    """Each sense's name, category, definition and words."""
    concepts: list[str]
    words: list[list[int]]
    """The positions of a sense and of a concept, and the properties of the link between them."""
    links: dict[str, list[tuple[int, int]]]
    licence: str

    @classmethod
    def of(cls, nouns: Nouns) -> "Senses":
        senses, links = nouns.senses, defaultdict(list)
        for at, sense in enumerate(senses):
            for relation, end in sense.links:
                links[relation].append((at, end))
        links["DEFINED_AS"] = list(defined_as(senses))
        names = [[normalise(word) for word in sense.words] for sense in senses]
        kinds = defaultdict(list)
        for kind, parent in links["KIND_OF"]:
            kinds[parent].append("".join(f"{name} " for name in names[kind]))
        concepts: dict[str, int] = {}
        words, mentioned = [], mentions(senses)
        for at, sense in enumerate(senses):
            for name in dict.fromkeys(names[at]):
                place = names[at].index(name)
                counts = [
                    sense.ranks[place],
                    sense.uses[place],
                    mentioned[name] + mentioned[f"{name}s"],
                    sum(f"{name} " in kind for kind in kinds.get(at, ())),
                ]
                words.append([at, concepts.setdefault(name, len(concepts)), *counts])
        rows = [[sense.name, sense.category, sense.definition, sense.words] for sense in senses]
        return cls(rows, list(concepts), words, dict(links), nouns.licence)

    @property
    def link_count(self) -> int:
        """Of the links between senses."""
        return sum(map(len, self.links.values()))


def write(database: Database, senses: Senses, run: Import) -> None:
    """Write them under a run that is loading."""
    database.write("imports/licence", run=run.id, licence=senses.licence)
    concepts = write_concepts(database, pa.array(senses.concepts), run)
    made = in_batches(
        "Writing senses",
        len(senses.rows),
        lambda batch: database.write("imports/senses", rows=senses.rows[batch], run=run.id)[0]["ids"],
    )
    nodes = np.concatenate(made).astype(np.int64)
    check_written(len(nodes), len(senses.rows))

    def write_links(statement: str, relation: str, links: list[Any], ends: Any) -> None:
        rows = np.array(links, np.int64)
        rows[:, 0], rows[:, 1] = nodes[rows[:, 0]], ends[rows[:, 1]]

        def write_batch(batch: slice) -> None:
            (done,) = database.write(statement, relation, rows=rows[batch].tolist(), run=run.id)
            check_written(done["written"], len(rows[batch]))

        in_batches(f"Writing {relation}", len(rows), write_batch)

    write_links("imports/words", "HAS_WORD", senses.words, concepts)
    for relation, links in senses.links.items():
        if links:
            write_links("imports/sense_links", relation, links, nodes)


def are_stored(database: Database, senses: Senses, run: Import) -> bool:
    """Whether that run holds exactly these senses. Reading them is far quicker than replacing them."""
    if (run.nodes, run.edges) != (len(senses.rows), senses.link_count):
        return False
    (stored,) = database.read("imports/stored_senses", run=run.id)
    names = [row[0] for row in senses.rows]
    links = [(names[at], "HAS_WORD", senses.concepts[word], *counts) for at, word, *counts in senses.words]
    links += [(names[at], relation, names[end]) for relation, its in senses.links.items() for at, end in its]
    return Counter(map(repr, stored["rows"])) == Counter(map(repr, senses.rows)) and Counter(
        links
    ) == Counter(map(tuple, stored["links"]))
