"""What would gain most, in sentences that each end in something to do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from reopt.diagnosis.label_mistakes import LabelMistake
from reopt.metrics import points
from reopt.metrics.errors import Confusion, Errors
from reopt.metrics.protocols import SIZES
from reopt.support.wording import with_article

CAUSES = {
    "class": "wrong classes",
    "place": "badly placed boxes",
    "both": "boxes wrong in class and place",
    "duplicate": "duplicates",
    "background": "boxes on the background",
    "missed": "missed objects",
}
"""What sentences call each kind of error."""

_SENTENCES = 3
_WORTH_SAYING = 0.00005
_OBJECTS_TO_TRUST = 20
_HIGH_LOWEST_SCORE = 0.1
_LOOKED_AT = 20


def costliest(errors: Errors) -> list[str]:
    """The kinds of error that cost anything, the worst first."""
    kinds = [kind for kind, lost in errors.lost.items() if lost >= _WORTH_SAYING]
    return sorted(kinds, key=lambda kind: -errors.lost[kind])


@dataclass(frozen=True)
class Adviser:
    """Turns the findings into advice."""

    errors: Errors
    confusion: Confusion
    mistakes: Sequence[LabelMistake]
    tried: Collection[str]
    """The settings of `fit` that a model has or has no use for, such as `move_boxes`."""

    def sentences(self) -> list[str]:
        """One for each of the three kinds of error that cost most."""
        cures = {
            "class": self._wrong_class,
            "place": self._badly_placed,
            "both": self._wrong_in_both,
            "duplicate": self._duplicates,
            "background": self._background,
            "missed": self._missed,
        }
        return [
            f"{CAUSES[kind].capitalize()} cost {points(self.errors.lost[kind])} points{cures[kind]()}."
            for kind in costliest(self.errors)[:_SENTENCES]
        ]

    def _wrong_class(self) -> str:
        confusion, names = self.confusion, self.errors.matches.truth.labels.names
        finding, cure = self._notably("class"), "train on more pictures of classes that look alike"
        if len(confusion.count) and confusion.count[0] > 1:
            one, other = (with_article(names[each[0]]) for each in (confusion.label, confusion.taken_for))
            finding = f", and {one} is taken for {other} {confusion.count[0]:,} times"
            cure = "train on more pictures of the two"
        return f"{finding}: {self._check('wrong class')}{self._fit_with('second_labels')}{cure}"

    def _badly_placed(self) -> str:
        cure = "run the detector at a higher resolution"
        return f"{self._notably('place')}: {self._fit_with('move_boxes')}{cure}"

    def _wrong_in_both(self) -> str:
        return f"{self._notably('both')}: train on more pictures in which these overlap other objects"

    def _duplicates(self) -> str:
        return f"{self._notably('duplicate')}: turn on non-maximum suppression, or lower its IoU threshold"

    def _background(self) -> str:
        cure = "add pictures of such background to the training set"
        return f"{self._notably('background')}: {self._check('missing label')}{cure}"

    def _missed(self) -> str:
        matches, missed = self.errors.matches, self.errors.missed
        truth, found, half = matches.truth, matches.detections, np.count_nonzero(missed) / 2
        if not len(found):
            return ": there is no detection at all, so check the detector's threshold and its output"
        if cuts := [_option(setting) for setting in ("top", "min_score") if setting in self.tried]:
            return f", and the model drops weak boxes: fit it without {' and '.join(cuts)}"
        cap = matches.protocol.cap
        is_cut = np.bincount(found.image[matches.rank >= cap], minlength=len(truth.images)) > 0
        if np.count_nonzero(missed & (is_cut & (np.diff(truth.offsets) > cap))[truth.image]) > half:
            return f", mostly in crowds, where only {cap:,} boxes count: measure with a higher --max-dets"
        unknown = np.bincount(found.label, minlength=len(truth.labels)) == 0
        if np.count_nonzero(missed & unknown[truth.label]) > half:
            example = truth.labels.names[np.argmax(matches.objects * unknown)]
            cure = "train it on those, or ask it for them"
            return f", mostly of classes that it never gives, such as {example}: {cure}"
        if _HIGH_LOWEST_SCORE <= (lowest := found.score.min()) < found.score.max() <= 1:
            cure = "run the detector with a lower threshold, such as 0.01"
            return f", and no box scores under {lowest:.2f}: {cure}"
        if (small := np.count_nonzero(missed & (truth.area <= SIZES["small"][1]))) > half:
            cure = "run the detector at a higher resolution, or on tiles"
            return f", and {small / (2 * half):.0%} of them are under 32 × 32 pixels: {cure}"
        return f"{self._notably('missed')}: train on more pictures of these, or fuse it with another detector"

    def _notably(self, kind: str) -> str:
        """The classes that lose most. One with few objects has to lose more, since chance moves it."""
        objects, names = self.errors.matches.objects, self.errors.matches.truth.labels.names
        weight = np.nan_to_num(self.errors.lost_by_class[kind]) * objects / (objects + _OBJECTS_TO_TRUST)
        worst = [at for at in np.argsort(-weight, kind="stable")[:2] if weight[at] > weight.max() / 2]
        return f", notably for {' and '.join(names[at] for at in worst)}" if worst and len(names) > 1 else ""

    def _check(self, kind: str) -> str:
        return "check the doubtful labels; then " * any(
            each.kind == kind for each in self.mistakes[:_LOOKED_AT]
        )

    def _fit_with(self, setting: str) -> str:
        return f"fit with {_option(setting)}, or " * (setting not in self.tried)


def _option(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"
