"""Telling which image of one list is which of another, by id, file name or stem."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import repeat

import numpy as np

from reopt.data.images import ImageId, Images
from reopt.support.arrays import Ints
from reopt.support.errors import InputError

PICTURE = re.compile(r"\.(jpe?g|png|bmp|webp|tiff?|gif|ppm|pgm|jp2|avif|mpo)$", re.IGNORECASE)
_CITYSCAPES = re.compile(r"_(leftImg8bit|gtFine_polygons|gtCoarse_polygons)$")
_UNKNOWN, _AMBIGUOUS = -1, -2


def picture_stem(name: str) -> str:
    """A file name without its folders and its picture suffix. Other dots stay.

    >>> picture_stem("val/cat.rf.01.JPG"), picture_stem("cat.rf.01")
    ('cat.rf.01', 'cat.rf.01')
    """
    return PICTURE.sub("", name.replace("\\", "/").rpartition("/")[2])


def stem_ids(names: list[str]) -> list[ImageId]:
    """Ids for images that have only names: the stems, or the names where stems repeat."""
    stems = [picture_stem(name) for name in names]
    return [*(stems if len(set(stems)) == len(stems) else names)]


def _tail(name: str, parts: int) -> str:
    return "/".join(PICTURE.sub("", name).replace("\\", "/").split("/")[-parts:])


def _loose(name: str) -> str:
    """A stem less what tools add or drop: leading zeros, and Cityscapes' endings."""
    stem = _CITYSCAPES.sub("", picture_stem(name))
    return stem.lstrip("0") or "0" if stem.isdecimal() else stem


_NAME_FORMS: tuple[Callable[[str], str], ...] = (str, lambda name: _tail(name, 2), picture_stem, _loose)


def _lookup(wanted: Iterable[Hashable], among: Sequence[Hashable]) -> Ints:
    position = dict(zip(among, range(len(among)), strict=True))
    if len(position) < len(among):
        position |= {key: _AMBIGUOUS for key, count in Counter(among).items() if count > 1}
    return np.fromiter(map(position.get, wanted, repeat(_UNKNOWN)), np.int64)


def _by_name(wanted: Sequence[str], among: Sequence[str]) -> Ints:
    """The most exact form of each name that finds something."""
    found = np.full(len(wanted), _UNKNOWN)
    for form in _NAME_FORMS:
        if not len(left := np.flatnonzero(found == _UNKNOWN)):
            break
        taken = found[found >= 0]
        found[left] = _lookup((form(wanted[i]) for i in left.tolist()), list(map(form, among)))
        found[left[np.isin(found[left], taken)]] = _UNKNOWN
    return found


def _by_id(own: Images, known: Images, names: list[str]) -> Ints:
    """One rule for all ids, since a mix of rules would find something for ids that mean nothing."""
    texts = [str(key) for key in own.ids]
    rules = [
        lambda: _lookup(own.ids, known.ids),
        lambda: _by_name(texts, names),
        lambda: _by_name(texts, [str(key) for key in known.ids]),
    ]
    tried = []
    for rule in rules:
        tried.append(rule())
        if (tried[-1] >= 0).all():
            return tried[-1]
    return next((found for found in tried if (found != _UNKNOWN).any()), tried[0])


def match_images(own: Images, known: Images, origin: str) -> Ints:
    """Each image's position in `known`, or -1. File names decide where both have them, or else ids."""
    found = _lookup(own.ids, known.ids)
    if any(own.file_names):
        theirs = [*known.file_names, "", ""]
        found[[name != theirs[at] for name, at in zip(own.file_names, found.tolist(), strict=True)]] = (
            _UNKNOWN
        )
    if (found < 0).any():
        names = [name or str(key) for key, name in zip(known.ids, known.file_names, strict=True)]
        named = np.array([bool(name) for name in own.file_names]) & any(known.file_names)
        if (found[~named] < 0).any():
            found[~named] = _by_id(own, known, names)[~named]
        if (left := (found < 0) & named).any():
            found[left] = _by_name(own.file_names, names)[left]
    uses = np.bincount(found[found >= 0], minlength=len(known) + 1)
    if len(unclear := np.flatnonzero((found == _AMBIGUOUS) | (uses[np.maximum(found, -1)] > 1))):
        raise InputError(
            origin,
            f"cannot tell which image {image_name(own, unclear[0])!r} is: several share that name. "
            "Give each image a name of its own.",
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
