"""What the default settings gain on held-out images, and where that comes from."""

from collections.abc import Callable
from statistics import mean

import reopt
from benchmarks.accuracy.sets import RealSet, table
from reopt.fitting.ablation import SAME_ROW_COUNT, SECOND_LABELS
from reopt.fitting.result import Outcome
from reopt.metrics import interval, points, signed


def measure(sets: list[RealSet]) -> str:
    results = [reopt.fit(each.truth, each.detections, each.matrices, analyse=True) for each in sets]
    for each, result in zip(sets, results, strict=True):
        checked = reopt.evaluate(each.truth, result.rescored, verify=True)
        assert abs(checked.metrics["AP"] - result.kept.metrics["AP"]) < 1e-9

    def row(
        title: str, pick: Callable[[reopt.FitResult], reopt.Change | None], intervals: bool = False
    ) -> list[str]:
        changes = [change for result in results if (change := pick(result))]
        cells = [signed(change.value) + f"<br>{interval(change)}" * intervals for change in changes]
        return [title, *cells, signed(mean(change.value for change in changes))]

    def named(title: str, name: str, metric: str = "AP", intervals: bool = False) -> list[str]:
        def outcome(result: reopt.FitResult) -> Outcome:
            return next(
                each
                for each in (*result.methods, *(step.outcome for step in result.steps))
                if each.name == name
            )

        return row(title, lambda result: outcome(result).change[metric], intervals)

    baseline = [result.detector.metrics["AP"] for result in results]
    rows = [
        ["Detector's AP", *map(points, baseline), points(mean(baseline))],
        row("**Default: same rows, AP**", lambda result: result.kept.change["AP"], intervals=True),
        named("**With second labels, AP**", SECOND_LABELS, intervals=True),
        named("With second labels, AR100", SECOND_LABELS, "AR100"),
        named("The same, cut to the old row count, AP", SAME_ROW_COUNT),
        named("The same, cut to the old row count, AR100", SAME_ROW_COUNT, "AR100"),
        *(named(f"Learned: {step.outcome.name}", step.outcome.name) for step in results[0].steps[:-2]),
        row("**Real S over a shuffled one**", lambda result: result.knowledge, intervals=True),
        row("Real S over no matrix", lambda result: result.knowledge_over_none),
        *(named(f"Tuned {method.name}", method.name) for method in results[0].methods[:-1]),
    ]
    return table(["Change in points", *(each.name for each in sets), "Mean"], rows)
