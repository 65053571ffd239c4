"""Metrics as people read them: points out of 100. What is undefined shows as a dash."""

import math

from reopt.metrics.bootstrap import Change
from reopt.support.wording import counted


def points(fraction: float | None) -> str:
    """
    >>> points(0.43138), points(None)
    ('43.14', '-')
    """
    return "-" if fraction is None or math.isnan(fraction) else f"{100 * fraction:.2f}"


def signed(fraction: float | None) -> str:
    """
    >>> signed(0.0081), signed(-0.0000001)
    ('+0.81', '+0.00')
    """
    return "-" if fraction is None or math.isnan(fraction) else f"{100 * fraction:+z.2f}"


def interval(change: Change) -> str:
    """The two ends of a change's interval."""
    return "-" if math.isnan(change.low) else f"{signed(change.low)} to {signed(change.high)}"


def with_interval(change: Change) -> str:
    """
    >>> with_interval(Change(0.0081, 0.0062, 0.0101))
    '+0.81 (+0.62 to +1.01)'
    """
    return "-" if math.isnan(change.value) else f"{signed(change.value)} ({interval(change)})"


def independent_scenes(scenes: int, images: int) -> str:
    """What the intervals rest on.

    >>> independent_scenes(60, 1200)
    'The 1,200 images show 60 independent scenes. Related images count as one.'
    """
    if scenes == images:
        return f"{counted(images, 'image')}, each an independent scene."
    return f"The {images:,} images show {counted(scenes, 'independent scene')}. Related images count as one."
