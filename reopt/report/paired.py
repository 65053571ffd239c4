"""Two scorings of the same images."""

from typing import NamedTuple

from reopt.metrics import Matches
from reopt.support.arrays import Ints


class Paired(NamedTuple):
    """`partner` has, for each row of `after`, the row of `before` that it stands for, or -1."""

    before: Matches
    after: Matches
    partner: Ints
