"""Groups that the user states."""

from collections import Counter
from collections.abc import Hashable, Mapping
from pathlib import PureWindowsPath
from typing import Any, Literal

import numpy as np

from reopt.data.images import Images
from reopt.support.arrays import Ints
from reopt.support.errors import SettingError

GivenGroups = Mapping[Any, Hashable] | Literal["none"] | None
"""From each image's id or file name to its group. `none` leaves each image alone, and None finds groups."""


def stated_groups(images: Images, given: Mapping[Any, Hashable]) -> Ints:
    """A number for each image's group, or -1 where `given` does not list the image."""
    unused = {_plain(image): group for image, group in given.items()}
    # An id may look like another image's name, so the spelling that explains the most entries goes first.
    spellings = sorted(_spellings(images), key=lambda spelling: -len(spelling.keys() & unused.keys()))
    numbers: dict[Hashable, int] = {}
    groups = np.full(len(images), -1)
    for spelling in spellings:
        for key in spelling.keys() & unused.keys():
            if groups[spelling[key]] < 0:
                groups[spelling[key]] = numbers.setdefault(unused.pop(key), len(numbers))
    if len(images) and not numbers:
        example = images.file_names[0] or images.ids[0]
        raise SettingError(
            f"--groups lists none of the truth's images. Give their ids or file names, such as {example!r}."
        )
    return groups


def _spellings(images: Images) -> list[dict[str, int]]:
    """Each way to name images, with the position of each image that it names without doubt."""
    paths = [PureWindowsPath(name) for name in images.file_names]  # It splits at both kinds of slash.
    found = []
    for names in (images.ids, images.file_names, [p.name for p in paths], [p.stem for p in paths]):
        keys = list(map(_plain, names))
        uses = Counter(keys)
        found.append({key: position for position, key in enumerate(keys) if key and uses[key] == 1})
    return found


def _plain(image: object) -> str:
    """Spreadsheets drop leading zeros, and Windows turns slashes round."""
    text = str(image).replace("\\", "/").removeprefix("./")
    return text.lstrip("0") or "0" if text.isdecimal() else text
