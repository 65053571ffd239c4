"""Who may call, and with how much. It stands before the application, so a refused body is never read."""

import hmac
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgstore.service.limits import MAX_BODY_BYTES

_TOO_LARGE = f"The body is over the limit of {MAX_BODY_BYTES // 2**20} MiB. Send fewer images a call."


@dataclass(frozen=True)
class Guard:
    """Checks the `Host` header, the token, and the body's kind and size."""

    app: ASGIApp
    token: str
    loopback: bool
    host_names: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope["method"], Headers(scope=scope))):
            status, message = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            return await JSONResponse({"detail": message}, status, challenge)(scope, receive, send)
        size = 0

        async def counted() -> Message:
            nonlocal size  # A body in chunks does not say its length.
            size += len((message := await receive()).get("body", b""))
            if size > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await self.app(scope, counted, send)

    def _refusal(self, method: str, headers: Headers) -> tuple[int, str] | None:
        if not self._is_ours(headers.get("host", "")):
            return 400, "The Host header is not this service's. Call it by its address, or see --allow-host."
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if self.token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), self.token.encode())
        ):
            return 401, "Send the service's KGSTORE_TOKEN in the header `Authorization: Bearer TOKEN`."
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return 413, _TOO_LARGE
        # A web page can post other kinds of body to any address, without asking.
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if method == "POST" and kind != "application/json":
            return 415, "Send JSON, with the header `Content-Type: application/json`."
        return None

    def _is_ours(self, host: str) -> bool:
        """A stranger's page can point its own name at this machine, but cannot pose as an address."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.host_names or ip_address(name).is_loopback or not self.loopback
        return False
