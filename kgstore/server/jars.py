"""The jars of Neo4j, GDS and Browser: fetched once into the user's cache, and checked before each start."""

import hashlib
import logging
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import platformdirs
from filelock import FileLock

from kgstore.support.errors import ServerError
from reopt.support.progress import progress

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


def cache_folder() -> Path:
    """Where downloads are kept, for all homes."""
    return Path(os.environ.get("KGSTORE_CACHE") or platformdirs.user_cache_dir("kgstore")).resolve()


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
    if _wanting(jars, folder):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / "lock"):
                _fetch_all(_wanting(jars, folder), folder)
        except OSError as error:
            raise ServerError(
                f"Cannot write to {folder}: {error.strerror}. Set KGSTORE_CACHE to another folder."
            ) from None
    return folder


def _wanting(jars: list[Jar], folder: Path) -> list[Jar]:
    def sound(jar: Jar) -> bool:
        return (folder / jar.place).is_file() and sha256(folder / jar.place) == jar.checksum

    with ThreadPoolExecutor(_THREADS) as pool:
        return [jar for jar, is_sound in zip(jars, pool.map(sound, jars), strict=True) if not is_sound]


def _fetch_all(jars: list[Jar], folder: Path) -> None:
    if not jars:
        return
    log.info("Fetching %d jars of Neo4j, GDS and Browser (GPL-3.0) into %s.", len(jars), folder)
    # jgo trusts any file that it finds in its folder, so nothing may be left there from a stopped fetch.
    drafts = folder / "drafts"
    shutil.rmtree(drafts, ignore_errors=True)
    pool = ThreadPoolExecutor(_THREADS)
    try:
        with progress("Fetching Neo4j", len(jars)) as advance:
            for jar, draft in zip(jars, pool.map(lambda jar: _fetch(jar, drafts), jars), strict=True):
                (folder / jar.place).parent.mkdir(exist_ok=True)
                draft.replace(folder / jar.place)
                advance(1)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        shutil.rmtree(drafts, ignore_errors=True)


def _fetch(jar: Jar, drafts: Path) -> Path:
    from jgo.maven import MavenContext

    mirror = os.environ.get("KGSTORE_MAVEN_MIRROR", "").rstrip("/")
    maven = MavenContext(repo_cache=drafts, remote_repos={"mirror": mirror} if mirror else None, timeout=60)
    source = "KGSTORE_MAVEN_MIRROR" if mirror else "Maven Central"
    cure = "Check the network, or name a Maven repository that you can reach in KGSTORE_MAVEN_MIRROR."
    try:
        component = maven.project(jar.group, jar.name).at_version(jar.version)
        draft = component.artifact(classifier=jar.classifier).resolve()
    except (OSError, RuntimeError) as error:  # jgo raises RuntimeError for any status but 200.
        # Their text may hold the mirror's address, and so its password.
        reason = "it is not there" if isinstance(error, RuntimeError) else type(error).__name__
        raise ServerError(f"Cannot fetch {jar.name} {jar.version} from {source} ({reason}). {cure}") from None
    if sha256(draft) != jar.checksum:
        raise ServerError(f"{draft.name} from {source} has the wrong SHA-256 sum, and was not kept. {cure}")
    return draft
