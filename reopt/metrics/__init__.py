"""Measuring detections against ground truth. One matcher serves metrics, tuning, targets and intervals."""

from reopt.metrics.bootstrap import Change, changes, draw_images, effective_scenes
from reopt.metrics.curves import OperatingPoint, at_threshold, pr_curves
from reopt.metrics.groups import GivenGroups, find_groups
from reopt.metrics.matching import Matches, match
from reopt.metrics.protocols import Protocol
from reopt.metrics.summary import ap_ar, by_class, resampled, summarise
from reopt.metrics.wording import independent_scenes, interval, points, signed, with_interval

__all__ = [
    "Change",
    "GivenGroups",
    "Matches",
    "OperatingPoint",
    "Protocol",
    "ap_ar",
    "at_threshold",
    "by_class",
    "changes",
    "draw_images",
    "effective_scenes",
    "find_groups",
    "independent_scenes",
    "interval",
    "match",
    "points",
    "pr_curves",
    "resampled",
    "signed",
    "summarise",
    "with_interval",
]
