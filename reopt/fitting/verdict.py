"""The result of a fit, in sentences."""

from collections.abc import Iterator

import numpy as np

from reopt.fitting.ablation import EQUAL_NAMES, MAP, MOVED, Ablation
from reopt.fitting.choice import Choice
from reopt.fitting.experiment import Experiment
from reopt.fitting.guard import FEWEST_SCENES, Evidence
from reopt.fitting.result import Outcome, Shipped
from reopt.fitting.tuning import tuned_settings
from reopt.methods.update import Update
from reopt.metrics import interval, points, signed, with_interval
from reopt.model.pipeline import Pipeline
from reopt.support.wording import counted, some

_HIGH_LOWEST_SCORE = 0.1
_FEWEST_GAPS = 10
_NEAR_ENOUGH = 0.03
_NOT_WORTH_FINDING = 0.003


def title(pipeline: Pipeline) -> str:
    """What to call a method."""
    if isinstance(update := pipeline.method, Update):
        return f"the update with {update.s.name} S ({tuned_settings(update)})"
    if (learned := pipeline.learned) is None:
        return "no change"
    fuses = pipeline.pooling and pipeline.pooling.fuses
    parts = ["moved boxes"] * bool(learned.mover and not fuses) + ["second labels"] * bool(
        learned.second_labels
    )
    return f"the learned {'fusion' if fuses else 'model'}" + f" with {' and '.join(parts)}" * bool(parts)


def verdict(experiment: Experiment, kept: Pipeline, evidence: Evidence, shipped: Shipped | None) -> str:
    """Whether to use the model, with the held-out gain and its interval."""
    sentence, wanted = _about_scores(experiment, kept, evidence, shipped), experiment.settings.precision
    if wanted and shipped and shipped.precision and shipped.precision.value < wanted - _NEAR_ENOUGH:
        return (
            f"{sentence} Do not rely on its thresholds: they reached a precision of only "
            f"{shipped.precision.value:.2f} on held-out images. Label more, or fit without --precision."
        )
    return sentence


def _about_scores(experiment: Experiment, kept: Pipeline, evidence: Evidence, shipped: Shipped | None) -> str:
    settings, pooled = experiment.settings, experiment.prepared.sources is not None
    scenes = f"{counted(evidence.scenes, 'independent scene')}"
    figure = (
        f"{settings.metric} by {(points if evidence.certain else signed)(evidence.change.value)} points "
        f"(95% interval {interval(evidence.change)}) on {evidence.images:,} held-out images ({scenes})"
        + f", over {experiment.baseline_name}" * pooled
        + ", against the detector cut in the same way" * bool(settings.top or settings.min_score)
    )
    if kept.method:
        if not evidence.enough:
            return f"Without the guard, kept {title(kept)}, with no gain to be trusted: it changed {figure}."
        if evidence.certain:
            return f"Use {title(kept)}: it raised {figure}."
        return f"Use {title(kept)}, though the size of its gain is unsure: it changed {figure}."
    if not evidence.rows:
        why = "there are no detections to learn from."
    elif evidence.fault:
        why = evidence.fault
    elif evidence.scenes < FEWEST_SCENES:
        why = f"{counted(evidence.images, 'labelled image')} ({scenes}) are too few to show a gain."
    elif evidence.change.low > 0:
        why = (
            f"on so few scenes an interval is too narrow, and must lie above half of the gain. The best "
            f"method changed {figure}. To use it at that risk, fit with --no-guard."
        )
    elif evidence.change.high < 0:
        why = f"the best method did harm. It changed {figure}."
    else:
        why = f"no method showed a gain beyond chance. The best changed {figure}."
    if shipped:
        return f"The model only {'sets thresholds' if shipped.precision else 'calibrates the scores'}: {why}"
    return f"The model changes nothing{f', and gives {experiment.baseline_name}' * pooled}: {why}"


def notes(
    choice: Choice, kept: Pipeline, evidence: Evidence, ablation: Ablation, shipped: Shipped | None
) -> Iterator[str]:
    """What else the user should know."""
    experiment = choice.experiment
    if not evidence.rows:
        return
    if shipped:
        yield from _working_point(shipped)
    if not evidence.certain and not evidence.fault:
        yield _what_would_settle_it(experiment, evidence)
    if not evidence.fault:
        yield from _moving(choice, ablation)
        yield from _sources(experiment, kept, ablation)
        yield from _knowledge(experiment, kept, evidence, ablation)
    yield from _coverage(experiment)
    yield "These figures hold only if the detector did not train on the truth's images."


def control_note(methods: list[Outcome], metric: str) -> str:
    """What the update does without any knowledge."""
    change = with_interval(next(each for each in methods if each.control).change[metric])
    return f"With the identity matrix, which holds no knowledge, the update changes {metric} by {change}."


def _working_point(shipped: Shipped) -> Iterator[str]:
    if reached := shipped.precision:
        yield (
            f"At its thresholds, precision is {reached.value:.3f} (95% interval {max(reached.low, 0):.3f} to "
            f"{reached.high:.3f}), and it finds {shipped.found:,} of the {shipped.objects:,} objects. "
            f"With one threshold for that precision, the detector finds {shipped.found_by_detector:,}"
            f"{', so that does as well' * (shipped.found <= shipped.found_by_detector)}. Like any cut, the "
            "thresholds lower AP, so judge its output by precision and recall."
        )
        if shipped.never_kept:
            yield f"No box of these classes is sure enough to be kept: {some(shipped.never_kept)}."
    if shipped.calibration_error is not None:
        yield (
            "Its scores are the chance of a hit at IoU 0.5, with an expected calibration error of "
            f"{shipped.calibration_error:.3f}."
        )


def _what_would_settle_it(experiment: Experiment, evidence: Evidence) -> str:
    settings = experiment.settings
    more = "more labelled images" + " of other scenes" * (evidence.scenes < 0.9 * evidence.images)
    if evidence.enough:
        return (
            "The interval includes zero, but hits rose above misses within their classes by "
            f"{evidence.ranking_z:.1f} standard errors. With {more} the interval narrows."
        )
    if settings.objective == "recall" and not settings.relabels and settings.protocol != "paper":
        return (
            "New scores alone cannot raise recall under this protocol. Try --second-labels or --method paper."
        )
    if evidence.scenes < 1000 or evidence.change.high > _NOT_WORTH_FINDING:
        return f"With {more} the model learns more, and a gain is easier to show."
    return "More labelled images are unlikely to change that." + " Try --method learned." * (
        settings.method == "paper"
    )


def _moving(choice: Choice, ablation: Ablation) -> Iterator[str]:
    if (step := ablation.step(MOVED)) is None or choice.fuses:
        return
    added = f"{with_interval(step.added)} {choice.settings.metric}"
    if choice.first is choice.moves:
        yield f"Of the change, moving the boxes gives {added}."
    elif not choice.moving_helps:
        yield f"The boxes stay where they are: moving them showed no gain, at {added}."
    else:
        yield f"With --move-boxes, the model would also correct each box, for a further {added}."


def _sources(experiment: Experiment, kept: Pipeline, ablation: Ablation) -> Iterator[str]:
    metric = experiment.settings.metric
    if step := ablation.step(MAP):
        added = f"{with_interval(step.added)} {metric}"
        shuffled = (
            f", and {with_interval(change)} over a shuffled map"
            if (change := ablation.map_over_shuffled)
            else ""
        )
        if kept.pooling and not kept.pooling.used.all():
            yield "The map did not help where the detector has the label's own name, so it is not used there."
        elif step.over == EQUAL_NAMES:
            yield f"The map adds {added} over equal names alone{shuffled}."
        else:
            yield f"Learning how far to trust the map adds {added} over {step.over}{shuffled}."
    for detector in experiment.prepared.detectors:
        if (step := ablation.step(f"with {detector.name}")) and not step.added.low > 0:
            yield (
                f"{detector.name} adds nothing beyond chance to the others: {with_interval(step.added)} "
                f"{metric}."
            )


def _knowledge(
    experiment: Experiment, kept: Pipeline, evidence: Evidence, ablation: Ablation
) -> Iterator[str]:
    if (over_shuffled := ablation.knowledge) and (over_none := ablation.knowledge_over_none):
        added = (
            f"{with_interval(over_shuffled)} {experiment.settings.metric} over a shuffled matrix, "
            f"and {with_interval(over_none)} over none"
        )
        if over_shuffled.low > 0 and over_none.low > 0:
            yield f"Knowledge of which labels go together adds {added}."
        else:
            yield f"Knowledge of which labels go together adds nothing beyond chance: {added}."


def _coverage(experiment: Experiment) -> Iterator[str]:
    """Signs that truth and detections cover different images, classes or scores."""
    truth, found = experiment.truth, experiment.detections
    labelled, best = np.diff(truth.offsets) > 0, np.zeros(len(truth.images))
    np.maximum.at(best, found.image, found.score)
    sure, empty = (
        np.count_nonzero(best[~labelled] > np.median(best[labelled])),
        np.count_nonzero(best[labelled] == 0),
    )
    if sure >= max(_FEWEST_GAPS, 0.25 * np.count_nonzero(~labelled)) and not truth.coverage:
        yield (
            f"{np.count_nonzero(~labelled):,} images have no objects, yet the detector is sure of some on "
            f"{sure:,} of them. If they were never labelled, take them out of the truth and give "
            "--ignore-unknown."
        )
    if empty >= max(_FEWEST_GAPS, 0.25 * np.count_nonzero(labelled)):
        yield (
            f"{empty:,} images with objects have no detection, and count as missed. "
            "If the detector never saw them, take them out of the truth."
        )
    if len(unseen := np.setdiff1d(truth.label[~truth.crowd], experiment.rows.label)):
        yield (
            f"The detector never finds {len(unseen):,} of the truth's classes, such as "
            f"{truth.labels.names[unseen[0]]}. Each counts as AP 0, before and after."
        )
    if (
        experiment.scored
        and found.score.min() >= _HIGH_LOWEST_SCORE
        and experiment.settings.min_score is None
    ):
        yield (
            f"The lowest score is {found.score.min():.2f}. A lower threshold in the detector, such as "
            "0.01, leaves more to gain."
        )
