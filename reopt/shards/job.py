"""The work on one shard."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

import numpy as np

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.data.labels import Labels
from reopt.io.reading import read_detections
from reopt.io.writing import write_detections
from reopt.shards.folder import Hashes, OutputFolder, Receipt, digest
from reopt.shards.pieces import LineWindow, ParquetWindow, window_on
from reopt.support.errors import InputError


class Rescorer(Protocol):
    """A model or an update. It must pickle, and score an image alone as it does in a batch."""

    @property
    def fingerprint(self) -> str:
        """Text that changes whenever the scores may."""

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections: ...


@dataclass(frozen=True)
class Finished:
    """A shard whose output is whole."""

    name: str
    receipt: Receipt
    reused: bool
    waiting: bool
    """Whether the output has yet to be put in place."""


@dataclass(frozen=True)
class Job:
    """Everything that a worker needs. Its paths are absolute, and workers must see the same files."""

    source: Path
    output: OutputFolder
    rescorer: Rescorer
    labels: Labels | None
    images: Images | None
    ignore_unknown: bool

    def run(self, name: str) -> Finished:
        """Re-score a shard and leave the output waiting, unless a receipt shows that this has been done."""
        shard, waiting = self.source / name, self.output.waiting(name)
        made_from = self.output.settings, digest(shard)
        for place in (self.output.final(name), waiting):
            if receipt := place.made_from(*made_from):
                return Finished(name, receipt, reused=True, waiting=place is waiting)
        waiting.output.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.output.waiting_room) as scratch:
            draft = Path(scratch, f"whole-{shard.name}")
            with window_on(shard) as window:
                in_pieces = window and self._in_pieces(shard, window, draft)
            boxes, images = in_pieces or self._rescore(self.read(shard), draft)
            receipt = Receipt(*made_from, digest(draft), boxes, images)
            draft.replace(waiting.output)
        receipt.save(waiting.receipt)
        return Finished(name, receipt, reused=False, waiting=True)

    def read(self, path: Path) -> Detections:
        """The detections of a shard, or of a piece of one."""
        return read_detections(path, self.labels, self.images)

    def _rescore(self, detections: Detections, target: Path) -> tuple[int, Hashes]:
        rescored = self.rescorer.rescore(detections, ignore_unknown=self.ignore_unknown)
        write_detections(rescored, target)
        return len(rescored), image_hashes(detections.images)

    def _in_pieces(
        self, shard: Path, window: LineWindow | ParquetWindow, target: Path
    ) -> tuple[int, Hashes] | None:
        """None if the shard must be done whole, because an image's rows are not all together."""
        piece, outputs = target.with_name(f"piece{window.suffix}"), list[Path]()
        seen, boxes, start, taken, more = np.empty(0, np.uint64), 0, 0, 0, True
        while more:
            more = window.advance(taken)
            window.save(piece)
            outputs.append(piece.with_stem(str(start)))
            try:
                # The last image may go on in the next piece, so it waits for that one.
                detections = _less_last_image(self.read(piece)) if more else self.read(piece)
                taken = len(detections)
                if (
                    detections.row.max(initial=0) >= taken
                    or np.isin(image_hashes(detections.images), seen).any()
                ):
                    return None
                count, images = self._rescore(detections, outputs[-1])
            except InputError as error:
                if error.source != str(piece):
                    raise
                where = f"{error.record or 'somewhere'} after the first {start:,} rows"
                raise InputError(shard, error.problem, where) from None
            seen, boxes, start = np.concatenate([seen, images]), boxes + count, start + taken
        window.join(outputs, target)
        return boxes, seen


def _less_last_image(detections: Detections) -> Detections:
    return detections.take_images(
        np.arange(len(detections.images)) != detections.image[detections.row.argmax()]
    )


def image_hashes(images: Images) -> Hashes:
    """64 bits an image, the same in every process."""
    identities = (f"{key}\0{name}".encode() for key, name in zip(images.ids, images.file_names, strict=True))
    return np.frombuffer(
        b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in identities), "<u8"
    )
