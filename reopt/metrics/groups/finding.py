"""`find_groups`: from truth and detections to each image's group."""

from collections.abc import Mapping, Sequence

import numpy as np

from reopt.data.detections import Detections
from reopt.data.truth import Truth
from reopt.metrics.groups.given import GivenGroups, stated_groups
from reopt.support.arrays import Ints
from reopt.support.errors import SettingError


def find_groups(truth: Truth, detections: Sequence[Detections], given: GivenGroups = None) -> Ints:
    """Each image's group, numbered from 0 by rising image id. The detections have the truth's images.

    Images that `given` does not list are grouped by their boxes and names.
    """
    images = truth.images
    if isinstance(given, str) and given.lower() == "none":
        return np.argsort(images.id_order)
    if given is not None and not isinstance(given, Mapping):
        raise SettingError(
            "--groups must be 'none', or a mapping from image to group. "
            "`reopt.read_groups` reads one from a file."
        )
    groups = np.full(len(images), -1) if given is None else stated_groups(images, given)
    rest = images.id_order[groups[images.id_order] < 0]
    groups[rest] = len(images) + _related(truth.take_images(rest))
    _, first, found = np.unique(groups[images.id_order], return_index=True, return_inverse=True)
    groups[images.id_order] = np.argsort(np.argsort(first))[found]
    return groups


def _related(truth: Truth) -> Ints:
    names = [name.partition(".rf.")[0] or f"/{at}" for at, name in enumerate(truth.images.file_names)]
    return np.unique(names, return_inverse=True)[1]
