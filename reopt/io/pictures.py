"""`--images`: sizes and pictures, from a folder, a COCO file or other ground truth."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from reopt.data.images import Images
from reopt.data.joining.images import PICTURE, stem_ids
from reopt.io.registry import BY_NAME, files_under, recognise
from reopt.support.errors import InputError
from reopt.support.files import AnyPath
from reopt.support.progress import progress

if TYPE_CHECKING:
    from PIL.Image import Image

ImagesSpec = Images | AnyPath

_ORIENTATION = 0x0112
_QUARTER_TURNS = (5, 6, 7, 8)


def read_images(spec: ImagesSpec) -> Images:
    """Images with their sizes, from the pictures under a folder, a COCO file's `images`, or any truth."""
    if isinstance(spec, Images):
        return spec
    path = Path(spec)
    if PICTURE.search(path.name) and path.is_file():
        return measured(path.parent, [path.name])
    if not path.is_dir() and recognise(path).name == "coco":
        from reopt.io.coco import Dataset

        return Dataset(path).images()
    files = files_under(path) if path.is_dir() else [path.name]
    names = list(filter(PICTURE.search, files))
    # The pictures beside Cityscapes' polygons are masks.
    if names and not any(re.search(BY_NAME["cityscapes"].member, name) for name in files):
        return measured(path, names)
    if not files:
        raise InputError(path, "holds no pictures. Give a folder of them, or a COCO file with `images`.")
    from reopt.io.reading import read_truth_images

    return read_truth_images(path)


def pictures_under(folder: Path) -> list[str]:
    """The pictures in a folder and below it, as relative paths."""
    return [name for name in files_under(folder) if PICTURE.search(name)]


def measured(folder: Path, names: list[str]) -> Images:
    """These pictures with their sizes. An id is the stem, or the whole name where stems repeat."""
    sizes = np.empty((len(names), 2))
    with progress("Reading picture sizes", len(names)) as advance:
        for size, name in zip(sizes, names, strict=True):
            size[:] = _size(folder / name)
            advance(1)
    return Images(stem_ids(names), names, sizes, folder)


@contextmanager
def opened(path: Path) -> Iterator["Image"]:
    """A picture, which is decoded only if its pixels are asked for."""
    from PIL import Image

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
