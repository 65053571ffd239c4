"""Printing what `fit`, `run` and `demo` found."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import reopt
from kgstore_cli import terminal

if TYPE_CHECKING:
    from reopt import FitResult
    from reopt.fitting.result import Outcome


def show_result(result: "FitResult", next_steps: Sequence[str] = ()) -> None:
    """The verdict and the next steps, and then the notes and the tables."""
    terminal.show_prose(result.verdict)
    for step in next_steps:
        terminal.say(step)
    if result.notes:
        terminal.show()
    for note in result.notes:
        terminal.show_prose(note)
    if result.methods:
        _show_methods(result)
    _show_detectors(result)
    if result.model.method != "none":
        _show_threshold(result)


def _show_methods(result: "FitResult") -> None:
    from reopt.metrics import points, signed, with_interval

    other = result.recall_name if result.metric == "AP" else "AP"
    columns: dict[str, Callable[[Outcome], str]] = {
        "Held out, no guard": lambda each: each.name + " (control)" * each.control,
        result.metric: lambda each: points(each.metrics[result.metric]),
        "Change (95%)": lambda each: (
            with_interval(each.change[result.metric]) * (each is not result.detector)
        ),
    }
    # New scores alone leave recall as it is.
    if any(signed(method.change[other].value) != signed(0) for method in result.methods):
        columns[other] = lambda each: points(each.metrics[other])
    controls = [step.outcome for step in result.steps if step.outcome.control]
    outcomes = [result.detector, *result.methods]
    outcomes += [replace(each, name=f"learned, {each.name.removeprefix('+ ')}") for each in controls]
    terminal.show()
    terminal.show_table(list(columns), [[cell(each) for cell in columns.values()] for each in outcomes])
    if result.settings["method"] == "paper":
        terminal.show()
        terminal.show_table(["Method", "Tuned to"], [(each.name, each.settings) for each in result.methods])


def _show_detectors(result: "FitResult") -> None:
    from reopt.metrics import points, with_interval
    from reopt.report.sections.detectors import detector_rows

    rows = [
        (each.name, points(each.alone), points(each.without), with_interval(each.added))
        for each in detector_rows(result)
    ]
    if rows:
        terminal.show()
        terminal.show_table(["Detector", f"{result.metric} alone", "Fused without it", "It adds (95%)"], rows)


def _show_threshold(result: "FitResult") -> None:
    from reopt.metrics import points

    rows = [
        (name, f"{point.boxes:,}", points(point.precision), points(point.recall))
        for name, point in ((result.detector.name, result.before), ("the model", result.after))
    ]
    terminal.show()
    terminal.show_table(
        [f"Score ≥ {result.before.threshold:g}, IoU 0.5", "Boxes", "Precision", "Recall"], rows
    )


def rescore_command(result: "FitResult", model: Path, detections: Sequence[Path]) -> str:
    """The command that applies the model to new output like these files. Empty if it would change nothing."""
    fitted = result.model
    if fitted.method == "none" and not result.translation:
        return ""
    files = ["NEW_DETECTIONS"] if len(detections) == 1 else [f"NEW_{each.name}" for each in fitted.detectors]
    sizes = ["--images", "NEW_IMAGES"] * (fitted.needs_sizes or result.rescored.images.fractions)
    output = reopt.output_name(result.rescored, "better")
    return terminal.command_line("reopt", "rescore", *files, "--model", model, *sizes, "-o", output)
