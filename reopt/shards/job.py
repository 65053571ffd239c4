"""The work on one shard, and the receipt that lets a stopped job go on."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reopt.detections import Detections
from reopt.errors import InputError
from reopt.files import write_bytes
from reopt.formats.reading import read_detections
from reopt.formats.writing import write_detections
from reopt.images import Images
from reopt.labels import Labels

RECEIPTS = ".reopt"
"""A folder in the output. Readers of Parquet datasets pass over names that start with a dot."""


class Rescorer(Protocol):
    """A model or an update. It must pickle, and score an image alone as it does in a batch."""

    @property
    def fingerprint(self) -> str:
        """Text that changes whenever the scores may."""

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections: ...


@dataclass(frozen=True)
class Finished:
    """A shard whose output is in place."""

    name: str
    boxes: int
    images: NDArray[np.uint64]
    """A hash of each image's identity, which is all it takes to find one in two shards."""
    reused: bool


@dataclass(frozen=True)
class Job:
    """Everything that a worker needs. Its paths are absolute, and workers must see the same files."""

    source: Path
    output: Path
    rescorer: Rescorer
    labels: Labels | None
    images: Images | None
    ignore_unknown: bool
    settings: str
    """A digest of all that decides the output, but for the shard itself."""

    def run(self, name: str) -> Finished:
        """Re-score a shard, unless its receipt shows that exactly this has been done."""
        shard, target = self.source / name, self.output / name
        made_from = [self.settings, _digest(shard)]
        receipt, images = self.receipt(name)
        if receipt.get("from") == made_from and target.is_file() and receipt.get("made") == _digest(target):
            return Finished(name, receipt["boxes"], images, reused=True)
        target.unlink(missing_ok=True)
        detections = self.read(name)
        rescored = self.rescorer.rescore(detections, ignore_unknown=self.ignore_unknown)
        images = image_hashes(detections.images)
        # The first receipt claims the name, so that no output is ever there without one.
        self._write_receipt(name, {"from": made_from}, images[:0])
        write_detections(rescored, target)
        self._write_receipt(
            name, {"from": made_from, "made": _digest(target), "boxes": len(rescored)}, images
        )
        return Finished(name, len(rescored), images, reused=False)

    def read(self, name: str) -> Detections:
        """A shard's detections."""
        return read_detections(self.source / name, self.labels, self.images)

    def receipt(self, name: str) -> tuple[dict, NDArray[np.uint64]]:
        """What an earlier run noted, as a line of JSON and then the hashes; nothing if that is unreadable."""
        with suppress(OSError, ValueError):
            facts, _, hashes = (self.output / RECEIPTS / f"{name}.done").read_bytes().partition(b"\n")
            return dict(json.loads(facts)), np.frombuffer(hashes, "<u8")
        return {}, np.empty(0, np.uint64)

    def _write_receipt(self, name: str, facts: dict, images: NDArray[np.uint64]) -> None:
        write_bytes(
            self.output / RECEIPTS / f"{name}.done", json.dumps(facts).encode() + b"\n" + images.tobytes()
        )

    def discard(self, name: str) -> None:
        """Remove a shard's output and its receipt."""
        (self.output / name).unlink(missing_ok=True)
        (self.output / RECEIPTS / f"{name}.done").unlink(missing_ok=True)


def image_hashes(images: Images) -> NDArray[np.uint64]:
    """64 bits an image, the same in every process."""
    identities = (f"{key}\0{name}".encode() for key, name in zip(images.ids, images.file_names, strict=True))
    return np.frombuffer(
        b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in identities), "<u8"
    )


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(
            path, f"cannot be read: {error.strerror}. Every worker must see this path."
        ) from None
