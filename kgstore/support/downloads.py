"""Fetching files whose sums are pinned, into a cache that all homes share."""

import logging
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

from reopt.support.errors import UserError
from reopt.support.progress import Advance

log = logging.getLogger(__name__)

_ATTEMPTS = 4
_USUAL_WAIT, _LONGEST_WAIT = 10, 60
_waiting = threading.Lock()


def cache_folder() -> Path:
    """Where downloads are kept."""
    from reopt.support.kernel_cache import user_cache  # That loads Numba, which most commands can do without.

    return user_cache()


def download(
    url: str, sha256: str, path: Path, failure: Callable[[str], UserError], advance: Advance | None = None
) -> None:
    """Fetch `path` unless it is there with that sum, or raise `failure(reason)`.

    The reason never quotes the address, which may hold a password.
    """
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=advance and _Bar(advance), chunk_size=2**18, timeout=60)
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=downloader)
        except OSError as error:
            if (response := getattr(error, "response", None)) is None:
                raise failure(error.strerror or type(error).__name__) from None
            if response.status_code not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
                raise failure(f"HTTP status {response.status_code}") from None
            asked = response.headers.get("Retry-After", "")
            seconds = int(asked) if asked.isdecimal() else _USUAL_WAIT
            if attempt == _ATTEMPTS or seconds > _LONGEST_WAIT:
                raise failure(f"the server is limiting requests, and asks to wait {seconds:,} s") from None
            _wait(seconds)
        except ValueError:
            raise failure("it has the wrong SHA-256 sum, and was not kept") from None
        else:
            return


def _wait(seconds: int) -> None:
    """Downloads that run side by side share one wait, and one message."""
    until = time.monotonic() + seconds
    with _waiting:
        if (left := round(until - time.monotonic())) > 0:
            log.info("The server is limiting requests. Trying again in %d s.", left)
            time.sleep(left)


class _Bar:
    """Our progress in the shape that pooch drives. At the end it resets the bar and fills it again."""

    total = 0

    def __init__(self, advance: Advance) -> None:
        self.update = advance

    def reset(self) -> None:
        self.update = lambda amount: None

    close = reset
