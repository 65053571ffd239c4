"""Listening for calls."""

import logging
import os
import re
import socket
from collections.abc import Collection, Mapping
from ipaddress import ip_address

from kgstore.service.limits import MAX_CONNECTIONS
from reopt.model.ahead_of_time import compile_kernels
from reopt.model.model import Model
from reopt.support.errors import MissingExtraError, SettingError

log = logging.getLogger(__name__)

_SHORTEST_TOKEN = 16
_SECONDS_TO_FINISH = 3


def serve(
    models: Mapping[str, Model] | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    allow_host: Collection[str] = (),
    uri: str | None = None,
) -> None:
    """Answer HTTP calls until Ctrl-C, with these models by name, and the store that `connect(uri)` gives.

    Any address but loopback needs a `token`, which defaults to `KGSTORE_TOKEN`. `allow_host` has the names,
    besides `localhost` and `host`, by which clients may call it. Port 0 takes a free one.
    """
    try:
        import uvicorn

        from kgstore.service.app import new_app
        from kgstore.service.guard import Guard
    except ModuleNotFoundError:
        raise MissingExtraError("The service", "serve") from None
    for name in (models := models or {}):
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise SettingError(f"A model's name is part of its address, so {name!r} will not do. Use a word.")
    token = token or os.environ.get("KGSTORE_TOKEN", "")
    with _bound(host, port) as listener:
        address, port = listener.getsockname()[:2]
        _check_token(token, host, loopback := ip_address(address).is_loopback)
        if models:
            compile_kernels()
        names = {name.lower() for name in ("localhost", host, *allow_host)}
        config = uvicorn.Config(
            Guard(new_app(models, uri), token, loopback, names),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            ws="none",
            limit_concurrency=MAX_CONNECTIONS + 1,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        listener.listen()
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        log.info("Serving at %s, which %s/openapi.json describes. Ctrl-C stops it.", url, url)
        uvicorn.Server(config).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name != "nt")
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SettingError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from None
    return listener


def _check_token(token: str, host: str, loopback: bool) -> None:
    if (token or not loopback) and not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        problem = "The token will not do." if token else f"Listening on {host} needs a token."
        raise SettingError(
            f"{problem} Set KGSTORE_TOKEN to {_SHORTEST_TOKEN} or more letters, digits and signs, such as "
            "`python -c 'import secrets; print(secrets.token_urlsafe())'` prints."
        )
