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
    protocol: str = "coco"
    top: int | None = None
    min_score: float | None = None
    """Both cut each image before anything else, in the fit and wherever the model is applied."""
    threshold: float = 0.5
    """The working threshold at which precision and recall are shown. It changes no score."""
    sizes: bool = True
    """Whether to use image sizes where they are known."""
    seed: int = 0

    def __post_init__(self) -> None:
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
        if not 0 <= self.seed < 2**31:
            raise SettingError(f"--seed is {self.seed}. It must lie from 0 to {2**31 - 1}.")
        if self.second_labels and self.method == "paper":
            raise SettingError("--second-labels belongs to the learned model. Leave out --method paper.")

    @property
    def recall_name(self) -> str:
        """The protocol's main recall metric."""
        return Protocol.named(self.protocol).recall_name

    @property
    def metric(self) -> str:
        """The metric to raise."""
        return "AP" if self.objective == "ap" else self.recall_name

    @property
    def relabels(self) -> bool:
        """Whether the update may give a box another label."""
        return self.method == "paper" or self.second_labels
