"""The user's pictures, cut and shrunk to go into the page."""

import base64
import io
from pathlib import PurePath

from PIL import Image, ImageOps

from reopt.data.images import Images

_MOST_PIXELS = 640


def open_picture(images: Images, image: int) -> Image.Image | None:
    """Upright, as detectors see it. None where it is missing or damaged."""
    name = PurePath(images.file_names[image])
    # The page gets passed around, so a name in an annotation file may not reach outside the folder.
    if images.folder is None or name.anchor or ".." in name.parts:
        return None
    try:
        with Image.open(images.folder / name) as picture:
            return ImageOps.exif_transpose(picture).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def data_url(picture: Image.Image, part: tuple[float, float, float, float]) -> str:
    """A small JPEG, without metadata, of the part between these corners, which are shares of the picture."""
    left, top, right, bottom = (share * side for share, side in zip(part, picture.size * 2, strict=True))
    scale = min(1, _MOST_PIXELS / max(right - left, bottom - top))
    size = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
    small, buffer = picture.resize(size, box=(left, top, right, bottom), reducing_gap=2), io.BytesIO()
    small.info.clear()
    small.save(buffer, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
