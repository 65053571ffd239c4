"""Writing WordNet's senses into the graph. Their words are concepts, which they share with the facts."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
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


class Senses:
    """WordNet's nouns as the graph holds them."""

    def __init__(self, nouns: Nouns) -> None:
        self.nouns = nouns
        self._names = [[normalise(word) for word in sense.words] for sense in nouns.senses]
        self.concepts = list(dict.fromkeys(name for names in self._names for name in names))
        self.links: dict[str, list[tuple[int, int]]] = defaultdict(list)
        """For each relation, the positions of the senses at both ends."""
        for at, sense in enumerate(nouns.senses):
            for relation, end in sense.links:
                self.links[relation].append((at, end))
        self.links["DEFINED_AS"] = list(defined_as(nouns.senses))
        self.link_count = sum(map(len, self.links.values()))

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    def rows(self) -> list[tuple[dict[str, Any], dict[str, dict[str, int]]]]:
        """Each sense's properties, and for each of its concepts those of the link to it."""
        mentioned, kinds = mentions(self.nouns.senses), defaultdict(list)
        for kind, parent in self.links["KIND_OF"]:
            kinds[parent].append(" ".join([*self._names[kind], ""]))
        rows = []
        for at, (sense, names) in enumerate(zip(self.nouns.senses, self._names, strict=True)):
            words: dict[str, dict[str, int]] = {}
            for name, rank, uses in zip(names, sense.ranks, sense.uses, strict=True):
                counts = {
                    "rank": rank,
                    "uses": uses,
                    "mentions": mentioned.get(name, 0) + mentioned.get(f"{name}s", 0),
                    "compounds": sum(f"{name} " in kind for kind in kinds[at]) if at in kinds else 0,
                    "as_adjective": self.nouns.adjectives.get(name, 0),
                }
                words.setdefault(name, {key: count for key, count in counts.items() if count})
            own = {"name": sense.name, "category": sense.category, "definition": sense.definition}
            rows.append((own | {"words": sense.words}, words))
        return rows


def write(database: Database, senses: Senses, run: Import) -> None:
    """Write them under a run that is loading."""
    database.write("imports/licence", run=run.id, licence=senses.nouns.licence)
    with ThreadPoolExecutor(1) as meanwhile:
        counting = meanwhile.submit(lambda: senses.rows)
        ids = write_concepts(database, pa.array(senses.concepts), run).tolist()
    concept, rows = dict(zip(senses.concepts, ids, strict=True)), counting.result()

    def write_senses(batch: slice) -> list[int]:
        mark = {"imported_by": run.id}
        its = [
            [own | mark, [[concept[name], link | mark] for name, link in words.items()]]
            for own, words in rows[batch]
        ]
        (made,) = database.write("imports/senses", rows=its, run=run.id)
        check_written(made["words"], sum(len(words) for _, words in its))
        return list(made["ids"])

    nodes = np.concatenate(in_batches("Writing senses", len(rows), write_senses))
    for relation, links in senses.links.items():
        _write_links(database, relation, nodes[np.array(links, np.int64)].tolist(), run)


def _write_links(database: Database, relation: str, rows: list[list[int]], run: Import) -> None:
    def write_batch(batch: slice) -> None:
        (done,) = database.write("imports/sense_links", relation, rows=rows[batch], run=run.id)
        check_written(done["written"], len(rows[batch]))

    in_batches(f"Writing {relation}", len(rows), write_batch)


def are_stored(database: Database, senses: Senses, run: Import) -> bool:
    """Whether that run holds exactly these senses. Reading them is far quicker than replacing them."""
    if (run.nodes, run.edges) != (len(senses), senses.link_count):
        return False
    (stored,) = database.read("imports/stored_senses", run=run.id)
    mark, names = {"imported_by": run.id}, [sense.name for sense in senses.nouns.senses]
    links = [(names[at], relation, names[end]) for relation, its in senses.links.items() for at, end in its]
    found = {own.get("name"): (own, dict(words)) for own, words in stored["rows"]}
    return Counter(links) == Counter(map(tuple, stored["links"])) and all(
        found.get(own["name"]) == (own | mark, {name: link | mark for name, link in words.items()})
        for own, words in senses.rows
    )
