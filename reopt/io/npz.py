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
from reopt.io.output import Output
from reopt.io.parsed import Edits, Parsed
from reopt.io.table import distinct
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
    MemoryError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class _Archive:
    arrays: dict[str, Any]

    def where(self, row: int) -> str:
        return f"box {row + 1}"

    def _by_row(self, name: str) -> bool:
        known = (_REQUIRED | _OPTIONAL).get(name)
        return known[1][0] == "b" if known else self.arrays[name].shape[:1] == self.arrays["bbox"].shape[:1]

    def rewritten(self, edits: Edits) -> bytes:
        arrays = {
            name: array[edits.row] if self._by_row(name) else array for name, array in self.arrays.items()
        }
        if len(rows := np.flatnonzero(edits.rescored | edits.relabelled)):
            column = {key: position for position, key in enumerate(arrays["category_id"].tolist())}
            new = [
                label
                for label in np.unique(edits.label[rows]).tolist()
                if edits.labels.ids[label] not in column
            ]
            column |= {edits.labels.ids[label]: len(column) + i for i, label in enumerate(new)}
            for name, values in (("category_id", edits.labels.ids), ("category_name", edits.labels.names)):
                if new and name in arrays:
                    arrays[name] = np.append(arrays[name], [values[label] for label in new])
            given = arrays["probabilities"]
            whole = np.pad(given, [(0, 0), (0, len(new))]).astype(np.promote_types(given.dtype, np.float32))
            columns = np.array([column.get(key, -1) for key in edits.labels.ids])[edits.label[rows]]
            whole[rows] = _led_by(whole[rows], columns, edits.score[rows])
            arrays["probabilities"] = whole
        return _packed(arrays)

    def extras(self) -> dict[str, list[Any]]:
        unknown = (name for name in self.arrays if name not in _REQUIRED | _OPTIONAL)
        return {name: self.arrays[name].tolist() for name in unknown if self._by_row(name)}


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
    return Parsed(
        images=Images(
            keys,
            arrays["file_name"][first].tolist() if "file_name" in arrays else [""] * len(keys),
            arrays["image_size"][first].astype(float)
            if "image_size" in arrays
            else np.full((len(keys), 2), np.nan),
        ),
        image=image,
        labels=Labels(tuple(arrays["category_name"].tolist() if named else map(str, ids)), tuple(ids), named),
        label=label,
        classes=(Numbering.LISTED if max(ids, default=0) >= 0 else Numbering.NAMES)
        if named
        else Numbering.IDS,
        xywh=arrays["bbox"].astype(np.float64),
        score=score.astype(np.float64),
        probabilities=probabilities,
        records=records,
    )


def write(output: Output, path: Path) -> bytes:
    boxes, order = output.detections, output.order
    image, label, score = boxes.image[order], boxes.label[order], boxes.score[order]
    given = boxes.probabilities
    probabilities = np.zeros((len(order), len(boxes.labels)), np.float32) if given is None else given[order]
    ids = np.array(boxes.labels.ids, np.int64)
    image_ids = np.array(boxes.images.ids)
    arrays = {
        "image_id": (
            image_ids if image_ids.dtype.kind == "i" else np.array(list(map(str, boxes.images.ids)), str)
        )[image],
        "bbox": boxes.xywh[order],
        "probabilities": _led_by(probabilities, label, score),
        "category_id": ids,
    }
    if boxes.labels.named:
        arrays["category_name"] = np.array(boxes.labels.names, str)
    if all(boxes.images.file_names):
        arrays["file_name"] = np.array(boxes.images.file_names, str)[image]
    if boxes.images.has_sizes:
        arrays["image_size"] = boxes.images.sizes[image]
    return _packed(arrays)
