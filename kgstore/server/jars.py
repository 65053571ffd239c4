"""The jars of Neo4j, GDS and Browser: fetched once into the user's cache, and checked before each start."""

import hashlib
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from filelock import FileLock

from kgstore.support.downloads import cache_folder, download
from kgstore.support.errors import ServerError
from reopt.support.progress import progress
from reopt.support.wording import counted

log = logging.getLogger(__name__)

_THREADS = 8


@dataclass(frozen=True)
class Jar:
    group: str
    name: str
    version: str
    classifier: str
    checksum: str

    @property
    def place(self) -> str:
        """Neo4j looks for procedures in `plugins` alone. The group is there because names repeat."""
        folder = "plugins" if self.group == "org.neo4j.gds" else "lib"
        return (
            f"{folder}/{'-'.join(filter(None, (self.group, self.name, self.version, self.classifier)))}.jar"
        )

    @property
    def in_repository(self) -> str:
        """Its path in a Maven repository."""
        file = "-".join(filter(None, (self.name, self.version, self.classifier)))
        return f"{self.group.replace('.', '/')}/{self.name}/{self.version}/{file}.jar"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pinned() -> list[Jar]:
    """The jars that this release was tested with."""
    jars = []
    for line in resources.files("kgstore.server").joinpath("jars.txt").read_text().splitlines():
        coordinates, checksum = line.split()
        group, name, version, classifier = coordinates.split(":")
        jars.append(Jar(group, name, version, classifier, checksum))
    return jars


def install() -> Path:
    """The folder of `lib` and `plugins`, after fetching whatever is missing or damaged."""
    jars = pinned()
    folder = cache_folder() / f"neo4j-{hashlib.sha256(repr(jars).encode()).hexdigest()[:12]}"
    if _unsound(jars, folder):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / "lock"):
                _fetch_all(_unsound(jars, folder), folder)
        except OSError as error:
            raise ServerError(
                f"Cannot write to {folder}: {error.strerror}. Set KGSTORE_CACHE to another folder."
            ) from None
    return folder


def _unsound(jars: list[Jar], folder: Path) -> list[Jar]:
    def sound(jar: Jar) -> bool:
        return (folder / jar.place).is_file() and sha256(folder / jar.place) == jar.checksum

    with ThreadPoolExecutor(_THREADS) as pool:
        return [jar for jar, is_sound in zip(jars, pool.map(sound, jars), strict=True) if not is_sound]


def fetch(jar: Jar, path: Path, other_way: str) -> None:
    """Download it from Maven Central, or the user's mirror. An error names the `other_way` to get it."""
    from jgo.constants import MAVEN_CENTRAL_URL

    mirror = os.environ.get("KGSTORE_MAVEN_MIRROR", "").rstrip("/")

    def failure(reason: str) -> ServerError:
        return ServerError(
            f"Cannot fetch {jar.name} {jar.version} from "
            f"{'KGSTORE_MAVEN_MIRROR' if mirror else 'Maven Central'}: {reason}. Trying again fetches "
            "only what is missing. You can also name a Maven repository in KGSTORE_MAVEN_MIRROR, "
            f"or {other_way}."
        )

    download(f"{mirror or MAVEN_CENTRAL_URL}/{jar.in_repository}", jar.checksum, path, failure)
    path.chmod(0o644)  # A cache may be filled by one user and read by another.


def _fetch_all(jars: list[Jar], folder: Path) -> None:
    other_way = f"copy {folder} from a machine that has it"
    if jars:
        log.info(
            "Fetching %s of Neo4j, GDS and Browser (GPL-3.0) into %s.", counted(len(jars), "jar"), folder
        )
    pool = ThreadPoolExecutor(_THREADS)
    try:
        with progress("Fetching Neo4j", len(jars)) as advance:
            for _ in pool.map(lambda jar: fetch(jar, folder / jar.place, other_way), jars):
                advance(1)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
