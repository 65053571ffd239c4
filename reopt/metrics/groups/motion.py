"""How alike two frames are whose objects may each have moved their own way."""

import numpy as np

from reopt.metrics.groups.landmarks import MOST_OBJECTS, Landmarks
from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel

_LONGEST_STEP, _LARGEST_GROWTH = 1.5, 0.4
"""As shares of an object's size."""
_NOISE_PIXELS = 8.0


def likeness(marks: Landmarks, pairs: Ints) -> tuple[Floats, Ints]:
    """For each pair of images, a likeness from 0 to 1, and the objects' partners as from `compare`."""
    alike, partners = np.zeros(len(pairs)), np.full((len(pairs), MOST_OBJECTS), -1, np.int8)
    objects = np.bincount(marks.rows["image"][marks.rows["kind"] >= 0], minlength=len(marks.offsets))
    _follow(marks.rows, marks.offsets, objects, np.ascontiguousarray(pairs), alike, partners)
    return alike, partners


@kernel
def _follow(
    rows: np.ndarray, offsets: Ints, objects: Ints, pairs: Ints, alike: Floats, partners: Ints
) -> None:
    for at in range(len(pairs)):
        one, other, taken = pairs[at, 0], pairs[at, 1], 0
        for place in range(objects[one]):
            mark, least = rows[offsets[one] + place], 1.0
            for its_place in range(objects[other]):
                its, cost = rows[offsets[other] + its_place], 0.0
                if its.kind != mark.kind or taken >> its_place & 1:
                    continue
                for axis in range(2):
                    near, far = its.sides[axis] - mark.sides[axis], its.sides[axis + 2] - mark.sides[axis + 2]
                    size = mark.sides[axis + 2] - mark.sides[axis] + _NOISE_PIXELS
                    cost += (abs(far + near) / 2 / _LONGEST_STEP + abs(far - near) / _LARGEST_GROWTH) / size
                if cost < least:
                    partners[at, place], least = its_place, cost
            if least < 1:
                taken |= 1 << int(partners[at, place])
                alike[at] += 2 * (1 - least) / (objects[one] + objects[other])
