"""Where compiled kernels are kept."""

import atexit
import contextlib
import hashlib
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numba
import platformdirs

_PACKAGE = Path(__file__).parents[1]

SHARED_FILES = ("data/overlap.py", "features/queries.py", "methods/update/boxes.py")
"""Those whose functions are compiled into other files' kernels."""


def user_cache() -> Path:
    """For what can be fetched or compiled again."""
    return Path(os.environ.get("KGSTORE_CACHE") or platformdirs.user_cache_dir("kgstore")).resolve()


@cache
def cache_folder() -> Path | None:
    """A folder that can be written, and holds what was compiled ahead of time. None if there is none.

    Numba reads only from a folder that it can write to, so a read-only installation's kernels are copied.
    """
    # Numba's cache notices neither a change in another file nor bounds checks.
    shared = b"".join((_PACKAGE / name).read_bytes() for name in SHARED_FILES)
    name = f"kernels-{hashlib.sha256(shared).hexdigest()[:8]}" + "-checked" * bool(numba.config.BOUNDSCHECK)
    installed = _PACKAGE / "__pycache__" / name
    chosen = Path(numba.config.CACHE_DIR, name) if numba.config.CACHE_DIR else installed
    compiled_at = max((int(part.stat().st_mtime) for part in installed.glob("*/")), default=0)
    for folder in (chosen, user_cache() / f"{name}-{compiled_at}"):
        with contextlib.suppress(OSError):
            return _with_kernels(folder, installed)
    with contextlib.suppress(OSError):
        atexit.register(shutil.rmtree, scratch := tempfile.mkdtemp(), ignore_errors=True)
        return _with_kernels(Path(scratch), installed)
    return None


def _with_kernels(folder: Path, installed: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for part in installed.glob("*/") if folder != installed else ():
            if not (folder / part.name).exists():
                # Moved in whole, since another process may be reading.
                (copy := Path(scratch, part.name)).mkdir()
                for file in part.iterdir():
                    shutil.copyfile(file, copy / file.name)
                with contextlib.suppress(OSError):
                    copy.replace(folder / part.name)
    return folder
