"""What calls take and give. The OpenAPI description follows from these."""

from typing import Annotated, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, with_config
from typing_extensions import TypedDict  # Pydantic takes the standard one only from Python 3.12.

from kgstore.service.limits import MAX_LABELS, MAX_NAME_LENGTH, MAX_ROWS
from kgstore.walks.settings import MIN_RESTART, Engine

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
LabelList = (
    Annotated[list[Name], Field(min_length=1, max_length=MAX_LABELS)]
    | Literal["coco", "coco80", "voc", "cityscapes"]
)
LabelMap = Annotated[dict[Name, Name], Field(max_length=MAX_LABELS)]
Limit = Annotated[int, Field(ge=1, le=MAX_ROWS)]
Id = Annotated[int, Field(ge=0, lt=2**53)]

_WITH_OTHER_KEYS = ConfigDict(strict=True, extra="allow")


class _Call(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class SCall(_Call):
    """The options of `kgstore export-s`."""

    source: Literal["conceptnet", "frequency", "hybrid"]
    labels: LabelList | None = None
    datasets: list[Name] = Field([], max_length=MAX_LABELS)
    mapping: LabelMap | None = None
    allow_missing: bool = False
    gamma: float | None = Field(None, ge=0)
    restart: float = Field(0.15, ge=MIN_RESTART, lt=1)
    directed: bool = False
    unweighted: bool = False
    engine: Engine = "gds"


class TranslateCall(_Call):
    """A detector's labels, and those that are wanted."""

    source: LabelList = Field(alias="from")
    target: LabelList = Field(alias="to")
    mapping: LabelMap | None = None


class PromptsCall(_Call):
    """The labels that are wanted, and how many prompts each may get."""

    labels: LabelList
    limit: Limit | None = None
    mapping: LabelMap | None = None


@with_config(_WITH_OTHER_KEYS)
class Record(TypedDict):
    """One of COCO's results. Other keys come back as they were."""

    image_id: Id | str
    category_id: Id
    bbox: Annotated[list[float], Field(min_length=4, max_length=4)]
    score: NotRequired[float]


@with_config(_WITH_OTHER_KEYS)
class Image(TypedDict):
    """One of COCO's images."""

    id: Id | str
    width: NotRequired[float]
    height: NotRequired[float]


class RescoreCall(_Call):
    """A detector's results, with the ids of its fit. For several, a list under each one's name."""

    detections: list[Record] | dict[str, list[Record]]
    images: list[Image] = []
    ignore_unknown: bool = False
    check: bool = True


class Rescored(BaseModel):
    detections: list[Record]


class Matrix(BaseModel):
    labels: list[str]
    values: list[list[float]]


class ModelFacts(BaseModel):
    """`labels` has the ids that it gives, and `detectors` those that it takes from each."""

    method: str
    labels: dict[str, int]
    detectors: dict[str, dict[str, int]]
    needs_sizes: bool


class Health(BaseModel):
    status: Literal["ok"]
    versions: dict[str, str]
    models: dict[str, ModelFacts]


class Problem(BaseModel):
    """What is wrong, and the cure."""

    detail: str
