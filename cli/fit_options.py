"""The options that `fit` and `run` share, and the cuts that `rescore` has too."""

from pathlib import Path
from typing import Annotated

from typer import Option

Matrices = Annotated[
    list[Path] | None,
    Option("--s", metavar="S.csv", help="A matrix from `kgstore export-s`; may be repeated."),
]
Method = Annotated[
    str,
    Option(
        metavar="auto|paper|learned",
        help="Tune the papers' update, learn a re-scorer, or choose between them.",
    ),
]
SecondLabels = Annotated[
    bool, Option("--second-labels", help="Let a box also compete under another label: about 25% more rows.")
]
Objective = Annotated[str, Option(metavar="ap|recall", help="What to raise.")]
NoGuard = Annotated[bool, Option("--no-guard", help="Keep the best method even if it shows no gain.")]
Top = Annotated[int | None, Option(metavar="N", help="First cut each image to its best N rows.")]
MinScore = Annotated[float | None, Option(metavar="T", help="First drop the rows that score under T.")]
WorkingThreshold = Annotated[
    float,
    Option("--threshold", metavar="T", help="Your working threshold, at which to show precision and recall."),
]
NoSizes = Annotated[
    bool, Option("--no-sizes", help="Do without image sizes, so that the model needs no --images.")
]
