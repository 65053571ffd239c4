"""What a format's reader hands over, and what its writer gets back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from reopt.data.images import Images
from reopt.data.labels import Labels, Numbering
from reopt.data.truth import Coverage
from reopt.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Edits:
    """The rows to write, in the order of writing."""

    row: Ints
    score: Floats
    label: Ints
    labels: Labels
    rescored: Bools
    relabelled: Bools


class Records(Protocol):
    """An input's rows as they came."""

    def where(self, row: int) -> str:
        """How a message points at this row."""

    def rewritten(self, edits: Edits) -> bytes | dict[str, bytes]:
        """The file, or the folder's files by name, with new scores and labels."""

    def extras(self) -> dict[str, list[Any]]:
        """The columns that mean nothing here, to be carried into another format."""


@dataclass(frozen=True, kw_only=True)
class Parsed:
    """Boxes in their file's order, not yet checked or joined."""

    images: Images
    image: Ints
    labels: Labels
    label: Ints
    classes: Numbering
    xywh: Floats
    records: Any
    """`Records` for detections; for truth, only its `where` is needed."""
    fractions: bool = False
    """Whether `xywh` is in fractions of each image's size."""
    lists_images: bool = True
    """False if the input has no trace of an image without boxes."""
    score: Floats | None = None
    has_scores: bool = True
    """False for a JSON file or table in which no row has one. `score` is then 1."""
    coverage: Coverage | None = None
    probabilities: Floats | None = None
    flags: dict[str, Floats] = field(default_factory=dict)
    """Any of `area` (NaN where not given), `iscrowd`, `difficult` and `ignore`."""


@dataclass(frozen=True)
class Source:
    """Where detections came from: the value of `Detections.source`."""

    format: str
    path: Path
    parsed: Parsed

    def where(self, row: int) -> str:
        return str(self.parsed.records.where(row))
