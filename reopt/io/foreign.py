"""Formats that are known and not read, each with the way to one that is."""

from collections.abc import Iterable

from reopt.support.errors import InputError
from reopt.support.files import AnyPath

CVAT = (
    "is CVAT's own XML, which is not read. In CVAT, export the dataset as COCO 1.0, and give that JSON file."
)
LABELME = (
    "is LabelMe's JSON, which is not read. Convert its folder with `pip install labelme2coco` and "
    "`labelme2coco FOLDER`, and give the COCO file that this writes."
)
DARKNET = (
    "is darknet's JSON, which is not read. `darknet detector valid` writes VOC results instead: "
    "give its `results` folder."
)
PBTXT = "is a TensorFlow label map, which is not read. Write its classes as a CSV file of `id, name`."

_KEYS = {LABELME: {"shapes", "imagePath"}, DARKNET: {"frame_id", "objects"}}


def refuse_foreign_json(path: AnyPath, keys: Iterable[str]) -> None:
    """Raise if a JSON object with these keys is of a format that is not read."""
    for problem, telling in _KEYS.items():
        if telling.issubset(keys):
            raise InputError(path, problem)
