"""PASCAL VOC annotations: an XML file an image."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from reopt.data.geometry import Convention
from reopt.data.images import Images
from reopt.data.joining.classes import only_names
from reopt.data.joining.images import picture_stem, stem_ids
from reopt.io.parsed import ObjectsInFiles, Parsed
from reopt.io.registry import members, suffix_of
from reopt.support.arrays import Floats
from reopt.support.errors import InputError
from reopt.support.files import read_text
from reopt.support.limits import MAX_ANNOTATION_BYTES, MAX_NESTING, too_deep
from reopt.support.progress import progress

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FLAGS = {"": "0", "unspecified": "0", "false": "0", "true": "1"}


def from_voc(corners: Floats) -> Floats:
    """VOC's pixels count from 1 and include both ends."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.hstack([corners[:, :2] - 1, corners[:, 2:] - corners[:, :2] + 1])


def to_voc(xywh: Floats) -> Floats:
    """The inverse of `from_voc`."""
    return np.hstack([xywh[:, :2] + 1, xywh[:, :2] + xywh[:, 2:]])


VOC_CORNERS = Convention("two corners", from_voc, to_voc)


def read_truth(path: Path, images: Images | None) -> Parsed:
    folder, files = (
        _image_set(path) if suffix_of(path) == ".txt" and path.is_file() else members(path, "voc_xml")
    )
    stems = [name.removesuffix(".gz")[: -len(".xml")] for name in files]
    file_names, sizes, counts, names, numbers = [], [], [], [], []
    with progress("Reading VOC XML", len(files)) as advance:
        for file, stem in zip(files, stems, strict=True):
            root = _parse(folder / file)
            # Tools leave a stale <filename> behind when pictures are renamed, so the XML file's name decides.
            stated = root.findtext("filename", "").strip().replace("\\", "/").rpartition("/")[2]
            file_names.append(
                stem + stated[len(picture_stem(stated)) :]
                if picture_stem(stated) == picture_stem(stem)
                else stem
            )
            sizes.append(
                [
                    _number(root.findtext(f"size/{side}") or "0", side, folder / file, "<size>")
                    for side in ("width", "height")
                ]
            )
            objects = root.findall("object")
            for position, element in enumerate(objects, 1):
                name, values = _object(element, folder / file, f"object {position}")
                names.append(name)
                numbers.append(values)
            counts.append(len(objects))
            advance(1)
    labels = only_names(sorted(set(names)))
    position_of = {name: position for position, name in enumerate(labels.names)}
    table, image = np.array(numbers).reshape(-1, 5), np.repeat(np.arange(len(files)), counts)
    pictures = (
        place
        for place in (folder.resolve().parent / "JPEGImages", folder)
        if file_names and (place / file_names[0]).is_file()
    )
    return Parsed(
        images=Images(stem_ids(stems), file_names, np.array(sizes).reshape(-1, 2), next(pictures, None)),
        image=image,
        labels=labels,
        label=np.array([position_of[name] for name in names], np.int64),
        xywh=from_voc(table[:, :4]),
        flags={"difficult": table[:, 4], "iscrowd": table[:, 4]},
        records=ObjectsInFiles(files, image),
    )


def _image_set(path: Path) -> tuple[Path, list[str]]:
    """The annotations that a list such as `ImageSets/Main/test.txt` picks."""
    listed = dict.fromkeys(line.split()[0] for line in read_text(path).splitlines() if line.strip())
    return path.resolve().parents[2] / "Annotations", [f"{stem}.xml" for stem in listed]


def _parse(path: Path) -> ElementTree.Element:
    text = read_text(path, MAX_ANNOTATION_BYTES)
    if "<!DOCTYPE" in text:
        raise InputError(path, "has a DOCTYPE, and XML entities are never expanded. Remove it.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(path, f"is not whole XML ({error}). Copy or save it again.") from None
    if root.tag != "annotation":
        raise InputError(
            path, f"is not a VOC annotation: it starts with <{root.tag}>. Move it out of the folder."
        )
    level = [root]
    for _ in range(MAX_NESTING):
        if not (level := [child for element in level for child in element]):
            return root
    raise too_deep(path)


def _object(element: ElementTree.Element, path: Path, where: str) -> tuple[str, list[float]]:
    """The name, then corners and `difficult`. Only direct children count, so never a <part>'s."""
    name, box = element.findtext("name", "").strip(), element.find("bndbox")
    if not name or box is None:
        raise InputError(
            path, f"has no <{'bndbox' if name else 'name'}>. Add it, or remove the object.", where
        )
    difficult = element.findtext("difficult", "").strip().lower()
    corners = [_number(box.findtext(side, ""), side, path, where) for side in _CORNERS]
    return name, [*corners, _number(_FLAGS.get(difficult, difficult), "difficult", path, where)]


def _number(text: str, tag: str, path: Path, where: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            path, f"<{tag}> is {text[:40]!r}. It must be a number such as 12.5.", where
        ) from None
