"""Reading what commands are given: several detectors' output, a map or a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import reopt
from kgstore_cli import terminal
from reopt.support.errors import SettingError

if TYPE_CHECKING:
    from reopt import Detections, Model, Translation, Truth

DetectionFiles = Annotated[
    list[Path],
    Argument(
        metavar="DETECTIONS...",
        help="The detector's output, as a file or a folder. Several are several detectors.",
    ),
]
EachLabels = Annotated[
    list[str] | None,
    Option(
        "--labels",
        metavar="LABELS",
        help="The detector's classes: a COCO, YAML or text file, or coco, coco80, voc or cityscapes. "
        "Repeat it to give each detector its own.",
    ),
]
Translate = Annotated[
    str | None,
    Option(
        "--translate",
        metavar="MAP.csv",
        help="A map from the detector's labels to yours, from `kgstore translate`.",
    ),
]


def labels_of_each(labels: Sequence[str] | None, files: Sequence[Path]) -> list[str | None]:
    """`--labels` for each file."""
    if not labels or len(labels) == 1:
        return [labels[0] if labels else None] * len(files)
    if len(labels) != len(files):
        raise SettingError(
            f"--labels is given {len(labels)} times, for {len(files)} files. Give it once, or once for each."
        )
    return list(labels)


def is_auto(option: str | None) -> bool:
    """Whether `--translate` asks for a map from the graph."""
    return option is not None and option.lower() == "auto" and not Path(option).is_file()


def read_map(option: str | None) -> "Translation | None":
    """`--translate`, where it names a file."""
    if is_auto(option):
        raise SettingError(
            "Only `reopt run` takes --translate auto. Make the map with `kgstore translate FROM TO -o "
            "map.csv`."
        )
    return reopt.read_translation(option) if option else None


def read_model(path: Path, translate: str | None = None) -> "Model":
    """`--model`, which may not go with this `--translate`."""
    model = reopt.load_model(path)
    if model.sources and translate:
        raise SettingError("This model remembers its own map of labels. Leave out --translate.")
    if model.method == "none":
        terminal.say("This model changes no score: its fit showed no gain.")
    return model


def read_labelled(
    truth: Path, files: Sequence[Path], labels: Sequence[str] | None, images: Path | None, translated: bool
) -> "tuple[Truth, list[Detections]]":
    """The truth, and each file against it. `translated` says that their classes need not be the truth's."""
    if len({path.resolve() for path in files}) < len(files):
        raise SettingError("The same detections are given twice. Give each detector's output once.")
    each = labels_of_each(labels, files)
    known = reopt.read_images(images) if images else None
    # Among several detectors, one without --labels may well have the truth's classes.
    other = [translated and (its is not None or len(files) == 1) for its in each]
    wanted, first = reopt.read_pair(truth, files[0], each[0], known, other_vocabulary=other[0])
    rest = zip(files[1:], each[1:], other[1:], strict=True)
    return wanted, [
        first,
        *(
            reopt.read_against(wanted, path, its, known, other_vocabulary=its_own)
            for path, its, its_own in rest
        ),
    ]


def read_unlabelled(
    files: Sequence[Path], labels: Sequence[str] | None, images: Path | None
) -> "list[Detections]":
    """Each file, where there is no truth."""
    known = reopt.read_images(images) if images else None
    return [
        reopt.read_detections(path, its, known)
        for path, its in zip(files, labels_of_each(labels, files), strict=True)
    ]
