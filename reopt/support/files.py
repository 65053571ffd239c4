"""Reading and writing whole files, with errors that name them."""

import errno
import io
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from reopt.support.errors import InputError

AnyPath = str | os.PathLike[str]

MAX_FILE_BYTES = 4 * 2**30
GZIP_ERRORS: tuple[Any, ...] = (EOFError, igzip.BadGzipFile, isal_zlib.error)


def read_bytes(path: AnyPath, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file's content, inflated if its name ends in `.gz`. Reading stops at `limit` bytes."""
    path = Path(path)
    packed, content = path.suffix.lower() == ".gz", io.BytesIO()
    try:
        with within_memory(path), igzip.open(path) if packed else path.open("rb", buffering=0) as file:
            # A pipe or a device has no size, and may have no end.
            if size := 0 if packed else os.fstat(file.fileno()).st_size:
                if size <= limit:
                    return bytes(file.read())
            else:
                while size <= limit and (block := file.read(2**20)):
                    size += content.write(block)
    except GZIP_ERRORS as error:
        raise InputError(path, f"this is not a whole gzip file ({error}). Copy or save it again.") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}. Check the path.") from None
    if size > limit == MAX_FILE_BYTES:
        raise InputError(path, f"holds over {limit >> 30} GiB. Split it into shards.")
    if size > limit:
        raise InputError(
            path, f"is too large: the limit is {limit >> 20} MiB. Check that it is the right file."
        )
    return content.getvalue()


@contextmanager
def within_memory(path: AnyPath) -> Iterator[None]:
    """Turn running out of memory while this file is read into an error that names it."""
    try:
        yield
    except MemoryError:
        raise InputError(
            path, "does not fit in memory. Split it into shards, or allow more memory."
        ) from None


def read_text(path: AnyPath, limit: int = MAX_FILE_BYTES) -> str:
    """A UTF-8 file's text, without its byte-order mark."""
    return as_text(read_bytes(path, limit), path)


def as_text(content: bytes, path: AnyPath) -> str:
    """A file's content as text. UTF-16 without a mark would pass for UTF-8, but for its NULs."""
    with within_memory(path), suppress(UnicodeDecodeError):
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
    """Yield a temporary path to make a file or folder at; it becomes `path` only if all goes well.

    A link is followed, and a device or pipe is written to. What is replaced passes on its mode and owner.
    """
    given, real = Path(path), Path(os.path.realpath(path))
    with _explained(path), _streamed(given) if _is_stream(given) else _replacing(real) as draft:
        yield draft


@contextmanager
def _explained(output: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(output, f"cannot be written: {error.strerror}. Choose another output.") from None


def _refuse_read_only(paths: Iterable[Path]) -> None:
    if any(path.exists() and not os.access(path, os.W_OK) for path in paths):
        raise PermissionError(errno.EACCES, "it is read-only")


def _is_stream(path: Path) -> bool:
    """Whether this is a device or a pipe, or the file that a shell has opened as our output."""
    if not path.exists() or path.is_dir():
        return False
    with suppress(OSError):
        if any(os.path.samestat(path.stat(), os.fstat(output)) for output in (1, 2)):
            return True
    return not path.is_file()


@contextmanager
def _streamed(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield (draft := Path(folder, path.name))
        with draft.open("rb") as whole, path.open("ab") as stream:
            shutil.copyfileobj(whole, stream)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    draft = _hidden_beside(path)
    _refuse_read_only([path])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file():
            draft.touch(0o600)  # The file may be private.
        yield draft
        _pass_on_mode(path, draft)
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()


def _hidden_beside(path: Path) -> Path:
    return path.parent / f".{secrets.token_hex(4)}.{path.name}"


def _pass_on_mode(old: Path, new: Path) -> None:
    if old.exists():
        status = old.stat()
        with suppress(PermissionError, AttributeError):  # Only root may give a file away, and Windows nobody.
            os.chown(new, status.st_uid, status.st_gid)
        new.chmod(stat.S_IMODE(status.st_mode))


def write_bytes(path: AnyPath, content: bytes) -> None:
    """Write a file whole or not at all, deflated if its name ends in `.gz`."""
    packed = Path(path).suffix.lower() == ".gz"
    with written_whole(path) as draft:
        draft.write_bytes(igzip.compress(content, mtime=0) if packed else content)


def write_folder(path: AnyPath, files: Mapping[str, bytes]) -> None:
    """Write files by name as a folder, whole or not at all. It may replace one that has only such files."""
    folder = Path(os.path.realpath(path))
    refuse_wrong_kind(path, folder=True)
    earlier = sorted(folder.rglob("*"))
    subfolders = {parent for name in files if "/" in name for parent in (folder / name).parents}
    for entry in earlier:
        name = entry.relative_to(folder).as_posix()
        if entry.is_symlink() or not (
            entry in subfolders if entry.is_dir() else entry.is_file() and name in files
        ):
            raise InputError(
                path, f"already holds {name}, which is no part of this output. Choose a new folder."
            )
    # Such a folder cannot give way to another: a shell that is in it would be left in the old one.
    in_use = os.path.ismount(folder) or Path.cwd().is_relative_to(folder)
    if in_use and earlier:
        raise InputError(
            path, "is the working folder or a mount point, and is not empty. Choose a folder in it."
        )
    draft, old = _hidden_beside(folder / "new" if in_use else folder), _hidden_beside(folder)
    with _explained(path):
        _refuse_read_only([folder, *earlier])
        try:
            draft.mkdir(0o700 if folder.exists() else 0o777, parents=True)
            for name, content in files.items():
                if "/" in name:
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            if in_use:
                for entry in list(draft.iterdir()):
                    entry.rename(folder / entry.name)
                return
            for entry in [*earlier, folder]:
                _pass_on_mode(entry, draft / entry.relative_to(folder))
            if folder.exists():
                folder.rename(old)
            draft.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)
            for leftover in (draft, old):
                shutil.rmtree(leftover, ignore_errors=True)
