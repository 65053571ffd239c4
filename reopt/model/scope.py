"""The kind of input that a model was fitted on, and the refusal of input on which it could do harm."""

from dataclasses import dataclass

import numpy as np

from reopt.data.detections import Detections
from reopt.data.joining.images import image_name
from reopt.support.errors import InputError

_IMAGES_TO_TELL = 30
_PERCENTS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Scope:
    """What the model needs, how it cuts each image, and how low the scores went that it was fitted on."""

    sizes: bool
    probabilities: bool
    top: int | None
    min_score: float | None
    scores: tuple[float, ...]
    """Percentiles of all scores."""
    image_lows: tuple[float, ...]
    """Percentiles of each image's lowest score."""

    def __post_init__(self) -> None:
        if not len(self.scores) == len(self.image_lows) == len(_PERCENTS):
            raise ValueError("the percentiles of the fitted scores are incomplete")

    @classmethod
    def of(cls, detections: Detections, sizes: bool, top: int | None, min_score: float | None) -> "Scope":
        """The scope of these detections, which have at least one row."""
        lows = np.minimum.reduceat(detections.score, np.unique(detections.offsets)[:-1])
        scores, image_lows = (
            tuple(np.quantile(each, _PERCENTS).tolist()) for each in (detections.score, lows)
        )
        return cls(sizes, detections.probabilities is not None, top, min_score, scores, image_lows)

    @property
    def floor(self) -> float:
        """Rows below this are of a kind that the model never saw. They keep their score and sway no other."""
        return 0.8 * self.scores[0]

    def check(self, detections: Detections) -> None:
        """Raise if the detections lack something that the model relies on."""
        if not len(detections):
            return
        if self.sizes and (unsized := np.isnan(detections.images.sizes[detections.image, 0])).any():
            images = np.unique(detections.image[unsized])
            raise InputError(
                detections.origin,
                f"the model was fitted with image sizes, and those of {len(images):,} images are unknown, "
                f"such as {image_name(detections.images, int(images[0]))!r}. Give --images with their "
                "pictures or a COCO file of them (in Python, size=), or fit again with --no-sizes.",
            )
        if self.probabilities and detections.probabilities is None:
            raise InputError(
                detections.origin,
                "the model was fitted on full class probabilities, and these have one score a row. "
                "Give the probabilities (.npz), or fit again on detections of this kind.",
            )
        if len(detections.images) >= _IMAGES_TO_TELL:
            self._refuse_high_cut(detections)

    def _refuse_high_cut(self, detections: Detections) -> None:
        lowest, fitted = float(detections.score.min()), self.scores[0]
        images = np.count_nonzero(np.diff(detections.offsets))
        rows_lost, images_lower = (
            np.mean(np.array(each) < lowest) for each in (self.scores, self.image_lows)
        )
        much_higher = lowest > max(1.5 * fitted, fitted + 0.03) and rows_lost > 0.15
        by_chance = (1 - images_lower) ** images > 1e-6
        if images >= _IMAGES_TO_TELL and much_higher and not by_chance:
            cut = np.floor(lowest * 100) / 100
            raise InputError(
                detections.origin,
                f"its lowest score over {images:,} images is {lowest:.3g}, but the model was fitted on "
                f"scores down to {fitted:.2g} and relies on the weak boxes. Run the detector with that "
                f"threshold, or make a model for this one with `reopt fit --min-score {cut:g}`.",
            )
