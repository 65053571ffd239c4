"""Arguments and options that several commands share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kgstore_cli import terminal
from reopt.support.errors import SettingError

if TYPE_CHECKING:
    from reopt.metrics import GivenGroups
    from reopt.support.files import AnyPath

TruthFile = Annotated[
    Path, Argument(metavar="TRUTH", help="Ground truth: COCO JSON, VOC XML, YOLO, Cityscapes or a table.")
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
NoCheck = Annotated[
    bool, Option("--no-check", help="Apply the model even if the input looks like another detector's.")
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
MaxDets = Annotated[
    int | None,
    Option(metavar="N", help="The most rows that count. Default: 100; for lvis 300; for voc07 no cap."),
]
Report = Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report here.")]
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
    return [*given(labels=labels, images=images), *["--ignore-unknown"] * ignore_unknown]


def given(**values: object) -> list[object]:
    """The options that have a value, as a command's words."""
    return [
        word for name, value in values.items() if value for word in (f"--{name.replace('_', '-')}", value)
    ]


def suggest(purpose: str, *words: object) -> None:
    """Print a `reopt` command on a line of its own, ready to copy."""
    terminal.say(f"{purpose}:\n  {terminal.command_line('reopt', *words)}")


def this_command() -> dict[str, str]:
    """The running command, for a report's list of inputs."""
    return {"Command": terminal.command_line("reopt", *sys.argv[1:])}


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence["AnyPath | None"]) -> None:
    """Raise, before any work, unless each output that was asked for can be a file of its own."""
    from reopt.support.files import refuse_overwrite, refuse_wrong_kind

    wanted = [path for path in outputs if path]
    if len({path.resolve() for path in wanted}) < len(wanted):
        raise SettingError(f"Two outputs are both {wanted[0]}. Give each a name of its own.")
    for path in wanted:
        refuse_overwrite(path, inputs)
        refuse_wrong_kind(path, folder=False)
