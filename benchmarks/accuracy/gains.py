"""What each option gains on held-out images."""

from statistics import mean

import reopt
from benchmarks.accuracy.sets import FIRST, RealSet, table
from reopt.metrics import interval, points, signed

OPTIONS = {
    "Default: the same rows, with new scores": {},
    "`--second-labels`": {"second_labels": True},
    "`--move-boxes`": {"move_boxes": True},
    "Both": {"move_boxes": True, "second_labels": True},
}


def checked_fit(real: RealSet, **options: bool) -> reopt.FitResult:
    result = reopt.fit(real.truth, real.detections, real.matrices, **options)
    checked = reopt.evaluate(real.truth, result.rescored, verify=True)
    assert abs(checked.metrics["AP"] - result.kept.metrics["AP"]) < 1e-6
    return result


def cell(result: reopt.FitResult) -> str:
    if result.model.method == "none":
        return f"no change<br>({signed(result.methods[-1].change['AP'].value)} unguarded)"
    return f"{signed(result.kept.change['AP'].value)}<br>{interval(result.kept.change['AP'])}"


def measure(sets: list[RealSet]) -> str:
    rows = []
    for title, options in OPTIONS.items():
        results = [checked_fit(each, **options) for each in sets]
        if not rows:
            baseline = [result.detector.metrics["AP"] for result in results]
            rows.append(["Detector's AP", *map(points, baseline), points(mean(baseline[:FIRST]))])
            rows.append(["Independent scenes", *(f"{result.scenes:,}" for result in results), ""])
        average = mean(result.kept.change["AP"].value for result in results[:FIRST])
        rows.append([title, *map(cell, results), f"**{signed(average)}**"])
    return table(["Change in AP", *(each.name for each in sets), "Mean of the first five"], rows)
