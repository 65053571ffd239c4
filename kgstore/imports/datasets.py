"""A dataset's counts, into the graph and out again."""

import numpy as np

from kgstore.database import Database
from kgstore.imports.batches import in_batches
from kgstore.knowledge.counts import Counts
from kgstore.runs import Import, View
from kgstore.support.errors import ForeignDataError


def write(database: Database, counts: Counts, run: str) -> None:
    sizes = {"images": counts.images, "instances": counts.total, "counts": counts.instances.tolist()}
    (made,) = database.write(
        "imports/dataset", name=counts.name, labels=list(counts.labels), run=run, **sizes
    )
    nodes = np.array(made["ids"])
    starts, ends = np.nonzero(np.triu(counts.pairs))

    def write_pairs(batch: slice) -> None:
        start, end = starts[batch], ends[batch]
        rows = {"starts": nodes[start], "ends": nodes[end], "counts": counts.pairs[start, end]}
        database.write("imports/pairs", run=run, **{key: column.tolist() for key, column in rows.items()})

    in_batches("Writing pairs of labels", len(starts), write_pairs)


def read(view: View, run: Import) -> Counts:
    """The counts as the graph has them now, with any edits made in Cypher."""
    try:
        (found,) = view.read("export/dataset", run=run.id)
        starts, ends = (np.searchsorted(found["positions"], found[side]) for side in ("starts", "ends"))
        pairs = np.zeros((len(found["labels"]),) * 2, np.int64)
        np.add.at(pairs, (starts, ends), np.array(found["counts"], np.int64))
        pairs += pairs.T - np.diag(np.diag(pairs))
        instances = np.array(found["instances"], np.int64)
        return Counts(
            tuple(found["labels"]), instances, pairs, int(found["total"]), int(found["images"]), run.name
        )
    except (TypeError, ValueError):
        raise ForeignDataError(
            f"The dataset {run.name!r} has no labels, or a count that is no number. Import it again."
        ) from None
