"""Where the default's gain comes from, and what the papers' update adds."""

from collections.abc import Callable
from statistics import mean

import reopt
from benchmarks.accuracy.sets import FIRST, RealSet, table
from reopt.fitting.ablation import SAME_ROW_COUNT, SECOND_LABELS
from reopt.metrics import interval, signed


def measure(sets: list[RealSet]) -> str:
    sets = sets[:FIRST]
    results = [reopt.fit(each.truth, each.detections, each.matrices, analyse=True) for each in sets]

    def row(
        title: str, pick: Callable[[reopt.FitResult], reopt.Change | None], intervals: bool = False
    ) -> list[str]:
        changes = [change for result in results if (change := pick(result))]
        cells = [signed(change.value) + f"<br>{interval(change)}" * intervals for change in changes]
        return [title, *cells, signed(mean(change.value for change in changes))]

    def named(title: str, name: str, metric: str = "AP") -> list[str]:
        def change(result: reopt.FitResult) -> reopt.Change:
            outcomes = (*result.methods, *(step.outcome for step in result.steps))
            return next(each for each in outcomes if each.name == name).change[metric]

        return row(title, change)

    steps = [step.outcome.name for step in results[0].steps]
    rows = [
        *(named(f"Learned: {name}", name) for name in (*steps[:3], "+ all real S instead")),
        row("**Real S over a shuffled one**", lambda result: result.knowledge, intervals=True),
        named("With second labels, AR100", SECOND_LABELS, "AR100"),
        named("The same, cut to the old row count, AR100", SAME_ROW_COUNT, "AR100"),
        named("The same, cut to the old row count, AP", SAME_ROW_COUNT),
        *(named(f"Tuned {method.name}", method.name) for method in results[0].methods[:-1]),
    ]
    return table(["Change in points", *(each.name for each in sets), "Mean"], rows)
