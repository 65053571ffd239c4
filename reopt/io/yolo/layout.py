"""Where YOLO's label files, pictures and class names lie, by the rules of the tools that keep them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from reopt.data.joining.images import PICTURE
from reopt.data.labels import Labels
from reopt.io.folders import files_under, mention_pictureless, pictures_under
from reopt.io.label_files import read_labels
from reopt.io.yolo.settings import DatasetFile, find_settings
from reopt.support.errors import InputError
from reopt.support.files import read_text

_PICTURE_FOLDERS = ("images", "JPEGImages")


@dataclass(frozen=True)
class Layout:
    """Label files and pictures, each as paths below a folder."""

    folder: Path
    files: list[str]
    picture_folder: Path
    pictures: list[str]
    owners: list[int] | None = None
    """Each label file's picture, where their places tell."""


def is_name_list(name: str) -> bool:
    return name.rpartition("/")[2] in ("classes.txt", "_darknet.labels") or name.endswith(".names")


def folder_layout(folder: Path) -> Layout:
    """A folder of label files. Their pictures are in the matching `images` folder, or among them."""
    names = files_under(folder)
    files = [name for name in names if name.lower().endswith(".txt") and not is_name_list(name)]
    for place in (Path(os.path.abspath(folder)), folder.resolve()):  # noqa: PTH100
        for twin in (_swapped(place, "labels", name) for name in _PICTURE_FOLDERS):
            if twin != place and (pictures := pictures_under(twin)):
                return Layout(folder, files, twin, pictures)
    return Layout(folder, files, folder, list(filter(PICTURE.search, names)))


def paired_layout(layout: Layout) -> Layout:
    """A folder of truth, with each picture beside its label file if the usual places hold any."""
    paired = _paired([(layout.picture_folder, layout.pictures)], str(layout.folder))
    return paired if paired.files else layout


def split_layout(settings: DatasetFile, split: str) -> Layout:
    """One split of a dataset: the pictures in its folders and lists, and their label files."""
    parts: list[tuple[Path, list[str]]] = []
    for entry in settings.splits[split]:
        place = _located(settings, entry)
        if place.is_file():
            parts += _listed(place, settings)
        elif pictures := pictures_under(place):
            parts.append((place, pictures))
        else:  # Only the labels are at hand, and each stands for its picture.
            labelled = folder_layout(_swapped(place, "images", "labels"))
            if len(settings.splits[split]) == 1:
                return labelled
            parts.append((place, [f"{name[: -len('.txt')]}.jpg" for name in labelled.files]))
    if not (layout := _paired(parts, str(settings.file))).files:
        problem = f"no picture of its `{split}` split has a label file."
        raise InputError(
            settings.file, f"{problem} Put those beside the pictures, or in `labels` beside `images`."
        )
    return layout


def declared_around(folder: Path, *, above: bool) -> tuple[Labels | None, int | None]:
    """The classes and keypoints that files in a folder declare, or else the nearest `above` it."""
    if lists := [name for name in files_under(folder) if is_name_list(name)]:
        return read_labels(folder / lists[0]), None
    real = Path(os.path.abspath(folder))  # noqa: PTH100
    for root in real.parents[: 2 if "labels" in real.parts[-2:] else 1] if above else ():
        with suppress(InputError, OSError):  # Other programs keep their own files here too.
            if settings := find_settings(root):
                return settings.labels, settings.keypoints
            if len(found := [file for file in root.iterdir() if is_name_list(file.name)]) == 1:
                return read_labels(found[0]), None
    return None, None


def _located(settings: DatasetFile, entry: str) -> Path:
    """Ultralytics looks below its own datasets folder; here the settings' own folder stands in for that."""
    home = settings.file.absolute().parent
    for base in (home / settings.root, home, home.parent / settings.root, Path(settings.root).absolute()):
        # Roboflow's paths start with `../`, and darknet's and CVAT's with `data/`.
        for name in (entry, entry.removeprefix("../"), entry.removeprefix("data/")):
            place = Path(os.path.normpath(base / name))
            if os.path.exists(place) or os.path.isdir(_swapped(place, "images", "labels")):  # noqa: PTH110, PTH112
                return place
    problem = f"there is no {entry} in {home / settings.root}."
    raise InputError(
        settings.file, f"{problem} Correct the paths in the file, or give the folder of label files."
    )


def _listed(file: Path, settings: DatasetFile) -> Iterator[tuple[Path, list[str]]]:
    """A list's pictures by folder. It may have been made elsewhere, so paths may lose their first folders."""
    lines = (line.strip().replace("\\", "/") for line in read_text(file).splitlines())
    paths = sorted(line.rpartition("/")[::2] for line in lines if PICTURE.search(line) and "\0" not in line)
    for folder, group in groupby(paths, lambda path: path[0]):
        names, parts = [name for _, name in group], Path(folder).parts
        bases = (file.parent, settings.file.absolute().parent)
        places = (
            Path(os.path.normpath(base.joinpath(*parts[first:])))
            for first in range(len(parts) + 1)
            for base in bases
        )
        for place in places:
            if not _listing(place).isdisjoint(names) or _label_files(place, names)[1]:
                yield place, names
                break
        else:
            problem = f"neither {folder}/{names[0]} nor its label file can be found."
            raise InputError(file, f"{problem} Write the paths as seen from this list's folder.")


def _listing(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return set()


def _label_files(folder: Path, pictures: list[str]) -> tuple[Path, dict[str, str]]:
    """The folder that has these pictures' label files, and the file of each picture that has one."""
    twins = (
        _swapped(place, name, "labels") for place in (folder, folder.resolve()) for name in _PICTURE_FOLDERS
    )
    for place in (*(twin for twin in twins if twin not in (folder, folder.resolve())), folder):
        by_stem = {name[:-4]: name for name in _listing(place) if name.lower().endswith(".txt")}
        if found := {
            name: by_stem[stem] for name in pictures if (stem := name.rpartition(".")[0]) in by_stem
        }:
            return place, found
    return folder, {}


def _paired(parts: list[tuple[Path, list[str]]], origin: str) -> Layout:
    """Pictures, as paths below some folders, with their label files."""
    by_folder: dict[str, dict[str, None]] = {}
    for place, names in parts:
        for name in names:
            folder, _, name = f"{os.path.abspath(place)}/{name}".rpartition("/")  # noqa: PTH100
            by_folder.setdefault(folder, {})[name] = None
    pictures: list[str] = []
    files: list[str] = []
    owners: list[int] = []
    spare: list[str] = []
    for folder, held in by_folder.items():
        place, found = _label_files(Path(folder), list(held))
        owners += [len(pictures) + at for at, name in enumerate(held) if name in found]
        files += [f"{place}/{name}" for name in found.values()]
        pictures += [f"{folder}/{name}" for name in held]
        stems = {name.rpartition(".")[0] for name in (*held, *filter(PICTURE.search, _listing(Path(folder))))}
        if found and place != Path(folder):
            spare += sorted(
                name
                for name in _listing(place)
                if name.endswith(".txt") and name[:-4] not in stems and not is_name_list(name)
            )
    mention_pictureless(origin, spare)
    return Layout(*_below_one(files), *_below_one(pictures), owners)


def _swapped(path: Path, old: str, new: str) -> Path:
    """The path with its last folder called `old` renamed."""
    parts = list(path.parts)
    if old in parts:
        parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)


def _below_one(paths: list[str]) -> tuple[Path, list[str]]:
    common = os.path.commonpath({path.rpartition("/")[0] for path in paths} or ["."])
    return Path(common), [path[len(common) :].replace("\\", "/").lstrip("/") for path in paths]
