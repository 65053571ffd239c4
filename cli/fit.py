"""`reopt fit`, `reopt run` and `reopt demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import kgstore
import reopt
from kgstore_cli import graph_options, options, reading, terminal
from kgstore_cli.fit_options import FitOptions, with_fit_options
from kgstore_cli.fit_output import rescore_command, show_result
from kgstore_cli.graph_translate import show_map

if TYPE_CHECKING:
    from kgstore.knowledge.meaning.vocabulary import LabelSet
    from reopt import Detections, FitResult, Truth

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
    options.check_outputs([output], [truth, *detections, *given.files])
    translation = reading.read_map(given.translate)
    wanted, found = reading.read_labelled(truth, detections, given.labels, given.images, bool(translation))
    result = reopt.fit(wanted, found, translate=translation, **given.for_python())
    result.model.save(output)
    command = rescore_command(result, output, detections)
    show_result(result, [f"Next, on new detections: {command}"] if command else [])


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
    With --translate auto, the graph maps the detector's labels to the truth's.

    Example: reopt run truth.json detections.json --background train.json -o out
    """
    from reopt.report.saving import check_folder

    from_graph = reading.is_auto(given.translate)
    translation = None if from_graph else reading.read_map(given.translate)
    wanted, found = reading.read_labelled(
        truth, detections, given.labels, given.images, bool(given.translate)
    )
    keep = [*(given.s or ()), *([Path(given.translate)] if given.translate and translation else ())]
    inputs = [truth, *detections, mapping, *(background or ()), *given.files]
    check_folder(output, inputs, reopt.output_name(found[0], "rescored"), keep, bool(given.translate))
    background = background or [truth] * reopt.has_background(truth)
    labels = given.labels[0] if given.labels and not given.translate else None
    with kgstore.connect(uri) as store:
        if from_graph:
            translation = store.translate(*_vocabularies(truth, wanted, given.labels, found), mapping)
            show_map(translation, None)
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


def _vocabularies(
    truth: Path, wanted: "Truth", labels: list[str] | None, found: "list[Detections]"
) -> "tuple[LabelSet, LabelSet]":
    """The detectors' labels and the truth's. A file is the better form, since it may say what they mean."""
    from reopt.io.registry import suffix_of
    from reopt.methods.translating import refuse_unnamed

    target = truth if truth.is_file() and suffix_of(truth) == ".json" else wanted.labels
    if labels and len(found) == 1:
        return labels[0], target
    for each in found:
        refuse_unnamed(each)
    return list(dict.fromkeys(name for each in found for name in each.labels.names)), target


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
    found = demo(inputs)
    _finish(found.result, output, [inputs / "detections.json"], [])
    terminal.show()
    terminal.show_prose("The graph also translates the detector's labels, here into three broad classes:")
    show_map(found.translation, None)
    files = [inputs / "broad-truth.json", inputs / "detections.json"]
    flags = ["--labels", inputs / "truth.json", "--translate", inputs / "broad-map.csv"]
    terminal.say(f"To measure that: {terminal.command_line('reopt', 'evaluate', *files, *flags)}")
    terminal.say("With your own files: reopt run TRUTH DETECTIONS -o out")


def _finish(result: "FitResult", folder: Path, detections: list[Path], keep: list[Path]) -> None:
    command, next_steps = rescore_command(result, folder / "model.json", detections), []
    try:  # Saving comes first, since printing ends the command when a pipe has closed.
        reopt.save_run(result, folder, command=command, inputs=options.this_command(), keep=keep)
        next_steps.append(f"Next: open {folder / 'report.html'} in a browser.")
        if command:
            next_steps.append(f"To apply the model to new detections: {command}")
    finally:
        show_result(result, next_steps)
