"""Every failure as a status and a plain message."""

from collections.abc import Callable, Coroutine
from typing import Any

import msgspec
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from kgstore.support.errors import ForeignDataError, NotFoundError, QueryError, ServerError, StaleError
from reopt.support.errors import UserError

_STATUS = {NotFoundError: 404, StaleError: 409, ForeignDataError: 409, ServerError: 503, QueryError: 503}


class _StrictRequest(Request):
    async def json(self) -> Any:
        """Python's own reader takes NaN and broken text, which no answer could repeat."""
        try:
            return msgspec.json.decode(await self.body())
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise HTTPException(400, f"The body cannot be read. {error}.") from None


class PlainRoute(APIRoute):
    """A call whose bad input gets a 4xx, with the message that Python would raise."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def plainly(request: Request) -> Response:
            try:
                return await handle(_StrictRequest(request.scope, request.receive))
            except RequestValidationError as error:
                return JSONResponse({"detail": _described(error)}, 422)
            except UserError as error:
                status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 422)
                return JSONResponse({"detail": str(error)}, status)

        return plainly


def _described(error: RequestValidationError) -> str:
    """The first of the deepest faults. Where a value may be of two kinds, that is in the kind that it is."""
    fault = max(error.errors(), key=lambda each: len(each["loc"]))
    # Pydantic names each kind that it tried, such as `list[str]`.
    steps = [step for step in fault["loc"][1:] if isinstance(step, int) or not _is_kind(step)]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    return f"{place[:200] or 'The body'}: {fault['msg']}."


def _is_kind(step: str) -> bool:
    return "[" in step or step in ("str", "constrained-int")
