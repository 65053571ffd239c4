"""The work on one shard, and the receipt that lets a stopped job go on."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.io.reading import read_detections
from reopt.io.writing import write_detections
from reopt.shards.pieces import window_on
from reopt.support.errors import InputError
from reopt.support.files import write_bytes, written_whole

Hashes = NDArray[np.uint64]

SCRATCH = ".pieces-"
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
    images: Hashes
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
        # A first receipt claims the name, so that no output is ever there without one.
        self._write_receipt(name, {"from": made_from}, images[:0])
        boxes, images = self._in_pieces(shard, target) or self._rescore(self.read(shard), target)
        self._write_receipt(name, {"from": made_from, "made": _digest(target), "boxes": boxes}, images)
        return Finished(name, boxes, images, reused=False)

    def read(self, path: Path) -> Detections:
        """The detections of a shard, or of a piece of one."""
        return read_detections(path, self.labels, self.images)

    def _rescore(self, detections: Detections, target: Path) -> tuple[int, Hashes]:
        rescored = self.rescorer.rescore(detections, ignore_unknown=self.ignore_unknown)
        write_detections(rescored, target)
        return len(rescored), image_hashes(detections.images)

    def _in_pieces(self, shard: Path, target: Path) -> tuple[int, Hashes] | None:
        """None if the shard must be done whole: it is small, or an image's rows are not all together."""
        with window_on(shard) as window:
            if window is None:
                return None
            with TemporaryDirectory(prefix=SCRATCH, dir=self.output / RECEIPTS) as scratch:
                piece, outputs = Path(scratch) / f"piece{window.suffix}", list[Path]()
                seen, boxes, start, taken, more = np.empty(0, np.uint64), 0, 0, 0, True
                while more:
                    more = window.advance(taken)
                    window.save(piece)
                    outputs.append(piece.with_stem(str(start)))
                    try:
                        detections = self.read(piece)
                        if more:  # The last image may go on in the next piece, so it waits for that one.
                            last = detections.image[detections.row.argmax()]
                            detections = detections.take_images(
                                np.delete(np.arange(len(detections.images)), last)
                            )
                        taken = len(detections)
                        if (
                            detections.row.max(initial=0) >= taken
                            or np.isin(image_hashes(detections.images), seen).any()
                        ):
                            return None
                        count, images = self._rescore(detections, outputs[-1])
                    except InputError as error:
                        where = f"{error.record or 'somewhere'} after the first {start:,} rows"
                        raise (
                            InputError(shard, error.problem, where) if error.source == str(piece) else error
                        ) from None
                    seen, boxes, start = np.concatenate([seen, images]), boxes + count, start + taken
                with written_whole(target) as draft:
                    window.join(outputs, draft)
        return boxes, seen

    def receipt(self, name: str) -> tuple[dict, Hashes]:
        """What an earlier run noted, as a line of JSON and then the hashes; nothing if that is unreadable."""
        with suppress(OSError, ValueError):
            facts, _, hashes = (self.output / RECEIPTS / f"{name}.done").read_bytes().partition(b"\n")
            return dict(json.loads(facts)), np.frombuffer(hashes, "<u8")
        return {}, np.empty(0, np.uint64)

    def _write_receipt(self, name: str, facts: dict, images: Hashes) -> None:
        write_bytes(
            self.output / RECEIPTS / f"{name}.done", json.dumps(facts).encode() + b"\n" + images.tobytes()
        )

    def discard(self, name: str) -> None:
        """Remove a shard's output and its receipt."""
        (self.output / name).unlink(missing_ok=True)
        (self.output / RECEIPTS / f"{name}.done").unlink(missing_ok=True)


def image_hashes(images: Images) -> Hashes:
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
