"""What a format's reader hands over, and what its writer gets back."""

from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, Protocol

from reopt.arrays import Bools, Floats, Ints
from reopt.images import Images
from reopt.labels import Labels


class Classes(Enum):
    """What an input says about classes, which decides how it joins a list of labels."""

    LISTED = auto()
    """Every class is known, with its name and id."""
    NAMES = auto()
    NAMES_AND_IDS = auto()
    IDS = auto()
    INDICES = auto()
    """Positions from 0 in a list that the input lacks."""
    ULTRALYTICS = auto()
    """COCO's ids on COCO, and otherwise positions from 1."""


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
    classes: Classes
    xywh: Floats
    records: Any
    """`Records` for detections; for truth, only its `where` is needed."""
    fractions: bool = False
    """Whether `xywh` is in fractions of each image's size."""
    lists_images: bool = True
    """False if the input has no trace of an image without boxes."""
    score: Floats | None = None
    probabilities: Floats | None = None
    flags: dict[str, Floats] = field(default_factory=dict)
    """Any of `area` (NaN where not given), `iscrowd`, `difficult` and `ignore`."""


@dataclass(frozen=True)
class Source:
    """Where detections came from: the value of `Detections.source`."""

    classes: Classes
    format: str = ""
    path: Path | None = None
    parsed: Parsed | None = None

    @property
    def fractions(self) -> bool:
        """Whether boxes on an image of unknown size are still fractions."""
        return self.parsed is not None and self.parsed.fractions
