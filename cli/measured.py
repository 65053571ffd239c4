"""Reading the files that `evaluate` and `diagnose` measure, each in the truth's classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import reopt
from kgstore_cli import options, reading, terminal

if TYPE_CHECKING:
    from reopt import Detections, Truth


@dataclass(frozen=True)
class Measured:
    """One file."""

    detections: "Detections"
    words: list[object]
    """What another command needs to read it in the same way: its path and the options."""


def read_measured(
    truth: Path,
    files: Sequence[Path],
    labels: Sequence[str] | None,
    images: Path | None,
    translate: str | None,
    ignore_unknown: bool,
    *,
    for_map: bool = False,
) -> "tuple[Truth, list[Measured]]":
    """The truth, and each file against it. `for_map` says that a model will translate their classes."""
    from reopt.diagnosis.vocabulary import in_truths_classes

    translation, each = reading.read_map(translate), reading.labels_of_each(labels, files)
    known, other = reopt.read_images(images) if images else None, for_map or bool(translation)
    wanted, first = reopt.read_pair(truth, files[0], each[0], known, other_vocabulary=other)
    found = [first]
    for path, its in zip(files[1:], each[1:], strict=True):
        found.append(reopt.read_against(wanted, path, its, known, other_vocabulary=other))

    def measured(path: Path, its: str | None, given: "Detections") -> Measured:
        plain: list[object] = [path, *options.reading(None, images, ignore_unknown)]
        named: list[object] = [path, *options.reading(its, images, ignore_unknown)]
        if not translation:
            return Measured(given, named)
        if not given.labels.named and any(other.labels.named for other in found):
            return Measured(reopt.read_against(wanted, path, None, known), plain)
        if (as_it_is := in_truths_classes(given, wanted, translation)) is not None:
            terminal.say(f"{path} fits the truth's classes as it is, so the map is not applied to it.")
            return Measured(as_it_is, plain)
        translated = reopt.translate(given, translation, ignore_unknown, onto=wanted.labels)
        return Measured(translated, [*named, "--translate", translate])

    return wanted, list(map(measured, files, each, found))
