"""A detector's output."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from reopt.data.boxes import Boxes
from reopt.data.columns import as_column, frozen, refuse_outside, refuse_unusable
from reopt.support.arrays import Bools, Floats, Ints

_MOST_RECORDS = 2**31


class Source(Protocol):
    """The file that detections were read from. Only readers and writers know more of it than this."""

    def where(self, row: int) -> str:
        """How a message points at a record, such as `line 7`."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Detections(Boxes):
    """Scored boxes for any number of images, as read-only parallel arrays. `d[d.score > 0.5]` selects."""

    score: Floats
    """float64."""
    row: Ints
    """int64 position of each row's record in the input. A box that gained a second label repeats it."""
    probabilities: Floats | None = None
    """float32 rows × labels, where the detector gives them."""
    source: Source | None = None

    COLUMNS: ClassVar[dict[str, type]] = Boxes.COLUMNS | {
        "score": np.float64,
        "row": np.int64,
        "probabilities": np.float32,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_unusable(self.score, "score", self.origin)
        refuse_outside(self.row, _MOST_RECORDS, "row", self.origin)
        if self.probabilities is not None:
            refuse_unusable(self.probabilities, "probability", self.origin)

    def with_scores(self, score: Floats) -> "Detections":
        """The same rows with these scores, and so without probabilities. Only the scores are checked anew."""
        score = as_column(score, np.float64, self.score.shape, "score", self.origin)
        refuse_unusable(score, "score", self.origin)
        changed = object.__new__(Detections)
        vars(changed).update(vars(self), score=score, probabilities=None)
        return changed

    def where(self, position: int) -> str:
        """How a message points at the record behind this row."""
        row = int(self.row[position])
        return self.source.where(row) if self.source else f"row {row}"


def concatenated(parts: Sequence[Detections]) -> Detections:
    """The rows of detections that share images and labels. Within an image, earlier parts come first."""
    first = parts[0]
    columns: dict[str, Any] = {
        name: frozen(np.concatenate([getattr(part, name) for part in parts]))
        for name in ("image", *first.COLUMNS)
        if all(getattr(part, name) is not None for part in parts)
    }
    extra = {
        name: np.concatenate([part.extra[name] for part in parts])
        for name in first.extra
        if all(name in part.extra for part in parts)
    }
    shared = {name: getattr(first, name) for name in ("images", "labels", "origin", "source")}
    return Detections.grouped(**columns, **shared, extra=extra)


def repeats(row: Ints) -> Bools:
    """Which rows stand for a record that an earlier row stands for.

    >>> repeats(np.array([4, 0, 4])).tolist()
    [False, False, True]
    """
    first = np.empty(row.max(initial=-1) + 1, np.int64)
    first[row[::-1]] = np.arange(len(row))[::-1]
    return first[row] != np.arange(len(row))
