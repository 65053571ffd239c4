"""Printing what `fit`, `run` and `demo` found."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import reopt
from kgstore_cli import terminal

if TYPE_CHECKING:
    from reopt import FitResult
    from reopt.fitting.result import Outcome


def show_result(result: "FitResult") -> None:
    """The methods, the steps of the gain, the working threshold, and the verdict."""
    if result.methods:
        _show_methods(result)
    if result.steps:
        _show_steps(result)
    if result.model.method != "none":
        _show_threshold(result)
    for sentence in (result.verdict, *result.notes):
        terminal.show_prose(sentence)


def _show_methods(result: "FitResult") -> None:
    from reopt.metrics import points, signed, with_interval

    other = result.recall_name if result.metric == "AP" else "AP"
    # New scores alone leave recall as it is, and the table then fits 80 columns.
    moves = any(abs(method.change[other].value) >= 5e-5 for method in result.methods)
    columns: dict[str, Callable[[Outcome], str]] = {
        "Held out, no guard": lambda each: each.name + " (control)" * each.control,
        result.metric: lambda each: points(each.metrics[result.metric]),
        "Change (95%)": lambda each: (
            with_interval(each.change[result.metric]) * (each is not result.detector)
        ),
    }
    if moves:
        columns[other] = lambda each: points(each.metrics[other])
        columns["Change"] = lambda each: signed(each.change[other].value) * (each is not result.detector)
    if any(method.settings for method in result.methods):
        columns["Tuned to"] = lambda each: each.settings
    outcomes = (result.detector, *result.methods)
    terminal.show_table(list(columns), [[cell(each) for cell in columns.values()] for each in outcomes])
    terminal.show()


def _show_steps(result: "FitResult") -> None:
    from reopt.metrics import signed, with_interval

    rows = [
        (
            step.outcome.name
            + (f" ({step.outcome.settings})" if step.outcome.settings else "")
            + " (kept)" * step.kept,
            signed(step.outcome.change[result.metric].value),
            with_interval(step.added),
            step.over.removeprefix("+ ").removesuffix(" instead"),
        )
        for step in result.steps
    ]
    terminal.show_table(["Learned, step by step", f"{result.metric} gain", "This step (95%)", "Over"], rows)
    terminal.show()


def _show_threshold(result: "FitResult") -> None:
    from reopt.metrics import points

    rows = [
        (name, f"{point.boxes:,}", points(point.precision), points(point.recall))
        for name, point in (("detector", result.before), ("re-scored", result.after))
    ]
    terminal.show_table(
        [f"Score ≥ {result.before.threshold:g}, IoU 0.5", "Boxes", "Precision", "Recall"], rows
    )
    terminal.show()


def rescore_command(result: "FitResult", model: Path, detections: Sequence[Path]) -> str:
    """The command that applies the model to new output like these files. Empty if it would change nothing."""
    fitted = result.model
    if fitted.method == "none" and not result.translation:
        return ""
    files = ["NEW_DETECTIONS"] if len(detections) == 1 else [f"NEW_{path.name}" for path in detections]
    sizes = ["--images", "NEW_IMAGES"] * (fitted.needs_sizes or result.rescored.images.fractions)
    output = reopt.output_name(result.rescored, "better")
    return terminal.command_line("reopt", "rescore", *files, "--model", model, *sizes, "-o", output)
