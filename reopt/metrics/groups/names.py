"""What file names say of where images came from."""

import re
from dataclasses import dataclass

import numpy as np

from reopt.data.images import Images
from reopt.support.arrays import Bools, Ints

_WORDS = (
    "aug(?:ment(?:ed|ation)?)?|[hv]?flip(?:ped|lr|ud|h|v)?|mirror(?:ed)?|rot(?:ated?|ation)?|crop(?:ped)?|copy"
    "|dup(?:licate)?|blur(?:red)?|nois[ey]|bright(?:ness)?|contrast|gr[ae]y(?:scale)?|shear(?:ed)?|zoom(?:ed)?"
    "|shift(?:ed)?|(?:re)?scaled?|resized?|jitter(?:ed)?|orig(?:inal)?"
)
_AUGMENTATION = rf"(?<![a-z])(?:{_WORDS})(?![a-z])\d*"
_COUNTED_AUGMENTATION = re.compile(rf"(?<=\d)(?:[ _.-]*{_AUGMENTATION}(?:[ _.-]+\(?\d+\)?)?)+$")
_ANY_AUGMENTATION = re.compile(_AUGMENTATION)
_ROBOFLOW = re.compile(r"([^/]*?)(?:[_-](?:jpe?g|png|bmp|webp|tiff?))*\.rf\.[^/]*$")
_SUFFIX = re.compile(r"\.[a-z]{3,4}$")
_SEPARATORS = re.compile(r"[ _./-]+")
_LAST_NUMBER = re.compile(r"(.*?)(\d{1,18})(\D*)$")
_VIDEO = re.compile(r"frame|video|(?<![a-z])(?:vid|clip|seq|sequence|mp4|mov|avi|mkv|img1)(?![a-z])")


@dataclass(frozen=True, eq=False)
class Names:
    """For each image. Equal numbers stand for equal text."""

    original: Ints
    """The picture that its name says it was made from."""
    sequence: Ints
    """Its folder and name, less the last number."""
    frame: Ints
    """That number."""
    from_video: Bools
    """Whether the name speaks of a video."""


def names_of(images: Images) -> Names:
    """Read the images' file names, or their ids where those are text."""
    given = zip(images.ids, images.file_names, strict=True)
    names = [(name or key if isinstance(key, str) else name).lower() for key, name in given]
    originals = list(map(original_name, names))
    # Frames of different videos may have the same name, so versions of one picture need different names.
    spellings = {original: name for name, original in zip(names, originals, strict=True)}
    varied = {
        original for name, original in zip(names, originals, strict=True) if spellings[original] != name
    }
    parts = [_LAST_NUMBER.match(original) for original in originals]
    return Names(
        _numbered([original if original in varied else "" for original in originals]),
        _numbered([f"{part[1]}#{part[3]}" if part else "" for part in parts]),
        np.array([int(part[2]) if part else 0 for part in parts], np.int64),
        np.array([bool(_VIDEO.search(original)) for original in originals], bool),
    )


def original_name(name: str) -> str:
    """A lower-case name less what augmentation adds.

    >>> original_name("train/cat-7_jpg.rf.0a1b.jpg"), original_name("flipped/cat_7_aug_2.png")
    ('cat 7', 'cat 7')
    """
    name = name.replace("\\", "/")
    exported = ".rf." in name and _ROBOFLOW.search(name)
    stem = exported[1] if exported else _SUFFIX.sub("", name)
    return _SEPARATORS.sub(" ", _ANY_AUGMENTATION.sub("", _COUNTED_AUGMENTATION.sub("", stem))).strip()


def _numbered(keys: list[str]) -> Ints:
    """The first position of each key. An empty key equals no other."""
    first: dict[str, int] = {}
    return np.array([first.setdefault(key, at) if key else at for at, key in enumerate(keys)], np.int64)
