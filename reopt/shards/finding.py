"""Which files a folder or pattern of shards stands for."""

import glob
import os
from pathlib import Path

from reopt.io.registry import files_under, named_by
from reopt.support.errors import InputError
from reopt.support.files import AnyPath


def is_sharded(source: AnyPath) -> bool:
    """Whether this is a pattern, or a folder that holds JSON Lines or Parquet files."""
    path = Path(source)
    if path.is_dir():
        return any(map(_is_shard, files_under(path)))
    return not path.exists() and glob.escape(str(path)) != str(path)


def find_shards(source: AnyPath) -> tuple[Path, list[str]]:
    """The folder that holds all the shards, and their paths below it."""
    path = Path(source)
    if path.is_dir():
        folder, names = path, files_under(path)
    else:
        files = [Path(name).absolute() for name in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207
        folder = Path(os.path.commonpath([file.parent for file in files] or [path]))
        names = [file.relative_to(folder).as_posix() for file in files if file.is_file()]
    if not (names := list(filter(_is_shard, names))):
        raise InputError(source, "holds or matches no shard. Shards end in .jsonl, .jsonl.gz or .parquet.")
    return folder.resolve(), names


def _is_shard(name: str) -> bool:
    found = named_by(Path(name))
    return found is not None and found.name in ("json_lines", "parquet")
