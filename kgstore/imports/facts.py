"""Facts on their way into the graph, and writing them over Bolt."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgstore.database import Database
from kgstore.errors import ServerError
from kgstore.relations import NEGATIVE
from reopt.arrays import Floats, Ints
from reopt.files import AnyPath
from reopt.limits import refuse_over
from reopt.progress import progress

# Neo4j indexes about 8,000 bytes, and never frees the name of a relationship type.
MAX_NAME_BYTES = 1000
MAX_RELATIONS = 1000
BATCH = 50_000
COLUMNS = pa.schema(
    {"relation": pa.string(), "start": pa.string(), "end": pa.string(), "weight": pa.float64()}
)


@dataclass(frozen=True, eq=False)
class Facts:
    """Edges as positions in `concepts` and `relations`."""

    concepts: pa.StringArray
    relations: pa.StringArray
    starts: Ints
    ends: Ints
    kinds: Ints
    weights: Floats

    @classmethod
    def kept_of(cls, rows: pa.Table, origin: AnyPath) -> "Facts":
        """Those rows of `COLUMNS` that are no loop, no negative relation, and of a weight above 0."""
        dropped = pc.or_(pc.is_in(rows["relation"], pa.array(NEGATIVE)), pc.equal(rows["start"], rows["end"]))
        rows = rows.filter(pc.and_not(pc.greater(rows["weight"], 0), dropped))
        terms = pa.chunked_array(rows["start"].chunks + rows["end"].chunks, pa.string())
        concepts, relations = (
            column.combine_chunks().dictionary_encode() for column in (terms, rows["relation"])
        )
        cure = "Check that the columns are in the right order."
        refuse_over(MAX_RELATIONS, len(relations.dictionary), "different relations", origin, cure)
        for names in (concepts.dictionary, relations.dictionary):
            refuse_over(
                MAX_NAME_BYTES, pc.max(pc.binary_length(names)).as_py() or 0, "bytes in a name", origin, cure
            )
        starts, ends = np.split(concepts.indices.to_numpy(), 2)
        kinds, weights = relations.indices.to_numpy(), rows["weight"].to_numpy()
        return cls(concepts.dictionary, relations.dictionary, starts, ends, kinds, weights)

    def __len__(self) -> int:
        return len(self.weights)


def write(database: Database, facts: Facts, run: str) -> None:
    nodes = np.empty(len(facts.concepts), np.int64)
    with progress("Writing to Neo4j", len(nodes) + len(facts)) as advance:
        for first in range(0, len(nodes), BATCH):
            names = facts.concepts[first : first + BATCH].to_pylist()
            (made,) = database.write("imports/concepts", names=names, run=run)
            nodes[first + np.array(made["positions"])] = made["ids"]
            advance(len(names))
        # A batch then touches few starts, and a concept's facts lie together on disk.
        order = np.argsort(nodes[facts.starts], kind="stable")
        for first in range(0, len(facts), BATCH):
            rows = order[first : first + BATCH]
            (made,) = database.write(
                "imports/facts",
                starts=nodes[facts.starts[rows]].tolist(),
                ends=nodes[facts.ends[rows]].tolist(),
                kinds=facts.kinds[rows].tolist(),
                weights=facts.weights[rows].tolist(),
                relations=facts.relations.to_pylist(),
                run=run,
            )
            if made["written"] != len(rows):
                raise ServerError(
                    "Someone deleted concepts during the import, so it is not in use. Run it again."
                )
            advance(len(rows))
