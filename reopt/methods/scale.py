"""Putting new scores back on the detector's own scale."""

from dataclasses import dataclass

import numpy as np

from reopt.support.arrays import Floats

_LEVELS = np.unique(np.concatenate([np.linspace(0, 1, 41), 1 - np.geomspace(0.002, 0.3, 30)]))
"""Quantiles, denser among the best rows: for some detectors those are a tenth of all."""


@dataclass(frozen=True, eq=False)
class Scale:
    """A strictly rising, piecewise linear map of scores. It leaves AP as it is."""

    raw: Floats
    score: Floats

    def __post_init__(self) -> None:
        if self.raw.ndim != 1 or self.raw.shape != self.score.shape or len(self.raw) < 2:
            raise ValueError("the scale's two lists do not fit together")
        if any((np.diff([0, *knots, 1]) < 0).any() for knots in (self.raw, self.score)):
            raise ValueError("the scale does not rise from 0 to 1")

    @classmethod
    def matching(cls, raw: Floats, scores: Floats) -> "Scale":
        """The map that gives `raw`, which lies in 0..1, the distribution of `scores`.

        Any threshold then keeps about as many rows as before.
        """
        # Where one has more rows, as with second labels or merging, its weakest have no counterpart.
        raw, scores = np.sort(raw)[-len(scores) :], np.sort(scores)[-len(raw) :]
        values, ties = np.unique(scores, return_counts=True)
        # Rows that tied spread up towards the next score, or for ties at 1 from half-way below.
        if values[-1] == 1:
            values[-1] = (1 + (values[-2] if len(values) > 1 else 0)) / 2
        top = values[-1] + min((1 - values[-1]) / 2, 1e-3)
        matched = np.interp(
            _LEVELS, np.append(np.cumsum(ties) - ties, len(scores)) / len(scores), [*values, top]
        )
        knots, first = np.unique(np.quantile(raw, _LEVELS), return_index=True)
        inner = (knots > 0) & (knots < 1)
        matched = np.maximum(matched[first][inner], 1e-12)
        return cls(np.array([0, *knots[inner], 1]), np.array([0.9 * values[0], *matched, (top + 1) / 2]))

    def __call__(self, raw: Floats) -> Floats:
        return np.interp(raw, self.raw, self.score)
