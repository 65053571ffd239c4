"""The options that `fit` and `run` share, and the cuts that `rescore` has too."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import reopt
from kgstore_cli import options, reading

Top = Annotated[int | None, Option(metavar="N", help="First cut each image to its best N rows.")]
MinScore = Annotated[float | None, Option(metavar="T", help="First drop the rows that score under T.")]


@dataclass(frozen=True)
class FitOptions:
    """Each field is an option."""

    s: Annotated[
        list[Path] | None,
        Option("--s", metavar="S.csv", help="A matrix from `kgstore export-s`; may be repeated."),
    ] = None
    translate: reading.Translate = None
    method: Annotated[
        str,
        Option(
            metavar="auto|paper|learned",
            help="Tune the papers' update, learn a re-scorer, or choose between them.",
        ),
    ] = "auto"
    move_boxes: Annotated[bool, Option("--move-boxes", help="Also correct each box, where that helps.")] = (
        False
    )
    second_labels: Annotated[
        bool,
        Option("--second-labels", help="Let a box also compete under another label: about 25% more rows."),
    ] = False
    precision: Annotated[
        float | None,
        Option(metavar="P", help="Keep only the boxes above thresholds that reach this precision."),
    ] = None
    calibrated: Annotated[
        bool, Option("--calibrated", help="Give scores that are the chance of a hit at IoU 0.5.")
    ] = False
    objective: Annotated[str, Option(metavar="ap|recall", help="What to raise.")] = "ap"
    no_guard: Annotated[bool, Option("--no-guard", help="Keep the best method even if it shows no gain.")] = (
        False
    )
    protocol: options.Protocol = None
    groups: options.Groups = None
    top: Top = None
    min_score: MinScore = None
    threshold: Annotated[
        float,
        Option(
            "--threshold", metavar="T", help="Your working threshold, at which to show precision and recall."
        ),
    ] = 0.5
    no_sizes: Annotated[
        bool, Option("--no-sizes", help="Do without image sizes, so that the model needs no --images.")
    ] = False
    seed: options.Seed = 0
    labels: reading.EachLabels = None
    images: options.ImagesOption = None
    ignore_unknown: options.IgnoreUnknown = False

    @property
    def files(self) -> list[Any]:
        """What the options name that may be a file, and must not be written over."""
        return [*(self.s or ()), *(self.labels or ()), self.images, self.translate, self.groups]

    def for_python(self) -> dict[str, Any]:
        """The arguments of `reopt.fit`, but for the map."""
        given = vars(self) | {"guard": not self.no_guard, "sizes": not self.no_sizes}
        return {
            **{field.name: given[field.name] for field in fields(reopt.Settings)},
            "s": [reopt.read_similarity(path) for path in self.s or ()],
            "groups": options.given_groups(self.groups),
            "ignore_unknown": self.ignore_unknown,
        }


def with_fit_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `FitOptions` in place of the command's parameter `given`."""
    shared = inspect.signature(FitOptions).parameters
    own = [each for name, each in inspect.signature(command).parameters.items() if name != "given"]

    def expanded(**arguments: Any) -> None:
        command(given=FitOptions(**{name: arguments.pop(name) for name in shared}), **arguments)

    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*own, *shared.values())]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    expanded.__name__, expanded.__doc__ = command.__name__, command.__doc__
    return expanded
