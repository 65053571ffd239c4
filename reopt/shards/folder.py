"""A job's output folder. A shard's output waits out of sight until it may replace an earlier one."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reopt.io.folders import files_under
from reopt.support.errors import InputError
from reopt.support.files import write_bytes

Hashes = NDArray[np.uint64]

RECEIPTS = ".reopt"
"""A folder in the output. Readers of Parquet datasets pass over names that start with a dot."""
_WAITING = ".waiting-"


@dataclass(frozen=True)
class Receipt:
    """What an output was made from, and what it holds. Its file is a line of JSON, then the hashes."""

    settings: str
    shard: str
    output: str
    """These three are digests."""
    boxes: int
    images: Hashes
    """A hash of each image's identity, which is all it takes to find one in two shards."""

    def save(self, path: Path) -> None:
        """Write it whole."""
        facts = {"from": [self.settings, self.shard], "made": self.output, "boxes": self.boxes}
        write_bytes(path, json.dumps(facts).encode() + b"\n" + self.images.tobytes())

    @staticmethod
    def load(path: Path) -> "Receipt | None":
        """None if it is missing or damaged."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            line, _, hashes = path.read_bytes().partition(b"\n")
            facts = json.loads(line)
            settings, shard = facts["from"]
            return Receipt(settings, shard, facts["made"], int(facts["boxes"]), np.frombuffer(hashes, "<u8"))
        return None


@dataclass(frozen=True)
class Place:
    """Where a shard's output and its receipt lie."""

    output: Path
    receipt: Path

    def made_from(self, settings: str, shard: str) -> Receipt | None:
        """The receipt, if the output was made from exactly these and has not changed since."""
        receipt = Receipt.load(self.receipt)
        fits = receipt and (receipt.settings, receipt.shard) == (settings, shard) and self.output.is_file()
        return receipt if receipt and fits and receipt.output == digest(self.output) else None

    def remove(self) -> None:
        """Remove both."""
        self.output.unlink(missing_ok=True)
        self.receipt.unlink(missing_ok=True)


@dataclass(frozen=True)
class OutputFolder:
    """The folder, as one job sees it."""

    path: Path
    settings: str
    """A digest of all that decides the job's output, but for the shards themselves."""

    @property
    def waiting_room(self) -> Path:
        """Each job has its own, so a mistaken one leaves another's work alone."""
        return self.path / RECEIPTS / f"{_WAITING}{self.settings[:16]}"

    def final(self, name: str) -> Place:
        """Where users find a shard's output."""
        return Place(self.path / name, self.path / RECEIPTS / f"{name}.done")

    def waiting(self, name: str) -> Place:
        """Where it lies until then, under a name that no pattern of shards matches."""
        return Place(self.waiting_room / f"{name}.new", self.waiting_room / f"{name}.done")

    def refuse_strangers(self, names: list[str]) -> None:
        """Raise if the folder has a file that the job may not replace, or an output that it would not."""
        receipts = (name for name in files_under(self.path / RECEIPTS) if name.endswith(".done"))
        noted = {name.removesuffix(".done") for name in receipts}
        for name in names:
            if (output := self.path / name).exists() and not (name in noted and output.is_file()):
                problem = f"already holds {name}, which no earlier job wrote. Choose a new folder."
                raise InputError(self.path, problem)
            if output.exists() and not os.access(output, os.W_OK):
                raise InputError(output, "is read-only. Choose a new folder.")
        if gone := sorted(name for name in noted.difference(names) if (self.path / name).exists()):
            problem = f"holds {gone[0]}, from a shard that is not among these."
            raise InputError(self.path, f"{problem} Remove it, or choose a new folder.")

    def of_other_jobs(self, names: Iterable[str]) -> list[str]:
        """The shards whose output was made with another model or other options."""
        receipts = (
            (name, Receipt.load(self.final(name).receipt)) for name in names if (self.path / name).exists()
        )
        return [name for name, receipt in receipts if not receipt or receipt.settings != self.settings]

    def move_in(self, names: list[str]) -> None:
        """Put waiting outputs in place. Those of other jobs all go first, so a kill never leaves a mix."""
        for name in names:
            if (self.path / name).exists():
                shutil.copymode(self.path / name, self.waiting(name).output)
        for name in self.of_other_jobs(names):
            (self.path / name).resolve().unlink()
        for name in names:
            waiting, final = self.waiting(name), self.final(name)
            for path in (final.receipt, final.output):
                path.parent.mkdir(parents=True, exist_ok=True)
            # The receipt goes first, so that no output is ever there without one.
            write_bytes(final.receipt, waiting.receipt.read_bytes())
            shutil.move(waiting.output, final.output.resolve())

    def tidy(self) -> None:
        """Remove what stopped jobs left waiting."""
        for room in (self.path / RECEIPTS).glob(f"{_WAITING}*"):
            shutil.rmtree(room, ignore_errors=True)


def digest(path: Path) -> str:
    """A file's SHA-256."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(
            path, f"cannot be read: {error.strerror}. Every worker must see this path."
        ) from None
