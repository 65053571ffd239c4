"""`diagnose`: where a detector loses its AP, and what to do about it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from reopt.data.detections import Detections
from reopt.data.truth import Truth
from reopt.diagnosis.advice import CAUSES, Adviser, costliest
from reopt.diagnosis.label_mistakes import LabelMistake, find_label_mistakes
from reopt.diagnosis.sides import with_model, without_model
from reopt.io.tables.sheet import to_csv
from reopt.metrics import Matches, ap_ar, match, points, summarise
from reopt.metrics.curves import best_threshold, refuse_unusable_threshold
from reopt.metrics.errors import Confusion, Errors, confusion_of, errors_of
from reopt.metrics.evaluation import defined, joined
from reopt.model.inputs import AnyDetections, detector_names, in_fitted_order
from reopt.model.model import Model
from reopt.support.errors import SettingError
from reopt.support.files import AnyPath, write_bytes

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What is wrong with some detections, at IoU 0.5. Figures are fractions, found on first use."""

    matches: Matches
    before: "Diagnosis | None" = None
    """With a model, the same for the detector alone."""
    tried: Collection[str] = ()
    """The settings of `fit` that a model has or has no use for, such as `move_boxes`."""
    settings: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def errors(self) -> Errors:
        """The errors behind `lost`, also by class."""
        return errors_of(self.matches)

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        """`AP` and `AP50`, as `evaluate` gives them."""
        found = summarise(self.matches)
        return {"AP": defined(found["AP"]), "AP50": defined(found.get("AP50", found["AP"]))}

    @property
    def lost(self) -> dict[str, float | None]:
        """The AP50 lost to each kind of error: class, place, both, duplicate, background and missed."""
        return {kind: defined(lost) for kind, lost in self.errors.lost.items()}

    @cached_property
    def confusion(self) -> Confusion:
        """At the threshold that was given, or else at the one with the best F1."""
        given = self.settings.get("threshold")
        return confusion_of(self.errors, best_threshold(self.matches) if given is None else given)

    @cached_property
    def confusions(self) -> list[tuple[str, str, int]]:
        """A label, a class that its objects were taken for, and how often. The commonest come first."""
        names, confusion = self.matches.truth.labels.names, self.confusion
        pairs = zip(
            confusion.label.tolist(), confusion.taken_for.tolist(), confusion.count.tolist(), strict=True
        )
        return [(names[label], names[other], count) for label, other, count in pairs]

    @cached_property
    def label_mistakes(self) -> list[LabelMistake]:
        """Likely mistakes in the truth, the likeliest first."""
        return find_label_mistakes(self.errors)

    @cached_property
    def advice(self) -> list[str]:
        """Up to three sentences on what would gain most."""
        return Adviser(self.errors, self.confusion, self.label_mistakes, self.tried).sentences()

    @property
    def verdict(self) -> str:
        """One sentence on the kind of error that costs most."""
        if (ap50 := self.metrics["AP50"]) is None:
            return "There is nothing to diagnose: the truth has no object to find."
        if not (kinds := costliest(self.errors)):
            return f"No kind of error alone costs anything: AP50 is {points(ap50)}."
        mended = min(ap50 + self.errors.lost[kinds[0]], 1)
        return (
            f"{CAUSES[kinds[0]].capitalize()} cost most{' with the model' * bool(self.before)}: "
            f"without them, AP50 would rise from {points(ap50)} to {points(mended)}."
        )

    def write_label_mistakes(self, path: AnyPath) -> None:
        """Write `label_mistakes` as CSV."""
        write_bytes(path, to_csv([LabelMistake._fields, *self.label_mistakes]).encode())

    def to_dict(self) -> dict[str, Any]:
        """What `reopt diagnose --json` prints."""
        confusion, before = self.confusion, self.before
        counts = np.column_stack([confusion.found, confusion.not_found, confusion.extra]).tolist()
        return {
            "protocol": self.matches.protocol.name,
            "verdict": self.verdict,
            "advice": self.advice,
            "metrics": self.metrics,
            "lost": self.lost,
            "before": before and {"metrics": before.metrics, "lost": before.lost},
            "threshold": confusion.threshold,
            "classes": {
                name: dict(zip(("found", "not_found", "extra"), its, strict=True))
                for name, its in zip(self.matches.truth.labels.names, counts, strict=True)
            },
            "confusions": [
                dict(zip(("label", "taken_for", "count"), each, strict=True)) for each in self.confusions
            ],
            "label_mistakes": [mistake._asdict() for mistake in self.label_mistakes],
        }

    def to_pandas(self) -> "pd.DataFrame":
        """The AP50 lost to each kind of error."""
        import pandas as pd

        columns = {"before": self.before.lost, "after": self.lost} if self.before else {"lost": self.lost}
        return pd.DataFrame(columns, dtype=float).rename_axis("error")

    def __repr__(self) -> str:
        return f"<Diagnosis: {self.verdict}>"

    def _repr_html_(self) -> str:
        advice = "".join(f"<li>{escape(sentence)}</li>" for sentence in self.advice)
        table = self.to_pandas().to_html(float_format="{:.4f}".format, na_rep="-")
        return f"<p>{escape(self.verdict)}</p><ol>{advice}</ol>{table}"


def diagnose(
    truth: Truth,
    detections: AnyDetections,
    model: Model | None = None,
    *,
    threshold: float | None = None,
    protocol: str | None = None,
    max_dets: int | None = None,
    ignore_unknown: bool = False,
    check: bool = True,
) -> Diagnosis:
    """Find the AP lost to each kind of error, the confused classes, and likely mistakes in the labels.

    With a `model`, all is of its output, and `before` is of the detector alone, or of the best of several.
    `check` is as in `Model.rescore`.
    Confusions count the boxes that score `threshold` or more. The default is the score with the best F1.
    """
    refuse_unusable_threshold(threshold)

    def matched(given: Detections) -> Matches:
        return match(
            truth, joined(given, truth.labels, truth.images, ignore_unknown), protocol, max_dets, areas=False
        )

    if model is None:
        if len(outputs := list(detector_names(detections).values())) != 1:
            raise SettingError("Give one detector's output, or with several the --model that fuses them.")
        after, before, tried = matched(outputs[0]), None, []
    else:
        # Other images may lack the sizes that the model needs.
        given = [
            joined(each, each.labels, truth.images, ignore_unknown)
            for each in in_fitted_order(model.detectors, detections)
        ]
        alone = map(matched, without_model(model, given, ignore_unknown))
        before = Diagnosis(max(alone, key=lambda matches: ap_ar(matches)[0]))
        after = matched(with_model(model, given, ignore_unknown, check))
        tried = tried_by(model)
    settings = {"protocol": after.protocol.name, "max_dets": max_dets, "threshold": threshold}
    return Diagnosis(after, before, tried, settings)


def tried_by(model: Model) -> list[str]:
    """The settings that its fit was given, or that it has no use for."""
    settings = model.held_out.get("settings", {}) | {"top": model.top, "min_score": model.min_score}
    return [name for name, value in settings.items() if value] + ["move_boxes"] * model.moves_boxes
