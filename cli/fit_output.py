"""Printing what `fit`, `run` and `demo` found."""

from pathlib import Path
from typing import TYPE_CHECKING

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
    terminal.show(result.verdict)
    for note in result.notes:
        terminal.show(note)


def _show_methods(result: "FitResult") -> None:
    from reopt.metrics import points, with_interval

    def row(outcome: "Outcome") -> list[str]:
        cells = [outcome.name + " (control)" * outcome.control]
        for metric in ("AP", result.recall_name):
            change = "" if outcome is result.detector else with_interval(outcome.change[metric])
            cells += [points(outcome.metrics[metric]), change]
        return [*cells, outcome.settings]

    header = ["Held out, no guard", "AP", "Change (95%)", result.recall_name, "Change (95%)", "Tuned to"]
    columns = len(header) - (not any(method.settings for method in result.methods))
    terminal.show_table(
        header[:columns], [row(each)[:columns] for each in (result.detector, *result.methods)]
    )
    terminal.show()


def _show_steps(result: "FitResult") -> None:
    from reopt.metrics import signed, with_interval

    rows = [
        (
            step.outcome.name + (f" ({step.outcome.settings})" if step.outcome.settings else ""),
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


def rescore_command(result: "FitResult", model: Path, detections: Path, sizes: Path, *more: object) -> str:
    """The command that applies the model to the same detections. `sizes` has their image sizes."""
    import reopt

    images = ["--images", sizes] if result.model.needs_sizes else []
    output = reopt.output_name(result.rescored, "better")
    return terminal.command_line(
        "reopt", "rescore", detections, "--model", model, *images, *more, "-o", output
    )
