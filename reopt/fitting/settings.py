"""The options of `fit`."""

from dataclasses import dataclass

from reopt.metrics import Protocol
from reopt.support.errors import SettingError

_CHOICES = {"method": ("auto", "paper", "learned"), "objective": ("ap", "recall")}


@dataclass(frozen=True)
class Settings:
    """One set of defaults serves every detector."""

    method: str = "auto"
    """`paper` tunes the update, `learned` trains a re-scorer, and `auto` chooses between them."""
    second_labels: bool = False
    objective: str = "ap"
    guard: bool = True
    """Whether to change nothing where held-out images show no gain."""
    protocol: str | None = None
    """None stands for the truth's own: `lvis` where it has LVIS's lists, and otherwise `coco`."""
    top: int | None = None
    min_score: float | None = None
    """Both cut each image before anything else, in the fit and wherever the model is applied."""
    threshold: float = 0.5
    """The working threshold at which precision and recall are shown. It changes no score."""
    sizes: bool = True
    """Whether to use image sizes where they are known."""
    seed: int = 0
    move_boxes: bool = False
    """Also correct each box, if held-out images show that this helps."""
    calibrated: bool = False
    """Give scores that are the chance of a hit at IoU 0.5."""
    precision: float | None = None
    """Keep only the boxes above thresholds that reach this precision."""

    def __post_init__(self) -> None:
        if self.protocol is not None:
            object.__setattr__(self, "protocol", Protocol.named(self.protocol).name)
        for name, choices in _CHOICES.items():
            object.__setattr__(self, name, getattr(self, name).lower())
            if getattr(self, name) not in choices:
                raise SettingError(
                    f"There is no {name} {getattr(self, name)!r}. Choose one of: {', '.join(choices)}."
                )
        if self.top is not None and self.top < 1:
            raise SettingError(f"--top is {self.top}. It must be 1 or more.")
        for option, score in (("--min-score", self.min_score), ("--threshold", self.threshold)):
            if score is not None and not 0 <= score <= 1:
                raise SettingError(f"{option} is {score}. It must be a score from 0 to 1.")
        if self.precision is not None and not 0 < self.precision < 1:
            raise SettingError(f"--precision is {self.precision}. It must lie between 0 and 1, such as 0.9.")
        if not 0 <= self.seed < 2**31:
            raise SettingError(f"--seed is {self.seed}. It must lie from 0 to {2**31 - 1}.")
        for option, given in (("--second-labels", self.second_labels), ("--move-boxes", self.move_boxes)):
            if given and self.method == "paper":
                raise SettingError(f"{option} belongs to the learned model. Leave out --method paper.")

    @property
    def recall_name(self) -> str:
        """The protocol's main recall metric."""
        return Protocol.named(self.protocol or "coco").recall_name

    @property
    def metric(self) -> str:
        """The metric to raise."""
        return "AP" if self.objective == "ap" else self.recall_name

    @property
    def relabels(self) -> bool:
        """Whether the update may give a box another label."""
        return self.method == "paper" or self.second_labels
