"""`find_groups`: from truth and detections to each image's group."""

from collections.abc import Mapping, Sequence

import numpy as np

from reopt.data.detections import Detections
from reopt.data.truth import Truth
from reopt.metrics.groups.given import GivenGroups, stated_groups
from reopt.metrics.groups.landmarks import landmarks_of
from reopt.metrics.groups.links import links_of
from reopt.metrics.groups.names import names_of
from reopt.metrics.groups.stretches import stretches
from reopt.support.arrays import Ints
from reopt.support.errors import SettingError

_SMALL_GROUP = (10, 50)
"""A group is small if it has a fifth of the images, but never fewer or more than these."""
_ENOUGH_CLIPS = 20


def find_groups(truth: Truth, detections: Sequence[Detections], given: GivenGroups = None) -> Ints:
    """Each image's group, numbered from 0 by rising image id. The detections have the truth's images.

    Images that `given` does not list are grouped by their boxes and names.
    """
    images = truth.images
    if any(len(each.images) != len(images) for each in detections):
        raise SettingError("find_groups() needs the truth's images. Join the detections to them first.")
    if isinstance(given, str) and given.lower() == "none":
        return np.argsort(images.id_order)
    if given is not None and not isinstance(given, Mapping):
        raise SettingError(
            "--groups must be 'none', or a mapping from image to group. "
            "`reopt.read_groups` reads one from a file."
        )
    groups = np.full(len(images), -1) if given is None else stated_groups(images, given)
    rest = images.id_order[groups[images.id_order] < 0]
    if len(rest):
        groups[rest] = len(images) + _related(truth, detections, rest)
    _, first, found = np.unique(groups[images.id_order], return_index=True, return_inverse=True)
    groups[images.id_order] = np.argsort(np.argsort(first))[found]
    return groups


def _related(truth: Truth, detections: Sequence[Detections], order: Ints) -> Ints:
    """A number for the group of each of these images, from their boxes and names."""
    count = len(order)
    names, marks = names_of(truth.images.take(order)), landmarks_of(truth, detections, order)
    by_frame = _neighbours(np.lexsort((names.frame, names.sequence)))
    by_frame = by_frame[names.sequence[by_frame[:, 0]] == names.sequence[by_frame[:, 1]]]
    links = links_of(marks, [_neighbours(np.arange(count)), by_frame])

    # A name is trusted only where few images share it, so that a mistake costs little.
    small = int(np.clip(count / 5, *_SMALL_GROUP))
    few_versions = np.bincount(names.original)[names.original] <= small
    short = np.bincount(names.sequence)[names.sequence] <= max(small, count / _ENOUGH_CLIPS)
    clip = short & (names.from_video | links.telling[1])
    unit = np.where(clip, names.sequence, np.where(few_versions, names.original, np.arange(count)))
    return stretches(marks, links, unit, small)


def _neighbours(order: Ints) -> Ints:
    return np.column_stack([order[:-1], order[1:]])
