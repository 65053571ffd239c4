"""Reading and writing whole files, with errors that name them."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from reopt.support.errors import InputError

AnyPath = str | os.PathLike[str]

MAX_FILE_BYTES = 4 * 2**30
GZIP_ERRORS: tuple[Any, ...] = (EOFError, igzip.BadGzipFile, isal_zlib.error)


def read_bytes(path: AnyPath) -> bytes:
    """A file's content, inflated if its name ends in `.gz`."""
    path = Path(path)
    try:
        if path.suffix.lower() != ".gz":
            _refuse_oversize(path, path.stat().st_size)
            return path.read_bytes()
        blocks, size = [], 0
        with igzip.open(path) as packed:
            while block := packed.read(2**24):
                blocks.append(block)
                size += len(block)
                _refuse_oversize(path, size)
        return b"".join(blocks)
    except GZIP_ERRORS as error:
        raise InputError(path, f"this is not a whole gzip file ({error}). Copy or save it again.") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}. Check the path.") from None


def _refuse_oversize(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(path, f"holds over {MAX_FILE_BYTES >> 30} GiB. Split it into shards.")


def read_text(path: AnyPath) -> str:
    """A UTF-8 file's text, without its byte-order mark."""
    return as_text(read_bytes(path), path)


def as_text(content: bytes, path: AnyPath) -> str:
    """A file's content as text. UTF-16 without a mark would pass for UTF-8, but for its NULs."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in content[:4]:
            return content.decode("utf-8-sig")
    raise InputError(path, 'is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8").')


def refuse_overwrite(output: AnyPath, inputs: Iterable[AnyPath | None]) -> None:
    """Raise if writing `output` would replace an input, or a folder that holds one."""
    target = Path(output).resolve()
    for given in inputs:
        if given is None or not (source := Path(given).resolve()).exists() or not target.exists():
            continue
        if any(target.samefile(place) for place in (source, *source.parents)):
            raise InputError(output, f"writing here would replace the input {given}. Choose another output.")


def refuse_wrong_kind(output: AnyPath, *, folder: bool) -> None:
    """Raise, before any long work, if no folder or no file could be made at `output`."""
    target = Path(output).absolute()
    nearest = next(place for place in (target, *target.parents) if place.exists())
    if nearest.is_dir() != (folder or nearest != target):
        found = "is a folder" if nearest.is_dir() else "is a file, or lies below one"
        raise InputError(output, f"{found}. Choose another output.")


@contextmanager
def written_whole(path: AnyPath) -> Iterator[Path]:
    """Yield a temporary path to make a file or folder at; it becomes `path` only if all goes well."""
    path = Path(path)
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}. Choose another output.") from None
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()


def write_bytes(path: AnyPath, content: bytes) -> None:
    """Write a file whole or not at all, deflated if its name ends in `.gz`."""
    packed = Path(path).suffix.lower() == ".gz"
    with written_whole(path) as draft:
        draft.write_bytes(igzip.compress(content, mtime=0) if packed else content)
