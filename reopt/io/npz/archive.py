"""NumPy archives with every class's probability for each box."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from reopt.data.images import Images
from reopt.data.labels import Labels, Numbering
from reopt.io.output import Edits, Output
from reopt.io.parsed import Parsed, Records
from reopt.io.tables.table import distinct
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError
from reopt.support.files import MAX_FILE_BYTES, read_bytes
from reopt.support.limits import refuse_many_labels, refuse_over

# Name: what its elements may be, as NumPy's kinds, and its shape in boxes (b) and classes (c).
_REQUIRED = {
    "image_id": ("iuU", "b"),
    "bbox": ("iuf", "b4"),
    "probabilities": ("f", "bc"),
    "category_id": ("iu", "c"),
}
_OPTIONAL = {
    "category_name": ("U", "c"),
    "file_name": ("U", "b"),
    "image_size": ("iuf", "b2"),
}
_DAMAGE = (
    ValueError,
    OSError,
    EOFError,
    RuntimeError,
    SyntaxError,
    MemoryError,  # An array's header may claim any shape.
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class _Archive(Records):
    arrays: dict[str, Any]

    def where(self, row: int) -> str:
        return f"box {row + 1}"

    def has_rows(self, name: str) -> bool:
        """Whether an array has an entry for each box."""
        known = (_REQUIRED | _OPTIONAL).get(name)
        return known[1][0] == "b" if known else self.arrays[name].shape[:1] == self.arrays["bbox"].shape[:1]

    def other_columns(self) -> dict[str, list[Any]]:
        unknown = (name for name in self.arrays if name not in _REQUIRED | _OPTIONAL)
        return {name: self.arrays[name].tolist() for name in unknown if self.has_rows(name)}


def _led_by(probabilities: Floats, column: Ints, score: Floats) -> Floats:
    """Rows whose largest entry is this score, in this column. Other entries change only to stay below it."""
    best = np.where(score == 0, np.finfo(probabilities.dtype).tiny, score).astype(probabilities.dtype)
    led = np.minimum(probabilities, np.nextafter(best, -np.inf)[:, None])
    led[np.arange(len(led)), column] = best
    return led


def _packed(arrays: dict[str, Any]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return content.getvalue()


def _load(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(path))) as archive:
            size = sum(member.file_size for member in archive.infolist())
            refuse_over(MAX_FILE_BYTES, size, "bytes of arrays", path, "Split it.")
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {
                name[:-4]: np.lib.format.read_array(archive.open(name), allow_pickle=False) for name in names
            }
    except _DAMAGE as error:
        raise InputError(
            path, f"is not a whole archive of plain arrays ({error}). Save it with numpy.savez."
        ) from None
    lengths = {"2": 2, "4": 4}
    for name, (kinds, shape) in (_REQUIRED | _OPTIONAL).items():
        if name not in arrays:
            if name in _REQUIRED:
                raise InputError(path, f"has no `{name}`. It needs {', '.join(_REQUIRED)}.")
            continue
        array = arrays[name]
        wanted = tuple(
            lengths.setdefault(axis, length) for axis, length in zip(shape, array.shape, strict=False)
        )
        if (
            array.ndim != len(shape)
            or array.shape != wanted
            or (array.size and array.dtype.kind not in kinds)
        ):
            axes = " × ".join({"b": "boxes", "c": "classes"}.get(axis, axis) for axis in shape)
            raise InputError(path, f"`{name}` is {array.dtype} of shape {array.shape}. It must be {axes}.")
    return arrays


def read_detections(path: Path, images: Images | None) -> Parsed:
    arrays = _load(path)
    records, ids = _Archive(arrays), arrays["category_id"].tolist()
    refuse_many_labels(len(ids), path)
    if len(set(ids)) < len(ids) or (not ids and len(arrays["bbox"])):
        raise InputError(path, "`category_id` must give each column of `probabilities` an id of its own.")
    probabilities = arrays["probabilities"].astype(np.float32)
    if not np.isfinite(probabilities).all():
        row = int(np.isfinite(probabilities).all(axis=1).argmin())
        raise InputError(path, "a probability is NaN or infinite. Remove that box.", records.where(row))
    label = arrays["probabilities"].argmax(axis=1) if ids else np.empty(0, np.int64)
    score = arrays["probabilities"][np.arange(len(label)), label]
    image, keys = distinct(arrays["image_id"].tolist())
    first = np.unique(image, return_index=True)[1]
    named = "category_name" in arrays
    names = arrays["category_name"].tolist() if named else map(str, ids)
    unnumbered = named and max(ids, default=0) < 0
    return Parsed(
        images=Images(
            keys,
            arrays["file_name"][first].tolist() if "file_name" in arrays else [""] * len(keys),
            arrays["image_size"][first].astype(float)
            if "image_size" in arrays
            else np.full((len(keys), 2), np.nan),
        ),
        image=image,
        labels=Labels(tuple(names), tuple(ids), named, Numbering.NAMES if unnumbered else Numbering.LISTED),
        label=label,
        xywh=arrays["bbox"].astype(np.float64),
        score=score.astype(np.float64),
        probabilities=probabilities,
        records=records,
    )


def write(output: Output) -> bytes:
    given, labels = output.probabilities, output.labels
    probabilities = np.zeros((len(output.row), len(labels)), np.float32) if given is None else given
    classes = _class_arrays(output, labels, _led_by(probabilities, output.label, output.score), labels.named)
    return _packed(_image_arrays(output.images, output.image) | {"bbox": output.pixels()} | classes)


def rewrite(edits: Edits) -> bytes:
    archive, output = edits.parsed.records, edits.output
    assert isinstance(archive, _Archive)
    arrays = {
        name: array[output.row] if archive.has_rows(name) else array for name, array in archive.arrays.items()
    }
    if edits.moved.any():
        arrays["bbox"] = output.xywh
    if edits.on_other_image.any():
        kept = {name: array for name, array in arrays.items() if name not in ("file_name", "image_size")}
        arrays = kept | _image_arrays(edits.images, output.image)
    named = output.labels.named and (
        "category_name" in arrays or edits.translated or output.probabilities is None
    )
    arrays.pop("category_name", None)
    return _packed(arrays | _class_arrays(output, *_new_probabilities(edits, arrays["probabilities"]), named))


def _new_probabilities(edits: Edits, old: Floats) -> tuple[Labels, Floats]:
    """The input's columns and any others in use, or for a new vocabulary all of its own."""
    output, own = edits.output, edits.parsed.labels
    labels, new = output.labels, output.probabilities
    by_name = own.numbering is Numbering.NAMES
    position = {key: at for at, key in enumerate(labels.names if by_name else labels.ids)}
    columns = [position.get(key, -1) for key in (own.names if by_name else own.ids)]
    if new is None or -1 in columns:
        new = np.zeros((len(output.row), len(labels)), np.float32) if new is None else new
        return labels, _led_by(new, output.label, output.score)
    columns += sorted(
        {*np.flatnonzero(new.any(axis=0)).tolist(), *np.unique(output.label).tolist()} - {*columns}
    )
    old, new = np.pad(old, [(0, 0), (0, len(columns) - len(own))]), new[:, columns]
    edited = new != old.astype(np.float32)
    stale = edits.rescored | (edits.renamed if by_name else edits.renumbered) | edited.any(axis=1)
    if stale.any():
        old = np.where(edited, new, old)
        column = np.zeros(len(labels), np.int64)
        column[columns] = np.arange(len(columns))
        old[stale] = _led_by(old[stale], column[output.label[stale]], output.score[stale])
    return labels.take(columns), old


def _class_arrays(output: Output, labels: Labels, probabilities: Floats, named: bool) -> dict[str, Any]:
    """The arrays that are about classes, and the extra columns."""
    output.refuse_extra_called(_REQUIRED | _OPTIONAL)
    for name, column in output.extra.items():
        if column.dtype.hasobject:
            raise InputError(
                output.path, f"cannot hold `{name}`, which is no plain array. End the name in .json."
            )
    names = {"category_name": np.array(labels.names, str)} if named else {}
    return {
        "probabilities": probabilities,
        "category_id": np.array(labels.ids, np.int64),
        **names,
        **output.extra,
    }


def _image_arrays(images: Images, image: Ints) -> dict[str, Any]:
    ids = np.array(images.ids)
    arrays = {"image_id": ids if ids.dtype.kind == "i" else np.array(list(map(str, images.ids)), str)}
    if all(images.file_names):
        arrays["file_name"] = np.array(images.file_names, str)
    if images.has_sizes:
        arrays["image_size"] = images.sizes
    return {name: array[image] for name, array in arrays.items()}
