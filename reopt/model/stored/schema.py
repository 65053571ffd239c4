"""Model format 2. These structures change only with a new version and a migration.

Features are listed by name. An array is a position in `Model.arrays`, so that equal ones are stored once.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

FORMAT, VERSION = "kgstore-model", 2

ArrayRef = Annotated[int, Meta(ge=0)]
Count = Annotated[int, Meta(ge=0, le=2**62)]
Real = Annotated[float, Meta(ge=-1e30, le=1e30)]


class Header(Struct):
    format: str
    version: int


class Array(Struct, frozen=True):
    """`data` is little-endian, in C order, deflated with zlib, and then in base64."""

    dtype: Literal["i1", "i2", "i4", "i8", "f2", "f4", "f8"]
    shape: tuple[Count, ...]
    data: bytes
    symmetric: bool = False
    """If so, all below the diagonal is stored as 0."""


class Labels(Struct):
    names: tuple[str, ...]
    ids: tuple[int, ...]
    named: bool = True


class Habits(Struct):
    rows: Count
    labels: Count
    repeated: Real
    duplicates: tuple[Real, Real, Real]
    confident: Count
    median: Real
    ceiling: Real
    scored: bool
    rows_by_label: tuple[Count, ...] = ()


class Detector(Struct):
    name: str
    labels: Labels | None
    """None where they are the model's."""
    scores: ArrayRef
    image_lows: ArrayRef
    habits: Habits | None


class Sources(Struct):
    detector: ArrayRef
    own_label: ArrayRef
    label: ArrayRef
    by_map: ArrayRef


class Trust(Struct):
    lines: ArrayRef
    offsets: ArrayRef


class Pooling(Struct):
    used: ArrayRef
    trust: Trust | None


class Network(Struct):
    mean: ArrayRef
    spread: ArrayRef
    first: ArrayRef
    second: ArrayRef
    last: ArrayRef
    linear: ArrayRef


class Forest(Struct):
    feature: ArrayRef
    threshold: ArrayRef
    leaf: ArrayRef


class Scorer(Struct):
    features: tuple[str, ...]
    calibration: tuple[Real, Real, Real]
    network: Network
    forest: Forest
    forest_weight: Annotated[float, Meta(ge=0, le=1)]


class Mover(Struct):
    features: tuple[str, ...]
    """Those that it reads after the scorer's."""
    network: Network


class Confusions(Struct):
    detected: ArrayRef
    actual: ArrayRef
    count: ArrayRef
    mass: ArrayRef
    objects: ArrayRef


class SecondLabels(Struct):
    confusions: Confusions
    scorer: Scorer
    least_prior_worth: Annotated[float, Meta(ge=0)]
    least_worth: Annotated[float, Meta(ge=0)]


class Profile(Struct):
    mean: ArrayRef
    spread: ArrayRef
    log_count: ArrayRef


class Learned(Struct, tag="learned", tag_field="method"):
    profile: Profile
    affinities: list[ArrayRef]
    scorer: Scorer
    mover: Mover | None
    second_labels: SecondLabels | None


class Update(Struct, tag="paper", tag_field="method"):
    name: str
    s: ArrayRef
    epsilon: float
    box_neighbors: Count
    label_neighbors: Count
    iterations: Count
    relabel: bool


class Scale(Struct):
    raw: ArrayRef
    score: ArrayRef


class Pipeline(Struct):
    pooling: Pooling | None
    method: Learned | Update | None
    scale: Scale | None


class FittedImages(Struct):
    signatures: ArrayRef
    pipelines: list[Pipeline]
    chosen: ArrayRef


class HitChance(Struct):
    curve: Scale
    offsets: ArrayRef


class WorkingPoint(Struct):
    calibration: HitChance | None
    thresholds: ArrayRef | None


class Rescorer(Struct):
    top: Count | None
    min_score: Real | None
    probabilities: bool
    sources: Sources | None
    pipeline: Pipeline
    fitted_images: FittedImages | None
    working_point: WorkingPoint | None


class Model(Header):
    method: str
    """For people. Reading derives it again."""
    held_out: dict[str, Any]
    labels: Labels
    detectors: list[Detector]
    rescorer: Rescorer | None
    """None for a model that changes nothing."""
    arrays: list[Array]
