"""What the commands that use a store share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from kgstore_cli.terminal import command_line, say

Uri = Annotated[
    str | None,
    Option(
        "--uri",
        metavar="URI",
        help="Your own Neo4j, with NEO4J_USERNAME and NEO4J_PASSWORD. Default: KGSTORE_URI, if set.",
    ),
]
LabelsArgument = Annotated[
    str, Argument(metavar="LABELS", help="A COCO, YAML or text file, or coco, coco80, voc or cityscapes.")
]
MapOption = Annotated[
    Path | None,
    Option(
        "--map",
        metavar="MAP.csv",
        help="A table of each label and its concept or sense, which overrides the matching.",
    ),
]
EngineOption = Annotated[
    Literal["gds", "block"],
    Option("--engine", help="Walk in Neo4j's GDS, or all labels at once in this process, which is faster."),
]


def suggest(uri: str | None, *words: object) -> None:
    """Name the `kgstore` command to try next, on the same server."""
    say(f"Next: {command_line('kgstore', *words, *(['--uri', uri] if uri else []))}")
