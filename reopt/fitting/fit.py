"""The whole fit: try the methods, choose, guard, and measure on images that took no part in any of it."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from reopt.data.detections import Detections, concatenated, repeats
from reopt.data.joining.join import Joined
from reopt.data.similarity import Similarity
from reopt.data.truth import Truth
from reopt.fitting import guard, verdict
from reopt.fitting.analysis import Ladder, sweeps
from reopt.fitting.choice import EACH_AND_ALL, Choice
from reopt.fitting.experiment import NONE, Experiment, Knowledge
from reopt.fitting.given import as_knowledge
from reopt.fitting.preparation import joined_for_fitting
from reopt.fitting.result import FitResult, Outcome
from reopt.fitting.settings import Settings
from reopt.fitting.tuning import describe
from reopt.methods.update import cut
from reopt.metrics import Change, ap_ar, at_threshold, points
from reopt.model.explain import explain_image
from reopt.model.model import Model
from reopt.model.reasons import Explanation
from reopt.support.errors import SettingError

log = logging.getLogger(__name__)


def fit(
    truth: Truth,
    detections: Detections,
    s: Similarity | Sequence[Similarity] | Knowledge = (),
    *,
    ignore_unknown: bool = False,
    analyse: bool = False,
    **options: Any,
) -> FitResult:
    """Fit a model to a detector's output on labelled images that the detector did not train on.

    `s` is any number of matrices. `options` are the fields of `Settings`, such as `method="paper"` or
    `second_labels=True`. `analyse` also measures the controls and where the gain comes from, which takes
    a few times as long.
    """
    settings = Settings(**options)
    truth, joined = joined_for_fitting(truth, detections, ignore_unknown)
    settings = replace(settings, sizes=settings.sizes and _sizes_known(joined))
    rows = cut(joined.detections, settings.top, settings.min_score)
    knowledge = s if callable(s) else as_knowledge([s] if isinstance(s, Similarity) else s, truth)
    experiment = Experiment(truth, rows, knowledge, settings)
    if not experiment.matrices(NONE) and settings.method == "paper":
        raise SettingError(
            "--method paper needs a matrix. Give --s S.csv, from `kgstore export-s`, or use `reopt run`."
        )
    # Folds run side by side, and a BLAS with several threads would round differently from machine to machine.
    with threadpool_limits(1, "blas"):
        return _fit(experiment, joined, analyse)


def _sizes_known(joined: Joined) -> bool:
    """Whether a model that uses sizes could re-score the whole input."""
    if not joined.detections.images.has_sizes:
        return False
    if np.isnan(joined.original.images.sizes[list(joined.aside.images)]).any():
        log.info("The unlabelled images have no sizes, so the model does without. Give --images to use them.")
        return False
    return True


def _fit(experiment: Experiment, joined: Joined, analyse: bool) -> FitResult:
    settings, detector, choice = experiment.settings, experiment.detections, Choice(experiment)
    mismatch = guard.mismatch(experiment) if len(detector) else ""
    # Every training set, down to those of the inner cross-validation, needs some rows.
    trainable = len(np.unique(experiment.fold[detector.image])) >= 3 and not (mismatch and settings.guard)
    best = experiment.held_out(choice) if trainable else detector
    replicates = experiment.replicates(best)
    change = Change.between(experiment.baseline[settings.metric], replicates[settings.metric])
    learned = trainable and all((made := choice(without)) and made.learned for without in EACH_AND_ALL)
    ranked = learned and settings.objective == "ap"
    ranking_z = guard.ranking_z(experiment, _in_row_order(best, detector)) if ranked else 0.0
    evidence = guard.Evidence(len(experiment.truth.images), len(detector), change, ranking_z, mismatch)
    kept = choice(NONE) if trainable and (evidence.enough or not settings.guard) else None
    if kept is None:
        best, replicates = detector, experiment.baseline

    identity = Similarity.identity(detector.labels.names) if analyse else None
    ladder = Ladder(choice)
    if trainable and settings.method != "paper":
        if analyse:
            ladder.climb()
        if analyse or settings.second_labels:
            ladder.add_second_labels()
    outcome = experiment.outcome(f"kept: {verdict.title(kept)}", replicates)
    sentence = verdict.verdict(kept, evidence, settings)
    methods = _methods(choice, identity) if trainable else []
    notes = [
        *([verdict.control_note(methods, settings.metric)] if analyse and kept and kept.update else []),
        *_cut_note(experiment, joined),
        *verdict.notes(experiment, kept, evidence, ladder),
    ]
    record = {"verdict": sentence, "images": evidence.images, "settings": asdict(settings)}
    record |= {"metrics": outcome.metrics, "change": outcome.change}
    model = Model(detector.labels, kept, msgspec.json.decode(msgspec.json.encode(record)))

    def explain(image: int) -> list[Explanation]:
        rescorer = kept and choice(frozenset({int(experiment.fold[image])}))
        return explain_image(Model(detector.labels, rescorer), detector.take_images(np.array([image])))

    return FitResult(
        model=model,
        verdict=sentence,
        notes=notes,
        metric=settings.metric,
        recall_name=settings.recall_name,
        detector=experiment.outcome("detector", experiment.baseline),
        methods=methods,
        kept=outcome,
        before=at_threshold(experiment.match(detector), settings.threshold),
        after=at_threshold(experiment.match(best), settings.threshold),
        truth=experiment.truth,
        detections=experiment.in_truth_labels(detector),
        held_out=experiment.in_truth_labels(best),
        rescored=_rescored(joined, best, model),
        matrices=list(experiment.matrices(NONE)),
        explain=explain,
        settings=asdict(settings),
        steps=ladder.steps,
        knowledge=ladder.knowledge,
        knowledge_over_none=ladder.knowledge_over_none,
        sweeps=sweeps(experiment, identity) if identity and trainable else [],
    )


def _in_row_order(rescored: Detections, detector: Detections) -> Detections:
    """The detector's own rows, in its order, with their new scores."""
    own = ~repeats(rescored.row)
    score = np.empty(detector.row.max() + 1)
    score[rescored.row[own]] = rescored.score[own]
    return replace(detector, score=score[detector.row])


def _methods(choice: Choice, control: Similarity | None) -> list[Outcome]:
    """What each method does on held-out images, without the guard."""
    experiment, settings, found = choice.experiment, choice.experiment.settings, []
    controls = [choice.tuned(lambda without: control)] if control and settings.method != "learned" else []
    for tuner in (*choice.tuners, *controls):
        update, replicates = tuner.best(NONE)[1], experiment.replicates(experiment.held_out(tuner))
        found.append(
            experiment.outcome(f"update, {update.s.name} S", replicates, tuner in controls, describe(update))
        )
    if settings.method != "paper":
        found.append(experiment.outcome("learned", experiment.replicates(choice.first.held_out(NONE))))
    if settings.second_labels:
        found.append(
            experiment.outcome("learned, second labels", experiment.replicates(choice.second.held_out(NONE)))
        )
    return found


def _cut_note(experiment: Experiment, joined: Joined) -> list[str]:
    dropped = len(joined.detections) - len(experiment.detections)
    if not dropped:
        return []
    whole = points(ap_ar(experiment.match(joined.detections))[0])
    return [
        f"The cut drops {dropped:,} rows, and every figure is of those that remain. "
        f"Uncut, the detector's AP is {whole}."
    ]


def _rescored(joined: Joined, held_out: Detections, model: Model) -> Detections:
    """The input's rows: held-out scores on labelled images, and the final model's on the others."""
    if model.rescorer is None:
        return joined.original
    restored = joined.restore(held_out)
    if not joined.aside.images:
        return restored
    unlabelled = np.isin(np.arange(len(restored.images)), joined.aside.images)[restored.image]
    return concatenated(
        [restored.take_rows(~unlabelled), model.rescore(restored.take_rows(unlabelled), ignore_unknown=True)]
    )
