"""What `fit` and `run` find out. Every figure is a fraction, measured on held-out images."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from reopt.data.detections import Detections
from reopt.data.similarity import Similarity
from reopt.data.translation import Translation
from reopt.data.truth import Truth
from reopt.metrics import Change, OperatingPoint
from reopt.model.model import Model
from reopt.model.reasons import Explanation

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Outcome:
    """How one way of scoring did, and the change from the detector in each metric."""

    name: str
    metrics: dict[str, float]
    change: dict[str, Change]
    control: bool = False
    """True for the identity matrix and for shuffled matrices and maps, which hold no knowledge."""
    settings: str = ""


@dataclass(frozen=True)
class Step:
    """One ingredient of the learned model's gain, in the objective's metric."""

    outcome: Outcome
    over: str
    """The name of the step that this one builds on."""
    added: Change
    kept: bool = False
    """Whether the model that was kept is this one."""


@dataclass(frozen=True)
class Shipped:
    """How a working point did, at IoU 0.5, on images that had no say in it."""

    calibration_error: float | None = None
    """The expected calibration error, in bins of 0.1 from 0.1 up."""
    precision: Change | None = None
    """With its 95% interval."""
    found: int = 0
    found_by_detector: int = 0
    """Objects that the model finds, and that the detector does with one threshold for the same precision."""
    objects: int = 0
    never_kept: tuple[str, ...] = ()
    """The classes that the detector finds, and of which no box passes."""


@dataclass(frozen=True)
class Sweep:
    """AP and recall of the untuned update on all images as ε varies. No setting is chosen from it."""

    name: str
    epsilon: list[float]
    ap: list[float]
    recall: list[float]


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """A model, and the evidence for it."""

    model: Model
    verdict: str
    """One sentence: whether to use the model, with the gain and its interval."""
    notes: list[str]
    """Further sentences: what knowledge added, what more images would settle, what to beware of."""
    metric: str
    """The metric that was optimised, such as `AP` or `AR100`."""
    recall_name: str
    detector: Outcome
    """The baseline: the detector, the best of several, or its best plain translation."""
    methods: list[Outcome]
    """Each method that was tried, without the guard."""
    kept: Outcome
    """The whole procedure, with its choice among methods and its guard: the figure to quote."""
    before: OperatingPoint
    after: OperatingPoint
    """Precision and recall at the working threshold, for the detector and for `kept`."""
    truth: Truth
    detections: Detections
    """The detector's rows, on the truth's images and labels."""
    held_out: Detections
    """The same as `kept` scored them: each image by a model that never saw it."""
    rescored: Detections
    """`held_out` in the input's own terms, ready to write, with any rows that were left aside."""
    matrices: list[Similarity]
    explain: Callable[[int], list[Explanation]]
    """Why each row of the truth's image at this position has its `held_out` score."""
    settings: dict[str, Any]
    steps: list[Step] = field(default_factory=list)
    knowledge: Change | None = None
    """What the real matrices add over shuffled ones."""
    knowledge_over_none: Change | None = None
    """What they add over no matrix. Knowledge counts only if it wins both comparisons."""
    sweeps: list[Sweep] = field(default_factory=list)
    scenes: int = 0
    """How many independent scenes the truth's images show."""
    shipped: Shipped | None = None
    """With `precision` or `calibrated`. Every other figure is of the scores before those."""
    translation: Translation | None = None
    """The map that the fit was given."""
    graph: Similarity | None = None
    """The links of the hybrid graph, for the report."""

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `metrics.json` holds them."""
        return {
            "protocol": self.settings["protocol"],
            "method": self.model.method,
            "verdict": self.verdict,
            "notes": self.notes,
            "scenes": self.scenes,
            "metrics": self.kept.metrics,
            "change": asdict(self.kept)["change"],
            "baseline": self.detector.metrics,
            "threshold": {"before": asdict(self.before), "after": asdict(self.after)},
            "working_point": asdict(self.shipped) if self.shipped else None,
            "methods": [asdict(method) for method in self.methods],
            "steps": [asdict(step) for step in self.steps],
            "knowledge": asdict(self.knowledge) if self.knowledge else None,
            "knowledge_over_none": asdict(self.knowledge_over_none) if self.knowledge_over_none else None,
            "sweeps": [asdict(sweep) for sweep in self.sweeps],
            "settings": self.settings,
        }

    def to_pandas(self) -> "pd.DataFrame":
        """The detector, each method and the kept model: AP and recall, with changes and intervals."""
        import pandas as pd

        def row(outcome: Outcome) -> dict[str, float]:
            cells = {}
            for name in ("AP", self.recall_name):
                change = outcome.change[name]
                cells[name] = outcome.metrics[name]
                cells |= {
                    f"{name} change": change.value,
                    f"{name} low": change.low,
                    f"{name} high": change.high,
                }
            return cells

        outcomes = [self.detector, *self.methods, self.kept]
        return pd.DataFrame(map(row, outcomes), pd.Index([each.name for each in outcomes], name="method"))

    def __repr__(self) -> str:
        return f"<FitResult: {self.verdict}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.verdict)}</p>{self.to_pandas().to_html(float_format='{:.4f}'.format)}"
