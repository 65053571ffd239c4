"""A whole job: find the shards, re-score each, check that no image is split, and put outputs in place."""

import hashlib
import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from reopt.data.images import Images
from reopt.data.joining.images import image_name
from reopt.data.labels import Labels
from reopt.io.label_files import LabelsSpec, read_labels
from reopt.io.pictures import ImagesSpec, read_images
from reopt.io.registry import named_by
from reopt.shards.cluster import on_cluster
from reopt.shards.finding import find_shards
from reopt.shards.folder import RECEIPTS, OutputFolder
from reopt.shards.job import Finished, Job, Rescorer, image_hashes
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, refuse_overwrite
from reopt.support.progress import progress
from reopt.support.wording import counted


@dataclass(frozen=True)
class ShardSummary:
    """What a job's output holds."""

    shards: int
    reused: int
    """Shards that an earlier run had finished."""
    images: int
    boxes: int

    def __str__(self) -> str:
        reused = f" ({self.reused:,} done before)" if self.reused else ""
        return f"{self.boxes:,} boxes on {self.images:,} images, in {counted(self.shards, 'shard')}{reused}"


def rescore_shards(
    source: AnyPath,
    rescorer: Rescorer,
    output: AnyPath,
    *,
    labels: LabelsSpec | None = None,
    images: ImagesSpec | None = None,
    ignore_unknown: bool = False,
    scheduler: str | None = None,
) -> ShardSummary:
    """Re-score a folder or pattern of shards into a folder, under the same names, a shard at a time.

    Shards that an earlier run finished are kept, unless they, the rescorer or an option has changed.
    Earlier outputs are replaced only once every shard is done, so a run that fails loses nothing.
    `scheduler` is the address of a Dask scheduler whose workers see the same files.
    """
    folder, names = find_shards(source)
    output = Path(output).resolve()
    refuse_overwrite(output, [folder])
    if Path(source).is_dir() and output.is_relative_to(folder):
        raise InputError(
            output, "lies among the shards, and would be read as some. Choose a folder elsewhere."
        )
    if output.is_file() or (not output.exists() and named_by(output)):
        raise InputError(
            output, "shards are written to a folder, each in its own format. Give a folder's name."
        )
    for name in names:
        refuse_overwrite(output / name, [folder / name])
    labels = None if labels is None else read_labels(labels)
    images = None if images is None else read_images(images)
    settings = _settings(rescorer, labels, images, ignore_unknown)
    job = Job(folder, OutputFolder(output, settings), rescorer, labels, images, ignore_unknown)
    try:
        (output / RECEIPTS).mkdir(parents=True, exist_ok=True)
        with FileLock(output / RECEIPTS / "lock", timeout=0):
            finished = _run(job, names, scheduler)
    except Timeout:
        raise InputError(
            output, "another job is writing here. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(output, f"cannot be written: {error.strerror}. Choose another output.") from None
    return ShardSummary(
        shards=len(finished),
        reused=sum(shard.reused for shard in finished),
        images=sum(len(shard.receipt.images) for shard in finished),
        boxes=sum(shard.receipt.boxes for shard in finished),
    )


def _settings(rescorer: Rescorer, labels: Labels | None, images: Images | None, ignore_unknown: bool) -> str:
    facts = [version("kgstore"), rescorer.fingerprint, labels and (labels.names, labels.ids), ignore_unknown]
    digest = hashlib.sha256(json.dumps(facts).encode())
    if images is not None:
        digest.update(image_hashes(images).tobytes() + images.sizes.tobytes())
    return digest.hexdigest()


def _run(job: Job, names: list[str], scheduler: str | None) -> list[Finished]:
    """An output goes in at once if it replaces nothing and joins no other job's. The rest go in last."""
    folder, finished, added = job.output, list[Finished](), set[str]()
    folder.refuse_strangers(names)
    replacing = bool(folder.of_other_jobs(names))
    with progress("Re-scoring shards", len(names)) as advance:
        for shard in on_cluster(job, names, scheduler) if scheduler else map(job.run, names):
            finished.append(shard)
            if shard.waiting and not replacing and not folder.final(shard.name).output.exists():
                folder.move_in([shard.name])
                added.add(shard.name)
            advance(1)
            # At each doubling, so that a job split the wrong way stops early, at little cost to the others.
            if len(finished).bit_count() == 1 or len(finished) == len(names):
                _refuse_split_images(job, finished, added)
    folder.move_in([shard.name for shard in finished if shard.waiting and shard.name not in added])
    folder.tidy()
    return finished


def _refuse_split_images(job: Job, finished: list[Finished], added: set[str]) -> None:
    """Raise if an image is in two shards, and take back their outputs if this run `added` them."""
    hashes = np.sort(np.concatenate([shard.receipt.images for shard in finished]))
    if not len(repeated := hashes[1:][hashes[1:] == hashes[:-1]]):
        return
    holders = sorted(shard.name for shard in finished if repeated[0] in shard.receipt.images)
    for shard in finished:
        if shard.name in added and np.isin(shard.receipt.images, repeated).any():
            job.output.final(shard.name).remove()
    images = job.read(job.source / holders[0]).images
    example = image_name(images, int(np.argmax(image_hashes(images) == repeated[0])))
    raise InputError(
        job.source,
        f"image {example!r} is in both {holders[0]} and {holders[-1]}, "
        "and its scores depend on all of its boxes. Put each image within one shard.",
    )
