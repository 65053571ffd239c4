"""The rules of each way of scoring detections."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reopt.data.truth import Truth
from reopt.support.arrays import Floats
from reopt.support.errors import SettingError

SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
_ANY_SIZE = (0, 1e10)
_NO_CAP = 2**62
_USUAL_CAPS = {"coco": 100, "voc07": _NO_CAP, "lvis": 300, "paper": 100}
# Computed as pycocotools does: a level that is one bit off moves AP in the fourth decimal.
_COCO_IOUS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True)
class Protocol:
    """`coco`, `voc07`, `lvis` or `paper`, with the most rows that count."""

    name: str
    cap: int
    exact_levels: bool = False
    """Whether AP's recall levels are exact hundredths, as in tidecv, and not rounded as in pycocotools."""

    @classmethod
    def named(cls, name: str, max_dets: int | None = None) -> Self:
        """The protocol of that name, with its usual cap unless `max_dets` replaces it."""
        if name.lower() not in _USUAL_CAPS:
            raise SettingError(f"There is no protocol {name!r}. Choose one of: {', '.join(_USUAL_CAPS)}.")
        if max_dets is not None and max_dets < 1:
            raise SettingError(f"--max-dets is {max_dets}. It must be 1 or more.")
        return cls(name.lower(), min(max_dets or _USUAL_CAPS[name.lower()], _NO_CAP))

    @classmethod
    def for_truth(cls, truth: Truth, name: str | None = None, max_dets: int | None = None) -> Self:
        """Without a name, the truth's own: `lvis` if it lists the classes that were checked, else `coco`."""
        rules = cls.named(("lvis" if truth.coverage else "coco") if name is None else name, max_dets)
        if rules.federated and not truth.coverage:
            raise SettingError(
                f"--protocol lvis needs each image's `neg_category_ids`, and {truth.origin} has none. "
                "Use --protocol coco."
            )
        return rules

    @property
    def federated(self) -> bool:
        """Whether a row can be false only where its class was fully labelled, as in LVIS."""
        return self.name == "lvis"

    @property
    def devkit(self) -> bool:
        """Whether the VOC devkit's rules hold, and not COCO's."""
        return self.name == "voc07"

    @property
    def caps_whole_image(self) -> bool:
        """Whether the cap counts an image's rows across classes."""
        return self.name == "paper" or (self.name != "coco" and self.cap != _NO_CAP)

    @property
    def ious(self) -> Floats:
        """The IoU thresholds. The first is 0.5."""
        return _COCO_IOUS[:1] if self.devkit else _COCO_IOUS

    @property
    def recall_name(self) -> str:
        """The name of the main recall metric: `AR100`, or `AR` under `voc07`."""
        return "AR" if self.devkit else f"AR{self.cap}"

    @property
    def recall_caps(self) -> dict[str, int]:
        """Each recall metric over all sizes, and its cap."""
        few = {} if self.devkit or self.federated else {"AR1": 1, "AR10": 10}
        return few | {self.recall_name: self.cap}

    def area_ranges(self, by_size: bool) -> Floats:
        """The smallest and largest area that count: for all objects, then for each of `SIZES`."""
        if self.devkit:
            return np.array([[-np.inf, np.inf]])
        return np.array([_ANY_SIZE, *(SIZES.values() if by_size else ())], np.float64)
