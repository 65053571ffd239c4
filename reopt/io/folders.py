"""What is in a folder: its files, and its pictures with their sizes."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from reopt.data.images import Images
from reopt.data.joining.images import PICTURE, described_by, match_images, stem_ids
from reopt.support.errors import InputError
from reopt.support.files import AnyPath
from reopt.support.progress import progress
from reopt.support.wording import counted

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger(__name__)

_ORIENTATION = 0x0112
_QUARTER_TURNS = (5, 6, 7, 8)


def files_under(folder: Path) -> list[str]:
    """The files in a folder and below it, as sorted relative paths. Hidden ones are left out."""
    names, seen = [], set()
    for place, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(place)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        prefix = "" if (below := Path(place).relative_to(folder).as_posix()) == "." else f"{below}/"
        names += [prefix + name for name in files if not name.startswith(".")]
    return sorted(names)


def pictures_under(folder: Path) -> list[str]:
    """The pictures in a folder and below it, as relative paths."""
    return [name for name in files_under(folder) if PICTURE.search(name)]


def unmeasured(folder: Path, names: list[str]) -> Images:
    """These pictures, unopened. An id is the stem, or the whole name where stems repeat."""
    return Images(stem_ids(names), names, np.full((len(names), 2), np.nan), folder)


def measured(folder: Path, names: list[str]) -> Images:
    """These pictures with their sizes."""
    pictures = unmeasured(folder, names)
    with progress("Reading picture sizes", len(names)) as advance:
        for size, name in zip(pictures.sizes, names, strict=True):
            size[:] = _size(folder / name)
            advance(1)
    return pictures


def with_pictures(images: Images, folder: Path) -> Images:
    """Images with the names of their pictures in a folder, and from those any size that they lack."""
    pictures = unmeasured(folder, pictures_under(folder))
    found = match_images(images, pictures, str(folder))
    wanted = found[(found >= 0) & np.isnan(images.sizes[:, 0])]
    pictures.sizes[wanted] = measured(folder, [pictures.file_names[at] for at in wanted.tolist()]).sizes
    return described_by(images, pictures, found, rename=False) if (found >= 0).any() else images


def mention_pictureless(origin: AnyPath, names: Sequence[object]) -> None:
    """Say that labels were passed over, as Ultralytics passes over those that have no picture."""
    if names:
        images = counted(len(names), "image")
        log.warning("%s: left out the labels of %s without a picture, such as %r.", origin, images, names[0])


@contextmanager
def opened(path: Path) -> Iterator["Image"]:
    """A picture, which is decoded only if its pixels are asked for."""
    from PIL import Image

    if path.suffix.lower() in (".heic", ".heif"):
        try:
            import_module("pi_heif").register_heif_opener()
        except ImportError:
            raise InputError(
                path, "is a HEIF picture, which takes a plug-in. Run: pip install pi-heif"
            ) from None
    try:
        with Image.open(path) as picture:
            yield picture
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(path, f"cannot be read as a picture ({error}). Replace or remove it.") from None


def _size(path: Path) -> tuple[int, int]:
    """The size as shown, after any turn that the camera noted, which is how detectors load a picture."""
    with warnings.catch_warnings(action="ignore"), opened(path) as picture:
        # Asking a PNG for EXIF data that its header lacks would decode all of it.
        turned = "exif" in picture.info and picture.getexif().get(_ORIENTATION) in _QUARTER_TURNS
        return (picture.height, picture.width) if turned else picture.size
