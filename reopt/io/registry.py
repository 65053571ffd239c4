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
from reopt.io.foreign import refuse_foreign_json
from reopt.io.tables.json_table import JsonTable
from reopt.io.tables.json_text import JsonText
from reopt.support.errors import InputError
from reopt.support.files import read_bytes
from reopt.support.limits import MAX_ANNOTATION_BYTES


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
    line: str = ""
    """Matches the first line of such a file, where its name does not tell."""

    def function(self, name: str) -> Any:
        """The module's reader or writer, or None. Modules load on first use, with the packages they need."""
        return getattr(import_module(f"reopt.io.{self.module}"), name, None)


_VOC_RESULTS = r"(^|/)(comp\d[^/]*_)?det_[a-z0-9]+_[^/]+\.txt$"
_KITTI_LINE = r"\W*[^\W\d]\S*([ \t]+[-+.\deE]+){14}"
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
    Format("kitti", "kitti.label_files", "KITTI", "(?!)", r"^(?!(.*/)?(calib|planes)/).*\.txt$", _KITTI_LINE),
    Format("yolo", "yolo.text", "YOLO", r"\.(ya?ml|data)$", r"\.(txt|ya?ml|data)$"),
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
        return _of_folder(path)
    if found := named_by(path):
        return found
    raise InputError(
        path, "its name shows no known format. End it in .json, .jsonl, .csv, .parquet, .npz or .yaml."
    )


def _of_folder(folder: Path) -> Format:
    if not (names := files_under(folder)):
        return BY_NAME["yolo"]  # It writes no file for an image with nothing in it.
    for known in FORMATS:
        files = filter(re.compile(known.member or "(?!)", re.IGNORECASE).search, names)
        if known.line:
            texts = (read_bytes(folder / name, MAX_ANNOTATION_BYTES).strip() for name in files)
            if re.match(known.line, next(filter(None, texts), b"")[:1000].decode(errors="replace")):
                return known
        elif any(files):
            return known
    if file := next((folder / name for name in names if named_by(Path(name))), None):
        if suffix_of(file) == ".json":
            refuse_foreign_json(file, JsonTable(JsonText.read(file)).names)
        raise InputError(folder, f"is a folder. Give the file itself, such as {file}.")
    titles = ", ".join(known.title for known in FORMATS if known.member)
    raise InputError(folder, f"this folder holds none of: {titles}. Give the one that has the boxes.")
