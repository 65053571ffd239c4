"""Facts on their way into the graph, and writing them over Bolt."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgstore.db.database import Database
from kgstore.db.runs import Import
from kgstore.imports.batches import in_batches
from kgstore.support.errors import ServerError
from reopt.support.arrays import Floats, Ints, offsets_of
from reopt.support.errors import InputError
from reopt.support.files import AnyPath
from reopt.support.limits import refuse_over

# Neo4j indexes about 8,000 bytes, and never frees the name of a relationship type.
MAX_NAME_BYTES = 1000
MAX_RELATIONS = 1000
COLUMNS = pa.schema(
    {"start": pa.string(), "relation": pa.string(), "end": pa.string(), "weight": pa.float64()}
)


@dataclass(frozen=True, eq=False)
class Facts:
    """Facts as columns: `starts` and `ends` are positions in `concepts`, and `relation_of` in `relations`."""

    concepts: pa.StringArray
    relations: pa.StringArray
    starts: Ints
    ends: Ints
    relation_of: Ints
    weights: Floats

    @classmethod
    def kept_of(cls, rows: pa.Table, origin: AnyPath) -> "Facts":
        """Those rows of `COLUMNS` that are no loop, and of a weight above 0."""
        rows = rows.filter(pc.and_not(pc.greater(rows["weight"], 0), pc.equal(rows["start"], rows["end"])))
        terms = pa.chunked_array(rows["start"].chunks + rows["end"].chunks, pa.string())
        concepts, relations = (
            column.combine_chunks().dictionary_encode() for column in (terms, rows["relation"])
        )
        cure = "Check that the columns are in the right order."
        refuse_over(MAX_RELATIONS, len(relations.dictionary), "different relations", origin, cure)
        for names in (concepts.dictionary, relations.dictionary):
            lengths = pc.binary_length(names).to_numpy()
            refuse_over(MAX_NAME_BYTES, lengths.max(initial=0), "bytes in a name", origin, cure)
            if not lengths.all():
                raise InputError(origin, f"has an empty term or relation. {cure}")
        starts, ends = np.split(concepts.indices.to_numpy(), 2)
        relation_of, weights = relations.indices.to_numpy(), rows["weight"].to_numpy()
        return cls(concepts.dictionary, relations.dictionary, starts, ends, relation_of, weights)

    def __len__(self) -> int:
        return len(self.weights)


def write_concepts(database: Database, names: pa.StringArray, run: Import) -> Ints:
    """Neo4j's ids of these concepts, which are made where they are not there yet."""
    nodes = np.empty(len(names), np.int64)
    # In order of name, a batch touches few pages of the index.
    by_name = pc.sort_indices(names).to_numpy()

    def write_batch(batch: slice) -> None:
        (made,) = database.write("imports/concepts", names=names.take(by_name[batch]).to_pylist(), run=run.id)
        nodes[by_name[batch][made["positions"]]] = made["ids"]

    in_batches("Writing concepts", len(nodes), write_batch)
    return nodes


def check_written(written: int, sent: int) -> None:
    """Raise if a statement found less to write to than it was sent."""
    if written != sent:
        raise ServerError("Someone deleted a part of this import, so it is not in use. Run it again.")


def write(database: Database, facts: Facts, run: Import) -> None:
    nodes, relations = write_concepts(database, facts.concepts, run), facts.relations.to_pylist()

    def write_facts(batch: slice) -> None:
        for relation in np.unique(facts.relation_of[order[batch]]):
            rows = order[batch][facts.relation_of[order[batch]] == relation]
            starts, ends = nodes[facts.starts[rows]].tolist(), nodes[facts.ends[rows]].tolist()
            columns = {"starts": starts, "ends": ends, "weights": facts.weights[rows].tolist()}
            (done,) = database.write("imports/facts", relations[relation], run=run.id, **columns)
            check_written(done["written"], len(rows))

    # A statement writes one relation. In order of start, it touches few pages.
    order = np.lexsort((nodes[facts.starts], facts.relation_of))
    in_batches("Writing facts", len(facts), write_facts)


def are_stored(database: Database, facts: Facts, run: Import) -> bool:
    """Whether that run holds exactly these facts. Reading them is far quicker than replacing them."""
    if (run.nodes, run.edges) != (len(facts.concepts), len(facts)):
        return False
    offsets, by_start = offsets_of(facts.starts, run.nodes), np.argsort(facts.starts, kind="stable")

    def same(batch: slice) -> bool:
        rows = by_start[offsets[batch.start] : offsets[batch.stop]]
        (stored,) = database.read("imports/stored_facts", names=facts.concepts[batch].to_pylist(), run=run.id)
        names = (
            facts.concepts.take(facts.starts[rows]),
            facts.relations.take(facts.relation_of[rows]),
            facts.concepts.take(facts.ends[rows]),
        )
        given = [*(column.to_pylist() for column in names), facts.weights[rows].tolist()]
        return Counter(zip(*given, strict=True)) == Counter(zip(*stored, strict=False))

    return all(in_batches("Comparing with the earlier import", run.nodes, same))
