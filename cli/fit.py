"""`reopt fit`, `reopt run` and `reopt demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

import kgstore
import reopt
from kgstore_cli import fit_options, graph_options, options, terminal
from kgstore_cli.fit_output import rescore_command, show_result

if TYPE_CHECKING:
    from reopt import FitResult

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")]


def fit(
    context: Context,
    truth: options.TruthFile,
    detections: options.DetectionsFile,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL.json", help="Where to write the model.")],
    s: fit_options.Matrices = None,
    method: fit_options.Method = "auto",
    second_labels: fit_options.SecondLabels = False,
    objective: fit_options.Objective = "ap",
    no_guard: fit_options.NoGuard = False,
    protocol: options.Protocol = "coco",
    top: fit_options.Top = None,
    min_score: fit_options.MinScore = None,
    threshold: fit_options.WorkingThreshold = 0.5,
    no_sizes: fit_options.NoSizes = False,
    seed: options.Seed = 0,
    labels: options.LabelsOption = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Fit a model, and test it on held-out images. Needs no server.

    The truth must be images that the detector did not train on.

    Example: reopt fit truth.json detections.json --s S.csv -o model.json
    """
    from reopt.support.files import refuse_overwrite, refuse_wrong_kind

    refuse_overwrite(output, [truth, detections, labels, images, *(s or ())])
    refuse_wrong_kind(output, folder=False)
    wanted, found = reopt.read_pair(truth, detections, labels, images)
    matrices = [reopt.read_similarity(path) for path in s or ()]
    result = reopt.fit(wanted, found, matrices, ignore_unknown=ignore_unknown, **_settings(context))
    result.model.save(output)
    show_result(result)
    if result.model.method != "none":
        terminal.say(f"Next: {rescore_command(result, output, detections, images or truth, ignore_unknown)}")


def run(
    context: Context,
    truth: options.TruthFile,
    detections: options.DetectionsFile,
    output: Folder,
    background: Annotated[
        list[Path] | None,
        Option(
            metavar="TRUTH",
            help="Other labelled images to count from, such as the training set; may be repeated.",
        ),
    ] = None,
    s: fit_options.Matrices = None,
    method: fit_options.Method = "auto",
    second_labels: fit_options.SecondLabels = False,
    objective: fit_options.Objective = "ap",
    no_guard: fit_options.NoGuard = False,
    protocol: options.Protocol = "coco",
    top: fit_options.Top = None,
    min_score: fit_options.MinScore = None,
    threshold: fit_options.WorkingThreshold = 0.5,
    no_sizes: fit_options.NoSizes = False,
    seed: options.Seed = 0,
    mapping: graph_options.MapOption = None,
    engine: graph_options.EngineOption = "gds",
    uri: graph_options.Uri = None,
    labels: options.LabelsOption = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """The whole job: get S from the graph, fit, re-score and report.

    The truth must be images that the detector did not train on. With --s, no server is needed.

    Example: reopt run truth.json detections.json --background train.json -o out
    """
    from reopt.report.saving import check_folder

    wanted, found = reopt.read_pair(truth, detections, labels, images)
    check_folder(output, found, [truth, labels, images, mapping, *(background or ()), *(s or ())])
    background = background or [truth] * reopt.has_background(truth)
    with kgstore.connect(uri) as store:
        result = kgstore.run(
            wanted,
            found,
            [reopt.read_background(path, labels) for path in background],
            s=[reopt.read_similarity(path) for path in s or ()],
            store=store,
            mapping=kgstore.read_map(mapping) if mapping else None,
            engine=engine,
            ignore_unknown=ignore_unknown,
            **_settings(context),
        )
    command = rescore_command(result, output / "model.json", detections, images or truth, ignore_unknown)
    _finish(result, output, command, s or [])


def demo(output: Folder = Path("reopt-demo")) -> None:
    """Try the whole job on synthetic scenes, through a Neo4j of its own.

    The first use fetches Neo4j and GDS (160 MB) and compiles the kernels.

    Example: reopt demo -o demo
    """
    from kgstore.pipeline.demo import demo

    inputs = output / "synthetic"
    terminal.say(f"Making synthetic scenes, detections and facts in {inputs}.")
    result = demo(inputs)
    command = rescore_command(
        result, output / "model.json", inputs / "detections.json", inputs / "truth.json"
    )
    _finish(result, output, command, [])
    terminal.say("With your own files: reopt run TRUTH DETECTIONS -o out")


def _settings(context: Context) -> dict[str, Any]:
    """The command's options, as `reopt.fit` takes them."""
    from dataclasses import fields

    given = context.params | {
        "guard": not context.params["no_guard"],
        "sizes": not context.params["no_sizes"],
    }
    return {field.name: given[field.name] for field in fields(reopt.Settings)}


def _finish(result: "FitResult", folder: Path, command: str, matrices: list[Path]) -> None:
    inputs = {"Command": terminal.command_line("reopt", *sys.argv[1:])}
    try:  # Saving comes first, since printing ends the command when a pipe has closed.
        reopt.save_run(result, folder, command=command, inputs=inputs, keep=matrices)
    finally:
        show_result(result)
    terminal.say(f"Next: open {folder / 'report.html'} in a browser.")
    if result.model.method != "none":
        terminal.say(f"To apply the model: {command}")
