"""Measuring detections against ground truth. One matcher serves metrics, tuning, targets and intervals."""

from reopt.metrics.bootstrap import Change, changes, draw_images
from reopt.metrics.curves import OperatingPoint, at_threshold, pr_curves
from reopt.metrics.matching import Matches, match
from reopt.metrics.protocols import Protocol
from reopt.metrics.summary import ap_ar, by_class, resampled, summarise
from reopt.metrics.wording import interval, points, signed, with_interval

__all__ = [
    "Change",
    "Matches",
    "OperatingPoint",
    "Protocol",
    "ap_ar",
    "at_threshold",
    "by_class",
    "changes",
    "draw_images",
    "interval",
    "match",
    "points",
    "pr_curves",
    "resampled",
    "signed",
    "summarise",
    "with_interval",
]
