"""The formats, and how a path shows which one it has.

A format is a module here and a line in `FORMATS`. The module has any of `read_truth(path, images)` and
`read_detections(path, images)`, which give a `Parsed`, and `write(output)`.
"""

import os
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from reopt.support.errors import InputError


@dataclass(frozen=True)
class Format:
    """A module's name, what people call its format, and the patterns that its files' names have."""

    name: str
    title: str
    file: str
    """Matches the path of a file that is given alone."""
    member: str = ""
    """Matches the files of a folder in this format."""

    def function(self, name: str) -> Any:
        """The module's reader or writer, or None. Modules load on first use, with the packages they need."""
        return getattr(import_module(f"reopt.io.{self.name}"), name, None)


_VOC_RESULTS = r"(^|/)(comp\d[^/]*_)?det_[a-z0-9]+_[^/]+\.txt$"
FORMATS = (
    Format("cityscapes", "Cityscapes polygons", r"_polygons\.json$", r"_polygons\.json$"),
    Format("coco", "COCO JSON", r"\.json$"),
    Format("json_lines", "JSON Lines", r"\.(jsonl|ndjson)$"),
    Format("voc_results", "VOC results", _VOC_RESULTS, _VOC_RESULTS),
    Format("voc_xml", "VOC XML", r"(\.xml|/imagesets/[^/]+/[^/]+\.txt)$", r"\.xml$"),
    Format("csv_table", "CSV", r"\.(csv|tsv|txt)$"),
    Format("parquet", "Parquet", r"\.(parquet|pq)$"),
    Format("npz", ".npz probabilities", r"\.npz$"),
    Format("yolo", "YOLO", r"\.ya?ml$", r"\.(txt|ya?ml)$"),
)
BY_NAME = {known.name: known for known in FORMATS}


def suffix_of(path: Path) -> str:
    """The suffix in lower case, past any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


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


def members(path: Path, format_name: str) -> tuple[Path, list[str]]:
    """The folder and the files of an input that is a file an image or a class. One file alone will do."""
    if not path.is_dir():
        return path.parent, [path.name]
    pattern = re.compile(BY_NAME[format_name].member, re.IGNORECASE)
    return path, [name for name in files_under(path) if pattern.search(name)]


def named_by(path: Path) -> Format | None:
    """The format that a file's name stands for."""
    name = path.absolute().as_posix().lower().removesuffix(".gz")
    return next((known for known in FORMATS if re.search(known.file, name)), None)


def recognise(path: Path) -> Format:
    """The format of an input."""
    if not path.exists():
        raise InputError(path, "cannot be read: there is no such file or folder. Check the path.")
    if path.is_dir():
        names = files_under(path)
        for known in FORMATS:
            if known.member and any(map(re.compile(known.member, re.IGNORECASE).search, names)):
                return known
        if not names:
            return BY_NAME["yolo"]  # It writes no file for an image with nothing in it.
        titles = ", ".join(known.title for known in FORMATS if known.member)
        raise InputError(
            path, f"this folder holds none of: {titles}. For another format, give the file itself."
        )
    if found := named_by(path):
        return found
    raise InputError(
        path, "its name shows no known format. End it in .json, .jsonl, .csv, .parquet, .npz or .yaml."
    )
