"""`--images`: sizes and pictures, from a folder, a COCO file or other ground truth."""

import re
from pathlib import Path

import numpy as np

from reopt.data.images import Images
from reopt.data.joining.images import PICTURE
from reopt.io.coco.dataset import Dataset
from reopt.io.folders import files_under, measured
from reopt.io.registry import BY_NAME, recognise
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, within_memory

ImagesSpec = Images | AnyPath


def read_images(spec: ImagesSpec) -> Images:
    """Images with their sizes, from the pictures under a folder, a COCO file's `images`, or any truth."""
    if isinstance(spec, Images):
        return spec
    path = Path(spec)
    if PICTURE.search(path.name) and path.is_file():
        return measured(path.parent, [path.name])
    files = files_under(path) if path.is_dir() else [path.name]
    names = list(filter(PICTURE.search, files)) if path.is_dir() else []
    # The pictures beside Cityscapes' polygons are masks.
    if names and not any(re.search(BY_NAME["cityscapes"].member, name) for name in files):
        return measured(path, names)
    found = recognise(path)
    with within_memory(path):
        if found.name == "coco":
            return Dataset(path).images().with_known_sizes()
        read = found.function("read_truth") if files else None
        images: Images = read(path, None).images.with_known_sizes() if read else Images.of([])
    if np.isnan(images.sizes).all():
        raise InputError(
            path, "holds no pictures or sizes. Give a folder of pictures, or truth that has sizes."
        )
    return images
