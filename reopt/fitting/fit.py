"""The whole fit: try the methods, choose, guard, and measure on images that took no part in any of it."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from reopt.data.detections import Detections
from reopt.data.joining.images import match_images
from reopt.data.similarity import Similarity
from reopt.data.translation import Translation
from reopt.data.truth import Truth
from reopt.fitting import guard, truth_checks, verdict
from reopt.fitting.ablation import Ablation, sweeps
from reopt.fitting.choice import Choice
from reopt.fitting.experiment import Experiment
from reopt.fitting.folds import NO_FOLD
from reopt.fitting.knowledge import Knowledge
from reopt.fitting.preparation import Prepared, prepare
from reopt.fitting.result import FitResult, Outcome
from reopt.fitting.settings import Settings
from reopt.fitting.thresholds import fit_working_point
from reopt.fitting.tuning import tuned_settings
from reopt.methods.pooling.pooling import Pooling
from reopt.metrics import GivenGroups, at_threshold, points
from reopt.model.explain import explain_image
from reopt.model.held_out import FittedImages, apply_by_image
from reopt.model.inputs import AnyDetections, Input
from reopt.model.model import Model
from reopt.model.pipeline import Pipeline
from reopt.model.reasons import Explanation
from reopt.support.arrays import Ints
from reopt.support.errors import SettingError


def fit(
    truth: Truth,
    detections: AnyDetections,
    s: Similarity | Sequence[Similarity] = (),
    *,
    translate: Translation | None = None,
    groups: GivenGroups = None,
    ignore_unknown: bool = False,
    analyse: bool = False,
    **options: Any,
) -> FitResult:
    """Fit a model to a detector's output on labelled images that the detector did not train on.

    `detections` may also be a list or dict with the output of several detectors, which are then fused.
    `s` is any number of matrices, and `translate` a map from the detectors' labels to the truth's.
    `groups` says which images are related; by default they are found. `options` are the fields of `Settings`,
    such as `move_boxes=True`. `analyse` also measures where the gain comes from, which takes longer.
    """
    prepared = prepare(truth, detections, Settings(**options), translate, groups, ignore_unknown)
    matrices = [s] if isinstance(s, Similarity) else s
    return fit_prepared(prepared, Knowledge(prepared.truth, prepared.rows.labels, matrices), analyse)


def fit_prepared(prepared: Prepared, knowledge: Knowledge, analyse: bool) -> FitResult:
    """`fit`, once its inputs are joined."""
    if not len(knowledge) and prepared.settings.method == "paper":
        raise SettingError(
            "--method paper needs a matrix that was not counted from the truth. "
            "Give --s with one from `kgstore export-s`, or use `reopt run`."
        )
    # Folds run side by side, and a BLAS with several threads would round differently from machine to machine.
    with threadpool_limits(1, "blas"):
        return _Fit(Experiment(prepared, knowledge), analyse).result()


class _Fit:
    def __init__(self, experiment: Experiment, analyse: bool) -> None:
        self.experiment, self.settings, self.analyse = experiment, experiment.settings, analyse
        self.choice, self.ablation = (choice := Choice(experiment)), Ablation(choice)
        fault = truth_checks.mismatch(experiment) if len(experiment.detections) else ""
        # Every training set, down to those of the inner cross-validation, needs some rows.
        folds_with_rows = len(np.unique(experiment.folds.of_image[experiment.detections.image, 0]))
        self.trainable = folds_with_rows >= 3 and not (fault and self.settings.guard)

        unchanged: tuple[Sequence[Pipeline], Ints] = (
            [experiment.plain],
            np.zeros((len(experiment.groups), 1), int),
        )
        self.pipelines, self.chosen = choice.held_out_pipelines() if self.trainable else unchanged
        if all(pipeline.learned for pipeline in self.pipelines):  # The learner needs the same for itself.
            self.held_out, self.replicates = choice.learner.held_out, choice.learner.replicates
        else:
            self.held_out = apply_by_image(experiment.rows, self.pipelines, self.chosen)
            self.replicates = experiment.replicates(self.held_out)
        self.evidence = self._evidence(fault)
        keep = self.trainable and (self.evidence.enough or not self.settings.guard)
        self.kept = choice(NO_FOLD) if keep else experiment.plain
        if self.kept.method is None:
            self.pipelines, self.chosen = unchanged
            self.held_out, self.replicates = experiment.detections, experiment.baseline

        calibrated = self.settings.calibrated or not experiment.scored
        wanted = (calibrated or self.settings.precision) and not (self.evidence.fault and self.settings.guard)
        fitted = fit_working_point(experiment, self.held_out, calibrated) if wanted else None
        self.working_point = fitted[0] if fitted else None
        self.shipped = fitted[1] if fitted else None

    def _evidence(self, fault: str) -> guard.Evidence:
        experiment, ranking_z = self.experiment, 0.0
        learned = all(pipeline.learned for pipeline in self.pipelines)
        if learned and self.settings.objective == "ap" and experiment.prepared.sources is None:
            ranking_z = guard.ranking_z(experiment, self.choice.scores.held_out)
        if self.trainable and experiment.scenes >= guard.FEWEST_SCENES:
            fault = fault or truth_checks.gaps(experiment, self.held_out)
        change = experiment.change(experiment.baseline, self.replicates)
        return guard.Evidence(
            len(experiment.groups), experiment.scenes, len(experiment.detections), change, ranking_z, fault
        )

    def result(self) -> FitResult:
        experiment, settings, ablation = self.experiment, self.settings, self.ablation
        if self.trainable and settings.method != "paper":
            ablation.measure(self.analyse)
        with_update = self.analyse and self.trainable and not self.choice.fuses
        identity = Similarity.identity(experiment.rows.labels.names) if with_update else None
        methods = self._methods(identity) if self.trainable else []
        outcome = experiment.outcome(f"kept: {verdict.title(self.kept)}", self.replicates)
        sentence = verdict.verdict(experiment, self.kept, self.evidence, self.shipped)
        controlled = any(each.control for each in methods) and self.kept.method and not self.kept.learned
        model = self._model(sentence, outcome)
        return FitResult(
            model=model,
            verdict=sentence,
            notes=[
                *([verdict.control_note(methods, settings.metric)] if controlled else []),
                *self._cut_note(),
                *verdict.notes(self.choice, self.kept, self.evidence, ablation, self.shipped),
            ],
            metric=settings.metric,
            recall_name=settings.recall_name,
            detector=experiment.outcome(experiment.baseline_name, experiment.baseline),
            methods=methods,
            kept=outcome,
            before=at_threshold(experiment.match(experiment.detections), settings.threshold),
            after=at_threshold(experiment.match(self._calibrated(self.held_out)), settings.threshold),
            truth=experiment.truth,
            detections=experiment.in_truth_labels(experiment.detections),
            held_out=experiment.in_truth_labels(self._calibrated(self.held_out)),
            rescored=self._rescored(model),
            matrices=list(experiment.matrices(NO_FOLD)),
            explain=_Explainer(model, experiment.rows, self.pipelines, self.chosen),
            settings=asdict(settings),
            steps=ablation.with_kept(self.choice.learner if self.kept.learned else None),
            knowledge=ablation.knowledge,
            knowledge_over_none=ablation.knowledge_over_none,
            sweeps=list(sweeps(experiment, identity)) if identity else [],
            scenes=experiment.scenes,
            shipped=self.shipped,
            translation=experiment.prepared.translation,
        )

    def _calibrated(self, detections: Detections) -> Detections:
        return self.working_point.calibrated(detections) if self.working_point else detections

    def _model(self, sentence: str, outcome: Outcome) -> Model:
        experiment, settings, method = self.experiment, self.settings, self.kept.method
        record = {"verdict": sentence, "images": self.evidence.images, "scenes": self.evidence.scenes}
        record |= {"settings": asdict(settings), "metrics": outcome.metrics, "change": outcome.change}
        changes = bool(method or self.working_point)
        return Model(
            labels=experiment.rows.labels,
            detectors=experiment.prepared.detectors,
            pipeline=self.kept,
            top=settings.top if changes else None,
            min_score=settings.min_score if changes else None,
            probabilities=bool(method) and experiment.rows.probabilities is not None,
            fitted_images=FittedImages.of(experiment.rows, self.pipelines, self.chosen) if method else None,
            working_point=self.working_point,
            held_out=msgspec.json.decode(msgspec.json.encode(record)),
        )

    def _methods(self, control: Similarity | None) -> list[Outcome]:
        """What each method does on held-out images, without the guard."""
        experiment, settings, choice = self.experiment, self.settings, self.choice
        plain = {
            name: each for name, each in experiment.plain_options.items() if each is not experiment.plain
        }
        if choice.fuses and (sources := experiment.prepared.sources):
            plain["plain fusion"] = Pipeline(Pooling(sources, np.ones(len(sources), bool)))
        found = [
            experiment.outcome(name, experiment.replicates(each.apply(experiment.rows)))
            for name, each in plain.items()
        ]
        controls = (
            [choice.tuned(lambda left_out: control)] if control and settings.method != "learned" else []
        )
        for tuner in (*choice.tuners, *controls):
            update, replicates = tuner.best(NO_FOLD)[1], experiment.replicates(experiment.held_out(tuner))
            found.append(
                experiment.outcome(
                    f"update, {update.s.name} S", replicates, tuner in controls, tuned_settings(update)
                )
            )
        if settings.method == "paper":
            return found
        learners = {"learned": choice.scores}
        learners |= {"learned, moved boxes": choice.moves} if choice.may_move else {}
        learners |= {"learned, second labels": choice.second} if settings.second_labels else {}
        return found + [experiment.outcome(name, learner.replicates) for name, learner in learners.items()]

    def _cut_note(self) -> list[str]:
        experiment = self.experiment
        if not (dropped := len(experiment.prepared.uncut) - len(experiment.rows)):
            return []
        whole = points(experiment.ap(experiment.plain.apply(experiment.prepared.uncut)))
        return [
            f"The cut drops {dropped:,} rows, and every figure is of those that remain. Uncut, the "
            f"detector's AP is {whole}."
        ]

    def _rescored(self, model: Model) -> Detections:
        """The input's rows: held-out scores on labelled images, and the final model's on the others."""
        given = Input.of(model, self.experiment.prepared.originals, ignore_unknown=True)
        if given.joined and model.method == "none":
            return given.originals[0]
        found = match_images(given.rows.images, self.experiment.truth.images, given.rows.origin)
        if given.joined and (found >= 0).all() and len(given.rows) == len(self.experiment.rows):
            return given.finished(model, replace(self.held_out.take_images(found), images=given.rows.images))
        chosen = np.where((found >= 0)[:, None], self.chosen[found], len(self.pipelines))
        return given.finished(model, apply_by_image(given.rows, [*self.pipelines, model.pipeline], chosen))


class _Explainer:
    """Why each row of the truth's image at a position has its held-out score."""

    def __init__(self, model: Model, rows: Detections, pipelines: Sequence[Pipeline], chosen: Ints) -> None:
        self._model, self._rows, self._pipelines, self._chosen = model, rows, pipelines, chosen

    def __call__(self, image: int) -> list[Explanation]:
        pipelines = [self._pipelines[at] for at in self._chosen[image]]
        return explain_image(self._model, pipelines, self._rows.take_images([image]))
