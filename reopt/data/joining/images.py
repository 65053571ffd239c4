"""Telling which image of one list is which of another, by id or by path."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np

from reopt.data.images import ImageId, Images
from reopt.support.arrays import Ints
from reopt.support.errors import InputError

PICTURE = re.compile(r"\.(jpe?g|png|bmp|webp|tiff?|gif|p[fgp]m|jp2|avif|mpo|hei[cf]|dng)$", re.IGNORECASE)
_CITYSCAPES = re.compile(r"_(leftImg8bit|gtFine_polygons|gtCoarse_polygons)$")
_UNKNOWN, _AMBIGUOUS = -1, -2


def picture_stem(name: str) -> str:
    """A file name without its folders and its picture suffix. Other dots stay.

    >>> picture_stem("val/cat.rf.01.JPG"), picture_stem("cat.rf.01")
    ('cat.rf.01', 'cat.rf.01')
    """
    return _without_suffix(name).rpartition("/")[2]


def stem_ids(names: list[str]) -> list[ImageId]:
    """Ids for images that have only names: the stems, or the names where stems repeat."""
    stems = [picture_stem(name) for name in names]
    return [*(stems if len(set(stems)) == len(stems) else names)]


def _path(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def _without_suffix(name: str) -> str:
    return PICTURE.sub("", _path(name))


def _loose(name: str) -> str:
    """A path less what tools add or drop: leading zeros, and Cityscapes' endings."""
    folders, slash, stem = _CITYSCAPES.sub("", _without_suffix(name)).rpartition("/")
    return folders + slash + (stem.lstrip("0") or "0" if stem.isdecimal() else stem)


# A stem may itself end like a picture, as that of `a.jpg.jpg` does, so one side at a time loses its suffix.
_FORMS: tuple[tuple[Callable[[str], str], Callable[[str], str]], ...] = (
    (_path, _path),
    (_path, _without_suffix),
    (_without_suffix, _path),
    (_without_suffix, _without_suffix),
    (_loose, _loose),
)


def _positions(keys: Sequence[Hashable], places: Iterable[int]) -> dict[Hashable, int]:
    position = dict(zip(keys, places, strict=True))
    if len(position) < len(keys):
        position |= {key: _AMBIGUOUS for key, count in Counter(keys).items() if count > 1}
    return position


def _lookup(wanted: Iterable[Hashable], among: Sequence[Hashable]) -> Ints:
    return np.fromiter(map(_positions(among, range(len(among))).get, wanted, repeat(_UNKNOWN)), np.int64)


def _tails(path: str) -> Iterator[str]:
    """The path less its first folder, then less two, and so on."""
    while "/" in path:
        yield (path := path.partition("/")[2])


def _by_path(wanted: list[str], among: list[str], *, other_folders: bool) -> list[int]:
    """Paths of which one is the end of the other, or with `other_folders` that end alike for the longest."""
    whole = _positions(among, range(len(among)))
    shorter = [(tail, at) for at, path in enumerate(among) for tail in _tails(path)]
    ends = _positions([tail for tail, _ in shorter], (at for _, at in shorter))

    def find(path: str) -> int:
        if (at := whole.get(path, ends.get(path))) is not None:
            return at
        for tail in _tails(path):
            if (at := whole.get(tail, ends.get(tail) if other_folders else None)) is not None:
                return at
        return _UNKNOWN

    return list(map(find, wanted))


def _by_name(wanted: Sequence[str], among: Sequence[str]) -> Ints:
    """The most exact form of each name that finds something."""
    found = np.full(len(wanted), _UNKNOWN)
    for other_folders in (False, True):
        for own_form, their_form in _FORMS:
            if not len(left := np.flatnonzero(found == _UNKNOWN)):
                return found
            paths, taken = [own_form(wanted[i]) for i in left.tolist()], found[found >= 0]
            found[left] = _by_path(paths, list(map(their_form, among)), other_folders=other_folders)
            found[left[np.isin(found[left], taken)]] = _UNKNOWN
        # Once both sides are seen to have the same folders, a name in another folder is another image.
        if (found >= 0).any() or not any("/" in _path(name) for name in wanted):
            break
    return found


def _names(images: Images) -> list[str]:
    return [name or str(key) for key, name in zip(images.ids, images.file_names, strict=True)]


def ids_as_names(own: Images, known: Images) -> Ints:
    """Each image's position in `known` if its id is taken for a file's name, or less than 0."""
    return _by_name(list(map(str, own.ids)), _names(known))


def _by_id(own: Images, known: Images) -> Ints:
    """One rule for all ids, since a mix of rules would find something for ids that mean nothing."""
    if ((found := _lookup(own.ids, known.ids)) >= 0).all():
        return found
    rules = [
        lambda: _lookup(map(str, own.ids), list(map(str, known.ids))),
        lambda: ids_as_names(own, known),
        lambda: _by_name(list(map(str, own.ids)), list(map(str, known.ids))),
    ]
    tried = []
    for rule in rules:
        tried.append(rule())
        if (tried[-1] >= 0).all():
            return tried[-1]
    return next((found for found in tried if (found != _UNKNOWN).any()), tried[0])


def match_images(own: Images, known: Images, origin: str) -> Ints:
    """Each image's position in `known`, or -1. File names decide where both have them, or else ids."""
    if not (any(own.file_names) and any(known.file_names)):
        found = _by_id(own, known)
        if (found < 0).any() and any(own.file_names):
            found = max(found, _by_name(_names(own), _names(known)), key=lambda at: np.count_nonzero(at >= 0))
    else:
        # Images that were joined before have both the id and the name, and a name may repeat.
        found, theirs = _lookup(own.ids, known.ids), [*known.file_names, "", ""]
        found[[name != theirs[at] for name, at in zip(own.file_names, found.tolist(), strict=True)]] = (
            _UNKNOWN
        )
        named = np.array([bool(name) for name in own.file_names])
        if (left := (found < 0) & named).any():
            found[left] = _by_name(own.file_names, _names(known))[left]
        if len(nameless := np.flatnonzero(~named)):
            found[nameless] = _by_id(own.take(nameless), known)
    uses = np.bincount(found[found >= 0], minlength=len(known) + 1)
    if len(unclear := np.flatnonzero((found == _AMBIGUOUS) | (uses[np.maximum(found, -1)] > 1))):
        raise InputError(
            origin,
            f"cannot tell which image {image_name(own, unclear[0])!r} is: several share that name. "
            "Give each image with its folders, in both inputs, or a name of its own.",
        )
    return found


def image_name(images: Images, position: int) -> int | str:
    """What a message calls an image."""
    return images.file_names[position] or images.ids[position]


def described_by(own: Images, known: Images, found: Ints, *, rename: bool) -> Images:
    """`own` with the pictures of its matches in `known`, and sizes that it lacks. `rename` takes all."""
    matched = np.flatnonzero(found >= 0)
    ids, names, sizes = list(own.ids), list(own.file_names), own.sizes.copy()
    for i, match in zip(matched.tolist(), found[matched].tolist(), strict=True):
        if rename:
            ids[i] = known.ids[match]
        if rename or known.folder or not names[i]:
            names[i] = known.file_names[match] or names[i]
    given = known.sizes[found[matched]]
    wanted = (given > 0).all(axis=1, keepdims=True) & (rename | np.isnan(sizes[matched]))
    sizes[matched] = np.where(wanted, given, sizes[matched])
    return Images(ids, names, sizes, own.folder if known.folder is None else known.folder)
