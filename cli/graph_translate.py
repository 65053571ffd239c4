"""`kgstore translate` and `prompts`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import kgstore
import reopt
from kgstore_cli.graph_options import LabelsArgument, MapOption, Uri
from kgstore_cli.options import check_outputs
from kgstore_cli.terminal import command_line, say, show, show_table
from reopt.support.wording import counted

if TYPE_CHECKING:
    from reopt import Translation

_MOST_ROWS = 100

MapFile = Annotated[
    Path | None,
    Option("--output", "-o", metavar="MAP.csv", help="Where to write the map. Default: only show it."),
]


def translate(
    source: Annotated[
        str, Argument(metavar="FROM", help="The detector's labels, or its detections if those have names.")
    ],
    target: Annotated[str, Argument(metavar="TO", help="The labels that you want, or your ground truth.")],
    output: MapFile = None,
    nested: Annotated[
        bool, Option("--nested", help="Lead to the broader labels too, not only to the nearest.")
    ] = False,
    mapping: MapOption = None,
    uri: Uri = None,
) -> None:
    """Find which of your labels each of a detector's is, or is a kind of.

    Each list is a COCO, YAML or text file, or coco, coco80, voc or cityscapes.

    Example: kgstore translate coco my-classes.txt -o map.csv
    """
    _check_map(output, [source, target, mapping])
    with kgstore.connect(uri) as store:
        found = store.translate(source, target, mapping, nested=nested)
    _deliver(found, output)
    if output:
        line = command_line("reopt", "rescore", "DETECTIONS", "--translate", output, "-o", "translated.json")
        say(f"Next: {line}, with --labels if the detections have only ids.")


def prompts(
    labels: LabelsArgument,
    output: MapFile = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="The most words for a label, with its own name. Default: 100.")
    ] = None,
    mapping: MapOption = None,
    uri: Uri = None,
) -> None:
    """Find the words to ask an open-vocabulary detector for.

    Example: kgstore prompts my-classes.txt -o prompts.csv
    """
    _check_map(output, [labels, mapping])
    with kgstore.connect(uri) as store:
        found = store.prompts(labels, limit, mapping)
    _deliver(found, output)
    if output:
        words = ["detect", "IMAGES", "--detector", "owlvit", "--labels", output, "-o", "detections.json"]
        say(f"Next: {command_line('reopt', *words)}")


def _check_map(output: Path | None, inputs: list[str | Path | None]) -> None:
    from reopt.io.tables.translation import SUFFIXES

    check_outputs([output], inputs)
    if output and output.suffix.lower() not in SUFFIXES:
        raise reopt.SettingError(f"A map is a CSV file. Give --output {output.with_suffix('.csv')}.")


def _deliver(translation: "Translation", output: Path | None) -> None:
    if output:  # Saving comes first, since printing ends the command when a pipe has closed.
        reopt.write_translation(translation, output)
    show_map(translation, output)
    if output:
        joined = len({entry.source for entry in translation.entries if entry.target})
        show(f"Wrote {output}: {counted(joined, 'word')} for {counted(len(translation.targets), 'label')}.")


def show_map(translation: "Translation", saved_as: Path | None) -> None:
    """Print the rows that lead somewhere. Of a long map that is saved, the first will do."""
    rows = [
        (entry.source, entry.target, entry.how, entry.path) for entry in translation.entries if entry.target
    ]
    show_table(("from", "to", "how", "path"), rows[: _MOST_ROWS if saved_as else None])
    if saved_as and len(rows) > _MOST_ROWS:
        say(f"{saved_as} has {counted(len(rows) - _MOST_ROWS, 'more such row')}.")
