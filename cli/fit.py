"""`reopt fit`, `reopt run` and `reopt demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import kgstore
import reopt
from kgstore_cli import graph_options, options, reading, terminal
from kgstore_cli.fit_options import FitOptions, with_fit_options
from kgstore_cli.fit_output import rescore_command, show_result

if TYPE_CHECKING:
    from reopt import FitResult

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")]


@with_fit_options
def fit(
    given: FitOptions,
    truth: options.TruthFile,
    detections: reading.DetectionFiles,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL.json", help="Where to write the model.")],
) -> None:
    """Fit a model, and test it on held-out images. Needs no server.

    The truth must be images that the detector did not train on. Several files are several detectors, to fuse.

    Example: reopt fit truth.json detections.json --move-boxes -o model.json
    """
    from reopt.support.files import refuse_overwrite, refuse_wrong_kind

    refuse_overwrite(output, [truth, *detections, *given.files])
    refuse_wrong_kind(output, folder=False)
    translation = reading.read_map(given.translate)
    wanted, found = reading.read_labelled(truth, detections, given.labels, given.images, bool(translation))
    result = reopt.fit(wanted, found, translate=translation, **given.for_python())
    result.model.save(output)
    show_result(result)
    if command := rescore_command(result, output, detections):
        terminal.say(f"Next, on new detections: {command}")


@with_fit_options
def run(
    given: FitOptions,
    truth: options.TruthFile,
    detections: reading.DetectionFiles,
    output: Folder,
    background: Annotated[
        list[Path] | None,
        Option(
            metavar="TRUTH",
            help="Other labelled images to count from, such as the training set; may be repeated.",
        ),
    ] = None,
    mapping: graph_options.MapOption = None,
    engine: graph_options.EngineOption = "gds",
    uri: graph_options.Uri = None,
) -> None:
    """The whole job: get S from the graph, fit, re-score and report.

    The truth must be images that the detector did not train on. With --s, no server is needed.

    Example: reopt run truth.json detections.json --background train.json -o out
    """
    from reopt.report.saving import check_folder

    translation = reading.read_map(given.translate)
    wanted, found = reading.read_labelled(truth, detections, given.labels, given.images, bool(translation))
    keep = [*(given.s or ()), *([Path(given.translate)] if given.translate else ())]
    inputs = [truth, *detections, mapping, *(background or ()), *given.files]
    check_folder(output, inputs, reopt.output_name(found[0], "rescored"), keep)
    background = background or [truth] * reopt.has_background(truth)
    labels = given.labels[0] if given.labels and not translation else None
    with kgstore.connect(uri) as store:
        result = kgstore.run(
            wanted,
            found,
            [reopt.read_background(path, labels) for path in background],
            store=store,
            mapping=kgstore.read_map(mapping) if mapping else None,
            engine=engine,
            translate=translation,
            **given.for_python(),
        )
    _finish(result, output, detections, keep)


def demo(output: Folder = Path("reopt-demo")) -> None:
    """Try the whole job on synthetic scenes, through a Neo4j of its own.

    The first use fetches Neo4j and GDS (160 MB) and compiles the kernels.

    Example: reopt demo -o demo
    """
    from kgstore.pipeline.demo import demo
    from reopt.report.saving import check_folder

    inputs = output / "synthetic"
    check_folder(output, [], "rescored.json")
    terminal.say(f"Making synthetic scenes, detections and facts in {inputs}.")
    _finish(demo(inputs), output, [inputs / "detections.json"], [])
    terminal.say("With your own files: reopt run TRUTH DETECTIONS -o out")


def _finish(result: "FitResult", folder: Path, detections: list[Path], keep: list[Path]) -> None:
    command = rescore_command(result, folder / "model.json", detections)
    inputs = {"Command": terminal.command_line("reopt", *sys.argv[1:])}
    try:  # Saving comes first, since printing ends the command when a pipe has closed.
        reopt.save_run(result, folder, command=command, inputs=inputs, keep=keep)
    finally:
        show_result(result)
    terminal.say(f"Next: open {folder / 'report.html'} in a browser.")
    if command:
        terminal.say(f"To apply the model to new detections: {command}")
