"""PASCAL VOC annotations: an XML file an image."""

import codecs
import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from reopt.data.geometry import Convention
from reopt.data.images import Images
from reopt.data.joining.classes import only_names
from reopt.data.joining.images import PICTURE, picture_stem, stem_ids
from reopt.io import foreign
from reopt.io.folders import files_under, with_pictures
from reopt.io.parsed import ObjectsInFiles, Parsed
from reopt.io.registry import members, suffix_of
from reopt.support.arrays import Floats
from reopt.support.errors import InputError
from reopt.support.files import MAX_FILE_BYTES, read_bytes, read_text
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
            fits = picture_stem(stated) == stem.rpartition("/")[2]
            file_names.append(stem + stated[len(picture_stem(stated)) :] if fits else stem)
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
    listed = Images(stem_ids(stems), file_names, np.array(sizes).reshape(-1, 2)).with_known_sizes()
    for place in (folder.resolve().parent / "JPEGImages", folder.resolve().parent / "images", path):
        if listed.folder is None:
            with suppress(InputError):  # The annotations do not depend on the pictures.
                listed = with_pictures(listed, place)
    return Parsed(
        images=listed,
        image=image,
        labels=labels,
        label=np.array([position_of[name] for name in names], np.int64),
        xywh=from_voc(table[:, :4]),
        flags={"difficult": table[:, 4], "iscrowd": table[:, 4]},
        records=ObjectsInFiles(files, image),
    )


def _image_set(path: Path) -> tuple[Path, list[str]]:
    """The annotations that a list such as `ImageSets/Main/test.txt` picks."""
    folder = path.resolve().parents[2] / "Annotations"
    present, chosen = set(files_under(folder)), dict[str, None]()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        # A class's list says after each name whether the class is there. VoTT's names have their suffix.
        names = [line.strip(), re.sub(r"(?<=\S)\s+(-1|0|1)$", "", line.strip())]
        files = [f"{stem}.xml" for name in names for stem in (name, PICTURE.sub("", name))]
        if file := next(filter(present.__contains__, files), None):
            chosen[file] = None
        elif line.strip():
            raise InputError(
                path, f"{folder} has no {files[-1]}. Add it, or remove this line.", f"line {number}"
            )
    return folder, list(chosen)


def _root(content: bytes | str, path: Path) -> ElementTree.Element:
    """The XML library reads a declared encoding, but of those with several bytes a letter only Unicode."""
    plain = content.encode() if isinstance(content, str) else content.replace(b"\0", b"")
    if b"<!DOCTYPE" in plain:
        raise InputError(path, "has a DOCTYPE, and XML entities are never expanded. Remove it.")
    try:
        return ElementTree.fromstring(
            content.removeprefix(codecs.BOM_UTF8).lstrip() if isinstance(content, bytes) else content
        )
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        declared = re.search(rb"<\?xml[^>]*encoding=.([\w.-]+)", plain[:200])
        encoding = declared[1].decode() if declared else "UTF-8"
        if isinstance(content, bytes):
            try:
                text = content.decode(encoding)
            except (UnicodeError, LookupError):
                said = "it declares" if declared else "XML is unless it declares another"
                raise InputError(
                    path, f"cannot be read as {encoding}, which {said}. Save it as UTF-8."
                ) from None
            if not isinstance(error, ElementTree.ParseError):
                return _root(text, path)
        raise InputError(path, f"is not whole XML ({error}). Copy or save it again.") from None


def _parse(path: Path) -> ElementTree.Element:
    # CVAT's one file describes all images, so it may be past the limit for one.
    content = read_bytes(path, MAX_FILE_BYTES if path.name == "annotations.xml" else MAX_ANNOTATION_BYTES)
    if b"<annotations>" in content[:200]:
        raise InputError(path, foreign.CVAT)
    root = _root(content[:MAX_ANNOTATION_BYTES], path)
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
