"""`compare`: several sets of detections side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reopt.data.detections import Detections
from reopt.data.truth import Truth
from reopt.metrics.evaluation import Evaluation, Evaluator
from reopt.metrics.wording import points, with_interval
from reopt.support.errors import SettingError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """An `Evaluation` of each, under its name. They share their baseline and their resamples."""

    results: dict[str, Evaluation]

    @property
    def best(self) -> str:
        """The name of the one with the highest AP."""
        return max(self.results, key=lambda name: self.results[name].metrics["AP"] or 0)

    @property
    def verdict(self) -> str:
        """One sentence: which has the highest AP, and whether it beats the baseline."""
        best = self.results[self.best]
        if (ap := best.metrics["AP"]) is None or (best.baseline and best.change["AP"].unbounded):
            return best.verdict
        if not best.baseline:
            return f"{self.best} has the highest AP: {points(ap)}."
        better = sum(each.change["AP"].direction == "up" for each in self.results.values())
        count = f"{better} of {len(self.results)}" if better else "None"
        return (
            f"{count} beat{'s' * (better < 2)} the baseline: the highest AP is that of {self.best}, "
            f"{points(ap)}, a change of {with_interval(best.change['AP'])}."
        )

    def to_dict(self) -> dict[str, Any]:
        """What `reopt evaluate --json` prints for several files."""
        best, files = self.results[self.best], {name: each.to_dict() for name, each in self.results.items()}
        baseline = {"baseline": best.baseline.to_dict()} if best.baseline else {}
        return {"protocol": best.protocol, "best": self.best, "files": files} | baseline

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each, with its metrics and, given a baseline, their changes and intervals."""
        import pandas as pd

        rows = {name: dict(each.metrics) for name, each in self.results.items()}
        for name, each in self.results.items():
            for metric, change in each.change.items():
                parts = {"change": change.value, "low": change.low, "high": change.high}
                rows[name] |= {f"{metric} {part}": value for part, value in parts.items()}
        return pd.DataFrame.from_dict(rows, "index", float).rename_axis("detections")

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"

    def _repr_html_(self) -> str:
        return str(self.to_pandas().to_html(float_format="{:.4f}".format, na_rep="-"))


def compare(
    truth: Truth, detections: Sequence[Detections] | Mapping[str, Detections], **options: Any
) -> Comparison:
    """Evaluate several detections, named by their keys or files. `options` are those of `evaluate`."""
    named = detections if isinstance(detections, Mapping) else {each.origin: each for each in detections}
    if not named or len(named) < len(detections):
        raise SettingError("compare() needs detections with different names. Give them as a dictionary.")
    evaluator = Evaluator(truth, **options)
    return Comparison({name: evaluator(each) for name, each in named.items()})
