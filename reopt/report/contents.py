"""Which sections each kind of report has, and what goes into them."""

from pathlib import PurePath
from typing import Any

from reopt.data.similarity import Similarity
from reopt.diagnosis.diagnosis import Diagnosis, tried_by
from reopt.fitting.ablation import MOVED, SECOND_LABELS
from reopt.fitting.result import FitResult, Outcome, Step
from reopt.metrics import match
from reopt.metrics.comparison import Comparison
from reopt.metrics.evaluation import Evaluation
from reopt.metrics.pairing import partners
from reopt.report.paired import Paired
from reopt.report.sections.classes import classes_part
from reopt.report.sections.confusion import confusion_part
from reopt.report.sections.detectors import detector_rows, is_of_a_detector
from reopt.report.sections.examples import Explain, helped_and_hurt
from reopt.report.sections.hybrid_graph import graph_part
from reopt.report.sections.label_mistakes import mistakes_part
from reopt.report.sections.matrices import matrix_part
from reopt.report.sections.moves import moves_part
from reopt.report.sections.scores import scores_part
from reopt.report.sections.sweeps import sweep_charts
from reopt.report.sections.thresholds import thresholds_part
from reopt.report.sections.vocabularies import vocabularies_part
from reopt.support.arrays import Floats

Content = dict[str, Any]


def of_diagnosis(diagnosis: Diagnosis, thresholds: Floats | None = None) -> Content:
    """The sections that every report has. `thresholds` are a model's."""
    after, before = diagnosis.matches, diagnosis.before.matches if diagnosis.before else None
    return {
        "title": PurePath(after.detections.origin).name,
        "truth": after.truth,
        "boxes": len(after.detections),
        "protocol": after.protocol,
        "scenes": None,
        "inputs": {"Truth": after.truth.origin, "Detections": after.detections.origin},
        "settings": diagnosis.settings,
        "diagnosis": diagnosis,
        "confusion": confusion_part(diagnosis),
        "mistakes": mistakes_part(diagnosis),
        "thresholds": thresholds_part(before, after, diagnosis.settings.get("threshold")),
        "classes": classes_part(diagnosis, thresholds),
    }


def of_evaluation(result: Evaluation | Comparison) -> Content:
    """Of several files, all are in the table of metrics, and the best is in the other sections."""
    several = isinstance(result, Comparison)
    files = result if isinstance(result, Comparison) else Comparison({"These detections": result})
    best, outcomes = (
        files.results[files.best],
        {name: _outcome(name, each) for name, each in files.results.items()},
    )
    before = Diagnosis(best.baseline.matches) if best.baseline else None
    diagnosis = Diagnosis(best.matches, before, settings=best.settings)
    content = of_diagnosis(diagnosis) | _changes(diagnosis)
    content["inputs"] |= {"Detections": ", ".join(files.results)} if several else {}
    content["inputs"] |= {"Baseline": before.matches.detections.origin} if before else {}
    return content | {
        "scenes": best.scenes,
        "threshold": best.threshold,
        "outcomes": list(outcomes.values()),
        "best": outcomes[files.best],
        "baseline": best.baseline and _outcome("Baseline", best.baseline),
    }


def of_fit(result: FitResult, graph: Similarity | None) -> Content:
    """`graph` holds the hybrid graph's links."""
    model, protocol = result.model, result.settings["protocol"]
    before, after = (
        match(result.truth, rows, protocol, areas=False) for rows in (result.detections, result.held_out)
    )
    useless = {step.outcome.name for step in result.steps if not _gains(step, result.metric)}
    tried = [
        name for name, step in (("move_boxes", MOVED), ("second_labels", SECOND_LABELS)) if step in useless
    ]
    diagnosis = Diagnosis(
        after, Diagnosis(before) if model.pipeline.method else None, tried + tried_by(model)
    )
    content = of_diagnosis(diagnosis, model.working_point.thresholds if model.working_point else None)
    frequency = next((s for s in result.matrices if s.name == "frequency"), None)
    return (content | _changes(diagnosis, result.explain)) | {
        "title": " + ".join(each.name for each in model.detectors),
        "boxes": len(result.held_out if model.sources else result.detections),
        "scenes": result.scenes,
        "settings": result.settings,
        "result": result,
        "unchanged": not diagnosis.before,
        "detectors": detector_rows(result),
        "vocabularies": vocabularies_part(result),
        "steps": [step for step in result.steps if not is_of_a_detector(step)],
        "sweeps": sweep_charts(result),
        "matrices": [matrix_part(s) for s in result.matrices],
        "graph": graph and graph_part(graph, frequency or graph),
    }


def _gains(step: Step, metric: str) -> bool:
    return step.added.direction == step.outcome.change[metric].direction == "up"


def _changes(diagnosis: Diagnosis, explain: Explain | None = None) -> Content:
    """The sections that follow each box from before to after. Only a fit can `explain`, and keeps records."""
    if not diagnosis.before:
        return dict.fromkeys(("scores", "moves", "examples"))
    before, after = diagnosis.before.matches, diagnosis.matches
    paired = Paired(before, after, partners(before.detections, after.detections, same_records=bool(explain)))
    return {
        "scores": scores_part(paired),
        "moves": moves_part(paired),
        "examples": helped_and_hurt(paired, explain),
    }


def _outcome(name: str, result: Evaluation) -> Outcome:
    metrics = {metric: float("nan") if value is None else value for metric, value in result.metrics.items()}
    return Outcome(name, metrics, result.change)
