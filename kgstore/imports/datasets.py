"""Writing a dataset's counts into the graph."""

from collections.abc import Sequence

import numpy as np

from kgstore.db.database import Database
from kgstore.db.runs import Import
from kgstore.imports.batches import in_batches
from reopt.support.arrays import Ints


def write(database: Database, labels: Sequence[str], instances: Ints, pairs: Ints, run: Import) -> None:
    """`instances` counts each label's objects, and the symmetric `pairs` those that share an image."""
    sizes = {"images": run.images, "instances": int(instances.sum()), "counts": instances.tolist()}
    (made,) = database.write("imports/dataset", name=run.name, labels=list(labels), run=run.id, **sizes)
    nodes = np.array(made["ids"])
    starts, ends = np.nonzero(np.triu(pairs))

    def write_pairs(batch: slice) -> None:
        start, end = starts[batch], ends[batch]
        rows = {"starts": nodes[start], "ends": nodes[end], "counts": pairs[start, end]}
        database.write("imports/pairs", run=run.id, **{key: column.tolist() for key, column in rows.items()})

    in_batches("Writing pairs of labels", len(starts), write_pairs)
