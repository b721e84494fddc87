"""Keeps other sites' pages out and, while nobody has to sign in, other machines too."""

import re
from collections.abc import Callable
from functools import lru_cache
from ipaddress import IPv6Address, ip_address

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LOOPBACK_NAME = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_RELAYED = ("forwarded", "x-forwarded-for", "x-real-ip")


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """In the shape that OpenAI's clients read too."""
    return JSONResponse({"error": {"message": message}}, status, headers)


class Guard:
    """It looks at each connection, so it holds whichever server was told to listen where."""

    def __init__(self, app: ASGIApp, has_sign_in: Callable[[], bool] = lambda: False) -> None:
        self._app = app
        self._has_sign_in = has_sign_in

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] != "lifespan" and (why := self._objection(scope)):
            answer = refusal(403, why) if scope["type"] == "http" else WebSocketClose(1008)
        await answer(scope, receive, send)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return "Cairn takes no requests from other sites' pages."
        # A page on a name that resolves to loopback sends that name as its Host.
        is_local = _LOOPBACK_NAME.fullmatch(host) and _is_loopback((scope.get("server") or [""])[0])
        if (is_local and not any(name in headers for name in _RELAYED)) or self._has_sign_in():
            return None
        return (
            "With no sign-in set up, Cairn answers only its own machine, at localhost, "
            "127.0.0.1 or [::1]. See docs/deployment.md."
        )


@lru_cache
def _is_loopback(own_address: str) -> bool:
    try:
        address = ip_address(own_address)
    except ValueError:  # a Unix socket, which only a reverse proxy would use
        return False
    return ((isinstance(address, IPv6Address) and address.ipv4_mapped) or address).is_loopback
