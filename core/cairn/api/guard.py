"""Keeps web pages from driving the API."""

import re

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)


def refusal(status: int, message: str) -> JSONResponse:
    """In the shape that OpenAI's clients read too."""
    return JSONResponse({"error": {"message": message}}, status)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = _objection(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)


def _objection(headers: Headers) -> JSONResponse | None:
    host = headers.get("host", "")
    # A page on a name that resolves to loopback sends that name as its Host.
    if not _LOOPBACK.fullmatch(host):
        return refusal(403, "Cairn answers only to localhost, 127.0.0.1 and [::1]. Use one.")
    if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
        return refusal(403, "Cairn takes no requests from other sites' pages.")
    return None
