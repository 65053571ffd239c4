"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from reopt.metrics import GivenGroups

TruthFile = Annotated[
    Path, Argument(metavar="TRUTH", help="Ground truth: COCO JSON, VOC XML, YOLO, Cityscapes or a table.")
]
DetectionsFile = Annotated[
    Path, Argument(metavar="DETECTIONS", help="The detector's output, as a file or a folder.")
]
LabelsOption = Annotated[
    str | None,
    Option(
        "--labels",
        metavar="LABELS",
        help="The detector's classes: a COCO, YAML or text file, or coco, coco80, voc or cityscapes.",
    ),
]
ImagesOption = Annotated[
    Path | None,
    Option("--images", metavar="IMAGES", help="Image sizes and pictures: a folder, or truth with sizes."),
]
IgnoreUnknown = Annotated[
    bool, Option("--ignore-unknown", help="Leave aside detections of classes or images that are not known.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Protocol = Annotated[
    str | None,
    Option(
        metavar="coco|voc07|lvis|paper",
        help="The rules to score by. Default: lvis where the truth has LVIS's lists, and otherwise coco.",
    ),
]
Groups = Annotated[
    str | None,
    Option(
        "--groups",
        metavar="FILE.csv|none",
        help="Which images are related, in the columns image and group. Default: find them.",
    ),
]


def given_groups(option: str | None) -> "GivenGroups":
    """`--groups`, as Python takes it."""
    from reopt.io.tables.groups import read_groups

    if option is None:
        return None
    return "none" if option.lower() == "none" else read_groups(option)


def reading(labels: str | None, images: Path | None, ignore_unknown: bool) -> list[object]:
    """The options that a suggested command needs to read the same files."""
    given: list[object] = ["--labels", labels] if labels else []
    return [*given, *(["--images", images] if images else []), *["--ignore-unknown"] * ignore_unknown]
