"""Why a box has its new score."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Explanation:
    """One row of one image, before and after."""

    row: int
    """The record's position in the input, from 0."""
    label: str
    xywh: tuple[float, float, float, float]
    before: float | None
    """None for a second label, which the detector did not give."""
    after: float
    reasons: tuple[str, ...]
    """Plain phrases, the weightiest first. Each starts with "up", "down" or "new"."""
