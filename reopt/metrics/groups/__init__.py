"""Related images: copies, flips, crops and neighbouring frames, which count as one scene."""

from reopt.metrics.groups.finding import find_groups
from reopt.metrics.groups.given import GivenGroups

__all__ = ["GivenGroups", "find_groups"]
