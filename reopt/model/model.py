"""A fitted model: everything that re-scoring needs, with no server."""

import hashlib
import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from reopt.data.detections import Detections, concatenated
from reopt.data.images import ImageId
from reopt.data.rules import Rules
from reopt.data.several import one_after_another
from reopt.model import stored
from reopt.model.detector import Detector
from reopt.model.explain import Explanation, explain_image, find_image
from reopt.model.held_out import apply_by_image
from reopt.model.inputs import AnyDetections, Input, check_outputs, in_fitted_order
from reopt.model.numbering import refuse_translated
from reopt.model.parts import ModelParts
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, write_bytes
from reopt.support.wording import counted

log = logging.getLogger(__name__)

Method = Literal["none", "paper", "learned", "calibration", "thresholds"]

_FRAMES_CHECKED = (10, 100)


@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelParts):
    """What `fit` keeps. An image gets the same scores alone as in a batch."""

    @property
    def method(self) -> Method:
        """Which method was kept. The last two are a working point on the detector's own scores."""
        if self.pipeline.method:
            return "learned" if self.pipeline.learned else "paper"
        point = self.working_point
        return "none" if point is None else "calibration" if point.thresholds is None else "thresholds"

    @property
    def moves_boxes(self) -> bool:
        """Whether its boxes may differ from the detector's."""
        learned, pooling = self.pipeline.learned, self.pipeline.pooling
        return bool((learned and learned.mover) or (pooling and pooling.fuses))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the model's content."""
        return hashlib.sha256(stored.encode(self, self.method)).hexdigest()

    def rescore(
        self,
        detections: AnyDetections,
        ignore_unknown: bool = False,
        *,
        check: bool = True,
        rules: Rules | None = None,
    ) -> Detections:
        """Re-score detections as they were read or adapted, ready to be written back or drawn.

        A model of several detectors takes a list in the order of its fit, or a dict by their names.
        Rows of classes that the model lacks are an error, or with `ignore_unknown` stay as they are.
        `check` refuses a batch that is plainly another detector's.
        `rules` apply to the new scores, before any thresholds of the model.
        """
        given = Input.of(self, in_fitted_order(self.detectors, detections), ignore_unknown)
        if given.joined and given.joined.aside:
            log.info("%s", given.joined.aside)
        if given.joined and self.method == "none" and not rules:
            return given.originals[0]
        if check and len(given.rows.images) > 1:
            self._check_batch(given)
        elif check and given.parts:
            self._check_frame(given.parts)
        return given.finished(self, self.apply(given.rows), rules, ignore_unknown)

    def apply(self, rows: Detections) -> Detections:
        """The pipeline's result for rows that are joined already. Fitted images get their held-out scores."""
        found = self.fitted_images.find(rows) if self.fitted_images else None
        if found is None or self.fitted_images is None:
            return self.pipeline.apply(rows)
        fitted = found >= 0
        if len(found) > 1:
            log.info("%s took part in the fit, and so get held-out scores.", counted(fitted.sum(), "image"))
        chosen = np.where(fitted[:, None], self.fitted_images.chosen[found], -1)
        held_out = apply_by_image(rows, self.fitted_images.pipelines, chosen)
        return (
            held_out
            if fitted.all()
            else concatenated([held_out, self.pipeline.apply(rows[~fitted[rows.image]])])
        )

    def explain(
        self,
        detections: AnyDetections,
        image: ImageId | None = None,
        ignore_unknown: bool = False,
        *,
        check: bool = True,
        rules: Rules | None = None,
    ) -> list[Explanation]:
        """Why each box of one image goes up or down. `image` is its id or file name; one frame needs none."""
        given = Input.of(self, in_fitted_order(self.detectors, detections), ignore_unknown)
        if check and len(given.rows.images) > 1:
            self._check_batch(given)
        at = find_image(given.rows, image)
        rows, weak = given.rows.take_images(at), given.weak and given.weak.take_images(at)
        found = self.fitted_images.find(rows) if self.fitted_images else None
        pipelines = [self.pipeline]
        if found is not None and self.fitted_images:
            pipelines = [self.fitted_images.pipelines[each] for each in self.fitted_images.chosen[found[0]]]
        return explain_image(self, pipelines, rows, weak, rules, ignore_unknown)

    def save(self, path: AnyPath) -> None:
        """Write the model as one JSON file."""
        write_bytes(path, stored.encode(self, self.method))

    @cached_property
    def _first_frames(self) -> list[list[Detections]]:
        return []

    def _check_batch(self, given: Input) -> None:
        if self.sources:
            for detector, original in zip(self.detectors, given.originals, strict=True):
                refuse_translated(detector, original, self.labels)
        if given.parts:
            check_outputs(self.detectors, given.parts)

    def _check_frame(self, parts: list[Detections]) -> None:
        """A frame says too little, so a loop's first ones are checked together."""
        if len(frames := self._first_frames) < max(_FRAMES_CHECKED):
            frames.append(parts)
            if len(frames) in _FRAMES_CHECKED:
                try:
                    check_outputs(
                        self.detectors, [one_after_another(each) for each in zip(*frames, strict=True)]
                    )
                except InputError as error:  # Stopping a video on the word of one scene would be worse.
                    log.warning("Over its first %d frames, %s", len(frames), error)

    def __repr__(self) -> str:
        return f"<Model: {self.method}, {len(self.labels):,} labels>"


def load_model(path: AnyPath) -> Model:
    """Read a model that `fit` or `run` wrote, in this or any earlier release."""
    return stored.load(path, Model)


def explain_rules(
    detections: Detections, rules: Rules, image: ImageId | None = None, ignore_unknown: bool = False
) -> list[Explanation]:
    """Which rules lower each box of one image, where there is no model."""
    unchanging = Model(detections.labels, (Detector.of(detections.origin, detections[:0]),))
    return unchanging.explain(detections, image, ignore_unknown, rules=rules)
