"""Gathering a result's parts into the report."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

from reopt.data.similarity import Similarity
from reopt.fitting.result import FitResult, Outcome
from reopt.metrics import Matches, match, points, signed
from reopt.metrics.evaluation import Evaluation
from reopt.report import charts, drawing, examples, html, parts
from reopt.support.files import AnyPath

_PACKAGES = ("kgstore", "numpy", "numba")
_FITTING_PACKAGES = ("lightgbm", "optuna", "scipy", "graphdatascience")


def write_report(
    result: FitResult | Evaluation,
    path: AnyPath,
    *,
    command: str = "",
    inputs: Mapping[str, object] | None = None,
    graph: Similarity | None = None,
) -> None:
    """Write what `fit`, `run` or `evaluate` found as one HTML file that needs no network.

    `command` applies the model, `inputs` are listed at the end, and `graph` holds the hybrid graph's links.
    """
    with drawing.house_style():
        if isinstance(result, Evaluation):
            template, content = "evaluation.html", _of_evaluation(result)
        else:
            template, content = "fit.html", _of_fit(result, graph)
    versions = {name: version(name) for name in content.pop("packages")} | {
        "Python": platform.python_version()
    }
    content["inputs"] = content["inputs"] | dict(inputs or {})
    settings = {name: value for name, value in result.settings.items() if value is not None}
    html.write_page(template, path, **content, command=command, settings=settings, versions=versions)


def _shared(
    before: Matches | None, after: Matches, explain: examples.Explain | None = None
) -> dict[str, Any]:
    return {
        "title": PurePath(after.detections.origin).name,
        "truth": after.truth,
        "detections": after.detections,
        "protocol": after.protocol,
        "inputs": {"Truth": after.truth.origin, "Detections": after.detections.origin},
        "classes": parts.classes_part(before, after),
        "scores": before and parts.scores_part(before, after),
        "examples": before and examples.helped_and_hurt(before, after, explain),
    }


def _of_evaluation(result: Evaluation) -> dict[str, Any]:
    baseline = result.baseline
    content = _shared(baseline.matches if baseline else None, result.matches)
    if baseline:
        content["inputs"]["Baseline"] = baseline.matches.detections.origin
    return content | {
        "packages": _PACKAGES,
        "verdict": _verdict(result),
        "kept": _outcome("These detections", result),
        "detector": baseline and _outcome("Baseline", baseline),
    }


def _outcome(name: str, result: Evaluation) -> Outcome:
    metrics = {metric: float("nan") if value is None else value for metric, value in result.metrics.items()}
    return Outcome(name, metrics, result.change)


def _verdict(result: Evaluation) -> str:
    if result.metrics["AP"] is None:
        return "The truth has no object to find, so AP is undefined."
    if not result.baseline:
        recall = result.metrics[result.matches.protocol.recall_name]
        return f"These detections reach {points(result.metrics['AP'])} AP, with a recall of {points(recall)}."
    change = result.change["AP"]
    verb = {"up": "beat", "down": "fall short of", "level": "cannot be told from"}[html.direction(change)]
    return (
        f"These detections {verb} the baseline: {signed(change.value)} AP "
        f"(95% interval {signed(change.low)} to {signed(change.high)})."
    )


def _of_fit(result: FitResult, graph: Similarity | None) -> dict[str, Any]:
    from reopt.report.graph import graph_part
    from reopt.report.knowledge import matrix_part

    rules = {
        "protocol": result.settings["protocol"],
        "max_dets": result.settings.get("max_dets"),
        "areas": False,
    }
    before, after = (match(result.truth, rows, **rules) for rows in (result.detections, result.held_out))
    unchanged = result.model.method == "none"
    content = _shared(None, before) if unchanged else _shared(before, after, result.explain)
    ap, recall = (result.detector.metrics[name] for name in ("AP", result.recall_name))
    sweeps = []
    if result.sweeps:
        sweeps.append(charts.ap_against_recall(result.sweeps, ap, recall, result.recall_name))
        sweeps.append(charts.ap_by_epsilon(result.sweeps, ap))
    frequency = next((s for s in result.matrices if s.name == "frequency"), None)
    return content | {
        "packages": _PACKAGES + _FITTING_PACKAGES,
        "detections": result.detections,
        "result": result,
        "unchanged": unchanged,
        "verdict": result.verdict,
        "kept": result.kept,
        "detector": result.detector,
        "sweeps": sweeps,
        "matrices": [matrix_part(s) for s in result.matrices],
        "graph": graph and graph_part(graph, frequency or graph),
    }
