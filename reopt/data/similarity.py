"""S: how well each two labels go together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reopt.data.names import positions
from reopt.support.arrays import Floats
from reopt.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Similarity:
    """A square matrix of finite, non-negative values, with a label for each row and column."""

    labels: tuple[str, ...]
    values: Floats
    name: str = "S"
    """What tables and messages call it: its source, or its file's stem."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(self.labels))
        object.__setattr__(self, "values", np.ascontiguousarray(self.values, dtype=np.float64))
        if self.values.shape != (len(self.labels),) * 2:
            shape = " × ".join(map(str, self.values.shape))
            raise InputError(self.name, f"S is {shape} for {len(self.labels)} labels. It must be square.")
        bad = np.argwhere(~(np.isfinite(self.values) & (self.values >= 0)))
        if len(bad):
            row, column = bad[0]
            raise InputError(
                self.name,
                f"the entry is {self.values[row, column]}. Every entry of S must be a number, 0 or more.",
                f"row {self.labels[row]!r}, column {self.labels[column]!r}",
            )

    @classmethod
    def identity(cls, labels: Sequence[str]) -> "Similarity":
        """The matrix that knows nothing: each label goes only with itself."""
        return cls(tuple(labels), np.eye(len(labels)), "identity")

    def select(self, labels: Sequence[str]) -> "Similarity":
        """The rows and columns of these labels, in their order and spelling."""
        found = positions(labels, self.labels)
        missing = [label for label, position in zip(labels, found, strict=True) if position < 0]
        if missing:
            raise InputError(
                self.name,
                f"S lacks {len(missing)} of the labels in use, such as {missing[0]!r}. "
                "Export it again with the detector's --labels.",
            )
        return Similarity(tuple(labels), self.values[np.ix_(found, found)], self.name)

    def to_pandas(self) -> "pd.DataFrame":
        """The matrix with its labels as index and columns."""
        import pandas as pd

        return pd.DataFrame(self.values, pd.Index(self.labels, name="label"), list(self.labels))

    def _repr_html_(self) -> str:
        return str(self.to_pandas().to_html(max_rows=30, max_cols=30, float_format="{:.3g}".format))
