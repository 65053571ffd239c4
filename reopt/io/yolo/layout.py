"""Where a YOLO dataset keeps its label files, pictures and class names."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reopt.data.joining.images import PICTURE
from reopt.data.labels import Labels
from reopt.io.folders import files_under, pictures_under
from reopt.io.label_files import read_labels
from reopt.io.yolo.settings import read_yaml, yaml_labels
from reopt.support.errors import InputError
from reopt.support.files import read_text

NAME_LISTS = ("classes.txt", "obj.names", "classes.names")


@dataclass(frozen=True)
class Layout:
    """Label files and pictures, each as paths below a folder."""

    folder: Path
    files: list[str]
    picture_folder: Path
    pictures: list[str]
    labels: Labels | None


def dataset_yaml(path: Path) -> Path | None:
    """The YAML file that a path stands for: itself, or the only one with `names` at the top of a folder."""
    if not path.is_dir():
        return path
    found = [file for file in sorted(path.glob("*.y*ml")) if "names" in read_yaml(file)]
    if len(found) > 1:
        raise InputError(path, f"holds both {found[0].name} and {found[1].name}. Give the YAML file to use.")
    return next(iter(found), None)


def folder_layout(folder: Path, *, truth: bool) -> Layout:
    """A folder of label files. Pictures are in the matching `images` folder, beside them, or above."""
    names = files_under(folder)
    files = [name for name in names if name.lower().endswith(".txt") and Path(name).name not in NAME_LISTS]
    real = folder.resolve()
    twin = _swapped(real, "labels", "images")
    if twin != real and twin.is_dir():
        place, pictures = twin, pictures_under(twin)
    elif pictures := [name for name in names if PICTURE.search(name)]:
        place = folder
    else:
        place = real.parent  # Where `yolo predict` saves them.
        above = sorted(file.name for file in place.iterdir()) if real.name == "labels" and not truth else []
        pictures = [name for name in above if PICTURE.search(name)]
    lists = [folder / name for name in names if Path(name).name in NAME_LISTS]
    labels = read_labels(lists[0]) if lists else _dataset_labels(real) if truth else None
    return Layout(folder, files, place, pictures, labels)


def _dataset_labels(folder: Path) -> Labels | None:
    """The names of the dataset around `labels/val` or `valid/labels`."""
    if "labels" in (folder.name, folder.parent.name):
        for root in folder.parents[:2]:
            found = set()
            for file in root.glob("*.y*ml"):
                with suppress(InputError):  # Other programs keep YAML files here too.
                    found.add(yaml_labels(read_yaml(file), file))
            if found:
                return found.pop() if len(found) == 1 else None
    return None


def split_entries(settings: dict[str, Any], split: str) -> list[Any]:
    """The folders and lists of pictures that make up a split."""
    entries = settings.get(split) or (settings.get("validation") if split == "val" else None) or []
    return [
        entry for entry in (entries if isinstance(entries, list) else [entries]) if entry not in ("null", "~")
    ]


def split_layout(path: Path, split: str) -> Layout:
    """One split of an Ultralytics dataset."""
    settings = read_yaml(path)
    if not (entries := split_entries(settings, split)):
        raise InputError(path, f"has no `{split}` split. Add it, or give a folder of label files.")
    pictures: list[Path] = []
    files: set[Path] = set()
    for entry in entries:
        place = _located(path, str(settings.get("path", "")), str(entry))
        if place.is_file():
            listed = [
                (place.parent / line.strip()).absolute()
                for line in read_text(place).splitlines()
                if line.strip()
            ]
            beside = (
                _swapped(picture.parent, "images", "labels") / f"{picture.stem}.txt" for picture in listed
            )
            files.update(filter(Path.is_file, beside))
        else:
            listed = [place / name for name in pictures_under(place)]
            labelled = _swapped(place, "images", "labels")
            files.update(labelled / name for name in folder_layout(labelled, truth=False).files)
        pictures += listed
    if not files:
        raise InputError(
            path, f"its `{split}` split has no label files. They belong in `labels`, beside `images`."
        )
    return Layout(*_below_one(sorted(files)), *_below_one(pictures), yaml_labels(settings, path))


def _located(yaml: Path, root: str, entry: str) -> Path:
    """Ultralytics looks below its own datasets folder; here the YAML file's place stands in for that."""
    home = yaml.resolve().parent
    entry, root = entry.replace("\\", "/"), root.replace("\\", "/")
    for base in (home / root, home, home.parent / root):
        for place in (base / entry, base / entry.removeprefix("../")):
            place = Path(os.path.normpath(place))
            if os.path.exists(place) or os.path.isdir(_swapped(place, "images", "labels")):  # noqa: PTH110, PTH112
                return place
    raise InputError(yaml, f"there is no {entry} in {home / root}. Correct `path` in the file.")


def _swapped(path: Path, old: str, new: str) -> Path:
    """The path with its last folder called `old` renamed."""
    parts = list(path.parts)
    if old in parts:
        parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)


def _below_one(paths: list[Path]) -> tuple[Path, list[str]]:
    if not paths:
        return Path(), []
    common = Path(os.path.commonpath(list({path.parent for path in paths})))
    return common, list(dict.fromkeys(path.relative_to(common).as_posix() for path in paths))
