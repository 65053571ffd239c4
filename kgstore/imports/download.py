"""Fetching the official dump of ConceptNet 5.7."""

import logging
from pathlib import Path

import pooch

from kgstore.server.jars import cache_folder
from reopt.support.errors import InputError
from reopt.support.progress import Advance, progress

log = logging.getLogger(__name__)

URL = "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz"
BYTES = 497_963_447
SHA256 = "accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e"


class _Bar:
    """Our progress in the shape that pooch drives. At the end it resets the bar and fills it again."""

    total = 0

    def __init__(self, advance: Advance) -> None:
        self.update = advance

    def reset(self) -> None:
        self.update = lambda amount: None

    close = reset


def official_dump() -> Path:
    """The dump in the cache folder, downloaded unless it is already there with the right sum."""
    path = cache_folder() / URL.rpartition("/")[2]
    log.info("The dump (%d MB) comes from %s and is kept as %s.", round(BYTES / 1e6), URL, path)
    pooch.get_logger().setLevel(logging.WARNING)
    cure = "Try again, or fetch it another way and run `kgstore import conceptnet FILE`."
    try:
        with progress("Downloading ConceptNet", BYTES) as advance:
            downloader = pooch.HTTPDownloader(progressbar=_Bar(advance), chunk_size=2**18, timeout=30)
            pooch.retrieve(URL, f"sha256:{SHA256}", path.name, path.parent, downloader=downloader)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"HTTP status {status}" if status else error.strerror or type(error).__name__
        raise InputError(URL, f"the download failed ({reason}). {cure}") from None
    except ValueError:
        raise InputError(URL, f"the download has the wrong SHA-256 sum, and was not kept. {cure}") from None
    return path
