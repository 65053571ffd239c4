"""The formats, and how a path shows which one it has.

A format is a module and a line in `FORMATS`. The module has any of `read_truth(path, images)` and
`read_detections(path, images)`, which give a `Parsed`, `rewrite(edits)` and `write(output)`.
"""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from reopt.io.folders import files_under
from reopt.support.errors import InputError


@dataclass(frozen=True)
class Format:
    """A format's name, its module, what people call it, and the patterns that its files' names have."""

    name: str
    module: str
    title: str
    file: str
    """Matches the path of a file that is given alone."""
    member: str = ""
    """Matches the files of a folder in this format."""

    def function(self, name: str) -> Any:
        """The module's reader or writer, or None. Modules load on first use, with the packages they need."""
        return getattr(import_module(f"reopt.io.{self.module}"), name, None)


_VOC_RESULTS = r"(^|/)(comp\d[^/]*_)?det_[a-z0-9]+_[^/]+\.txt$"
FORMATS = (
    Format(
        "cityscapes", "cityscapes.polygons", "Cityscapes polygons", r"_polygons\.json$", r"_polygons\.json$"
    ),
    Format("coco", "coco.results", "COCO JSON", r"\.json$"),
    Format("json_lines", "tables.json_lines", "JSON Lines", r"\.(jsonl|ndjson)$"),
    Format("voc_results", "voc.results", "VOC results", _VOC_RESULTS, _VOC_RESULTS),
    Format("voc_xml", "voc.annotations", "VOC XML", r"(\.xml|/imagesets/[^/]+/[^/]+\.txt)$", r"\.xml$"),
    Format("csv_table", "tables.csv_table", "CSV", r"\.(csv|tsv|txt)$"),
    Format("parquet", "tables.parquet", "Parquet", r"\.(parquet|pq)$"),
    Format("npz", "npz.archive", ".npz probabilities", r"\.npz$"),
    Format("yolo", "yolo.text", "YOLO", r"\.ya?ml$", r"\.(txt|ya?ml)$"),
)
BY_NAME = {known.name: known for known in FORMATS}


def suffix_of(path: Path) -> str:
    """The suffix in lower case, past any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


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
