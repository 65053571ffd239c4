"""The tables of `reopt evaluate`."""

import sys
from typing import TYPE_CHECKING

from kgstore_cli import terminal

if TYPE_CHECKING:
    from reopt import Comparison, Evaluation, RuleCheck

_CLASSES_ON_A_SCREEN, _FEW_CLASSES = 20, 8


def show_evaluation(result: "Evaluation") -> None:
    """The classes, and then the metrics."""
    _show_classes(result)
    terminal.show()
    _show_metrics(result)
    _show_scenes(result)
    if moved := result.movement:
        terminal.show_prose(
            f"Change in score, over each image's best 100: mean {moved.mean:+z.4f}, maximum "
            f"{moved.maximum:+z.4f}, minimum {moved.minimum:+z.4f}, standard deviation {moved.deviation:.4f}"
        )


def show_comparison(comparison: "Comparison") -> None:
    """A row for each file. With a baseline, the intervals need a row for each metric of each file."""
    from reopt.metrics import points, with_interval

    best, files = comparison.results[comparison.best], comparison.results.items()
    metrics = [name for name in ("AP", "AP50", best.matches.protocol.recall_name) if name in best.metrics]
    metrics += ["precision", "recall"] * (best.threshold is not None)
    title, rows = f"Detections ({best.protocol})", []
    terminal.show()
    if best.baseline:
        for metric in (name for name in metrics if name != "AP50"):
            rows.append([metric, "baseline", points(best.baseline.metrics[metric]), ""])
            rows += [
                ["", name, points(each.metrics[metric]), with_interval(each.change[metric])]
                for name, each in files
            ]
        terminal.show_table(["Metric", title, "Points", "Change (95%)"], rows)
    else:
        rows = [[name, *(points(each.metrics[metric]) for metric in metrics)] for name, each in files]
        terminal.show_table([title, *metrics], rows)
    _show_scenes(best)


def show_rule_checks(checks: "list[RuleCheck]") -> None:
    """A row for each fact."""
    from reopt.metrics import with_interval

    rows = [
        (each.fact, f"{each.broken:,} of {each.objects:,}", f"{each.lowered:,}", with_interval(each.change))
        for each in checks
    ]
    terminal.show()
    terminal.show_table(["Fact", "Real objects that break it", "Boxes lowered", "AP change (95%)"], rows)


def _show_classes(result: "Evaluation") -> None:
    from reopt.metrics import points, signed

    rows = []
    for (name, now), objects in zip(result.classes.items(), result.matches.objects.tolist(), strict=True):
        row = [name, f"{objects:,}", points(now["AP"]), points(now["AR"])]
        if result.baseline:
            was = result.baseline.classes[name]
            row += [signed((now[key] or 0) - (was[key] or 0) if objects else None) for key in ("AP", "AR")]
        rows.append(row)
    title = "Class"
    if sys.stdout.isatty() and len(rows) > _CLASSES_ON_A_SCREEN:  # The verdict would scroll out of sight.
        title = f"The {_FEW_CLASSES} commonest of {len(rows):,} classes"
        rows = [rows[at] for at in (-result.matches.objects).argsort(kind="stable")[:_FEW_CLASSES]]
    terminal.show()
    terminal.show_table(
        [title, "Objects", "AP", "AR", *["AP change", "AR change"] * bool(result.baseline)], rows
    )
    if len(rows) < len(result.classes):
        terminal.say("A report, --json and piped output have every class.")


def _show_metrics(result: "Evaluation") -> None:
    from reopt.metrics import interval, points, signed

    title = f"Metric ({result.protocol})"
    if not result.baseline:
        terminal.show_table([title, "Points"], [(name, points(now)) for name, now in result.metrics.items()])
        return
    was, now = result.baseline.metrics, result.metrics
    terminal.show_table(
        [title, "Baseline", "Points", "Change", "95% interval"],
        [
            (name, points(was[name]), points(now[name]), signed(change.value), interval(change))
            for name, change in result.change.items()
        ],
    )


def _show_scenes(result: "Evaluation") -> None:
    """What the figures rest on."""
    from reopt.metrics import independent_scenes

    if result.baseline or result.threshold is not None:
        terminal.show()
    if result.threshold is not None:
        terminal.show_prose(
            f"Precision and recall are at IoU 0.5, for scores of {result.threshold:g} or more."
        )
    if result.baseline:
        terminal.show_prose(independent_scenes(result.scenes or 0, len(result.matches.truth.images)))
        if result.change["AP"].unbounded:
            terminal.show_prose("That is too few for an interval, or one outweighs the rest.")
